package responses_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/protocoltest"
	"github.com/agx-framework/agx/internal/protocol/responses"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, responses.Codec{}, protocoltest.Greeting)
}
