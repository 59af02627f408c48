package embeddings_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/embeddings"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, embeddings.Codec{}, `{"type":"embedding","model":"m","input":["a","b"]}`)
}
