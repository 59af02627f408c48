package provider_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestAnErrorThatAGatewayRelaysKeepsItsKindOnEveryProtocol(t *testing.T) {
	for body, want := range map[string]agx.ErrorKind{
		`{"error":{"message":"prompt is too long: 9 tokens"}}`:  agx.KindContextLength,
		`{"error":{"type":"exceed_context_size_error"}}`:        agx.KindContextLength,
		`{"error":{"code":"insufficient_quota"}}`:               agx.KindQuota,
		`{"error":{"code":"invalid_encrypted_content"}}`:        agx.KindStaleReasoning,
		`{"error":{"type":"not_found_error","message":"Gone"}}`: agx.KindNotFound,
	} {
		for _, model := range testkit.Models {
			req := hello(model)
			req.Strict = true // or refused reasoning would be tried again
			_, err := answering(t, body).Do(t.Context(), req)
			check.ErrorIs(t, err, want)
		}
	}
}
