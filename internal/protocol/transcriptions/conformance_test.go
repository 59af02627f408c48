package transcriptions_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/protocoltest"
	"github.com/agx-framework/agx/internal/protocol/transcriptions"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, transcriptions.Codec{}, `{"type":"transcription","model":"m","file":{"buffer":"AAEC","originalname":"memo","mimetype":"audio/ogg"}}`)
}
