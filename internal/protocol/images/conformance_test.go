package images_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/protocol/images"
	"github.com/agx-framework/agx/internal/protocol/protocoltest"
)

func TestConformance(t *testing.T) {
	protocoltest.Conformance(t, images.Codec{}, `{"type":"image","model":"m","messages":[{"role":"user","content":"A fox"}]}`)
}
