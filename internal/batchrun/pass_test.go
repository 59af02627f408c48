package batchrun_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/check"
)

func TestAModelsOwnFaultIsToldFromAnOutage(t *testing.T) {
	for failure, want := range map[*agx.Error]bool{
		{Kind: agx.KindOverloaded, Retryable: true}: true,
		{Kind: agx.KindAuthentication}:              true,
		{Kind: agx.KindTimeout}:                     true,
		{Kind: agx.KindBadOutput, Retryable: true}:  false,
		{Kind: agx.KindContextLength}:               false,
	} {
		check.Equal(t, string(failure.Kind), batchrun.SaysNothingOfModel(failure), want)
	}
}
