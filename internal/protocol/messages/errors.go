package messages

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol"
)

// Errors holds the errors of the Messages API. Many different ones are
// an "invalid_request_error", and can be told apart only by their words.
var Errors = protocol.ErrorTable{
	Overrides: []protocol.Override{
		{
			Kind:  agx.KindQuota,
			Codes: []string{"billing_error", "enforced_spend_limit_reached", "contract_spend_limit_reached"},
			Phrases: []string{
				"credit balance is too low", "specified api usage limits", "specified workspace api usage limits",
			},
		},
		{Kind: agx.KindContextLength, Phrases: []string{"prompt is too long"}},
		{
			Kind: agx.KindStaleReasoning,
			Phrases: []string{
				"bound to a different conversation",
				"invalid `signature` in `thinking` block",
				"invalid `data` in `redacted_thinking` block",
			},
		},
		{Kind: agx.KindAuthentication, Codes: []string{"authentication_error"}},
		{Kind: agx.KindOverloaded, Codes: []string{"overloaded_error"}},
	},
	Statuses: map[string]int{
		"invalid_request_error": 400,
		"permission_error":      403,
		"not_found_error":       404,
		"conflict_error":        409,
		"request_too_large":     413,
		"rate_limit_error":      429,
		"api_error":             500,
		"timeout_error":         504,
	},
	RequestIDHeader: "Request-Id",
}
