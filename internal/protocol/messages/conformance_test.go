package messages_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, messages.Codec{}, protocoltest.Greeting)
}
