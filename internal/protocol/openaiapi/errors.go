package openaiapi

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol"
)

// Errors holds the errors that all of OpenAI's protocols have, on its own servers and on Azure's.
var Errors = protocol.ErrorTable{
	Overrides: []protocol.Override{
		{
			Kind: agx.KindQuota,
			Codes: []string{
				"insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached",
				"organization_spend_limit_exceeded", "organization_usage_limit_exceeded", "project_spend_limit_exceeded",
			},
		},
		{
			Kind:    agx.KindContextLength,
			Codes:   []string{"context_length_exceeded"},
			Phrases: []string{"maximum context length", "exceeds the context window"},
		},
		{Kind: agx.KindAuthentication, Codes: []string{"invalid_api_key"}, Phrases: []string{"incorrect api key"}},
		{Kind: agx.KindRefused, Codes: []string{"content_filter", "content_policy_violation", "moderation_blocked"}},
		{Kind: agx.KindOverloaded, Codes: []string{"server_is_overloaded"}},
		{Kind: agx.KindNotFound, Codes: []string{"model_not_found"}},
	},
	Statuses: map[string]int{
		"invalid_request_error": 400,
		"rate_limit_exceeded":   429,
		"slow_down":             429,
		"too_many_requests":     429,
		"server_error":          500,
	},
	// There are dozens of codes such as invalid_prompt and image_too_small.
	BadRequestMarks: []string{"invalid", "image"},
	RequestIDHeader: "X-Request-Id",
}

// ErrorsWith returns Errors with one protocol's own added.
func ErrorsWith(overrides ...protocol.Override) protocol.ErrorTable {
	table := Errors
	table.Overrides = slices.Concat(overrides, Errors.Overrides)
	return table
}
