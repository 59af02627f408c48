package chat_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, chat.Codec{}, protocoltest.Greeting)
}
