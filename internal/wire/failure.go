package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// Unexpected reports a successful status with a body that is not the API's. It is the provider's error, if it holds one.
func Unexpected(body jsonx.Value) *agx.Error {
	if body.Valid() && (HasError(body) || HasError(body.First()) || body.Get("detail").Present() || body.Get("object").Is("error")) {
		return Failure(0, body)
	}
	return &agx.Error{Kind: agx.KindBadReply, Message: "the reply is not in this API's format: " + textx.Excerpt(string(body[:min(len(body), 2000)]), 200)}
}

// HasError reports whether a reply or an event says that it failed.
func HasError(body jsonx.Value) bool { return IsError(body.Get("error")) }

// IsError reports whether the value of an "error" key holds one.
func IsError(v jsonx.Value) bool { return (v.Kind() == '{' || v.Kind() == '"') && len(v) > 2 }

// Failure reads an error in any server's shape. The status is 0 for one that came inside a 200.
func Failure(status int, body jsonx.Value) *agx.Error {
	e := &agx.Error{Status: status}
	var codes []string
	if body.Valid() {
		if body.Kind() == '[' {
			body = body.First()
		}
		detail := body
		if inner := body.Get("error"); inner.Kind() == '{' {
			detail = inner
		}
		e.Message, e.RequestID = message(body, detail), body.Get("request_id").Text()
		for _, code := range [...]jsonx.Value{detail.Get("details").Get("error_code"), detail.Get("code"), detail.Get("status_code"), detail.Get("type"), detail.Get("status")} {
			if n := code.Count(); n >= 400 && n < 600 {
				status = cmp.Or(status, n)
			} else if text := code.Text(); text != "" && text != "error" {
				codes = append(codes, text)
			}
		}
	}
	if e.Message == "" {
		e.Message = cmp.Or(textx.Excerpt(string(body[:min(len(body), 4000)]), 200), http.StatusText(status), "the provider gave no reason")
	}
	if len(codes) > 0 {
		e.Code = codes[0]
	}
	e.Kind = classify(status, codes, strings.ToLower(e.Message))
	e.Retryable = slices.Contains(passing, e.Kind) || (status == http.StatusConflict && e.Kind == agx.KindInvalidRequest)
	return e
}

func message(body, detail jsonx.Value) string {
	for _, v := range [...]jsonx.Value{detail.Get("message"), body.Get("error"), body.Get("detail"), body} {
		text := v.Text()
		if text == "" && v.Present() && len(v) != len(body) && !v.Is("") {
			text = string(jsonx.Compact(v))
		}
		if upstream := detail.Get("metadata").Get("raw").Text(); text != "" && upstream != "" {
			return text + ": " + upstream
		} else if text != "" {
			return text
		}
	}
	return ""
}

var passing = []agx.ErrorKind{agx.KindRateLimit, agx.KindOverloaded, agx.KindServer, agx.KindTimeout}

// decisive lists the codes and phrases that outweigh a status.
var decisive = []struct {
	kind           agx.ErrorKind
	codes, phrases []string
}{
	{agx.KindQuota, []string{
		"insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
		"organization_usage_limit_exceeded", "enforced_spend_limit_reached", "contract_spend_limit_reached",
		"billing_error", "billing_hard_limit_reached",
	}, []string{"credit balance is too low", "specified api usage limits", "specified workspace api usage limits"}},
	{agx.KindContextLength, []string{"context_length_exceeded", "too_many_prompt_tokens", "exceed_context_size_error"}, []string{
		"prompt is too long", "prompt too long", "maximum context length", "exceeds the context window",
		"context size has been exceeded", "exceeds the available context size", "maximum prompt length",
	}},
	{agx.KindStaleReasoning, []string{"invalid_encrypted_content"}, []string{
		"bound to a different conversation", "invalid `signature` in `thinking` block", "invalid `data` in `redacted_thinking` block",
	}},
	{agx.KindAuthentication, []string{"invalid_api_key", "authentication_error"}, []string{"incorrect api key"}},
	{agx.KindRefused, []string{"content_filter", "content_policy_violation", "moderation_blocked"}, nil},
	{agx.KindOverloaded, []string{"overloaded_error", "server_is_overloaded"}, nil},
	{agx.KindNotFound, []string{"model_not_found"}, nil},
}

// statusOfCode stands in for the status of an error that came inside a 200.
var statusOfCode = map[string]int{
	"invalid_request_error": 400, "invalid_prompt": 400, "permission_error": 403, "not_found_error": 404, "conflict_error": 409,
	"request_too_large": 413, "rate_limit_error": 429, "rate_limit_exceeded": 429, "slow_down": 429, "too_many_requests": 429,
	"api_error": 500, "server_error": 500, "timeout_error": 504,
}

func classify(status int, codes []string, message string) agx.ErrorKind {
	for _, d := range decisive {
		if slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(d.codes, code) }) ||
			slices.ContainsFunc(d.phrases, func(phrase string) bool { return strings.Contains(message, phrase) }) {
			return d.kind
		}
	}
	for _, code := range codes {
		if status = cmp.Or(status, statusOfCode[code]); status == 0 && (strings.Contains(code, "invalid") || strings.Contains(code, "image")) {
			status = http.StatusBadRequest
		}
	}
	switch status {
	case http.StatusUnauthorized:
		return agx.KindAuthentication
	case http.StatusPaymentRequired:
		return agx.KindQuota
	case http.StatusForbidden:
		return agx.KindPermission
	case http.StatusNotFound:
		return agx.KindNotFound
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return agx.KindTimeout
	case http.StatusTooManyRequests:
		return agx.KindRateLimit
	case http.StatusServiceUnavailable, 529:
		return agx.KindOverloaded
	}
	if status == 0 || status >= 500 {
		return agx.KindServer
	}
	return agx.KindInvalidRequest
}

// withHeaders adds the request id, and what the provider says about retrying.
func withHeaders(e *agx.Error, header http.Header) *agx.Error {
	e.RequestID = cmp.Or(e.RequestID, header.Get("Request-Id"), header.Get("X-Request-Id"))
	if e.Status == 0 { // the headers were written before the failure
		return e
	}
	if advice := header.Get("X-Should-Retry"); advice == "true" || advice == "false" {
		e.Retryable = advice == "true" && e.Kind != agx.KindQuota
	}
	const longest = 1e9 // keeps the conversions below from overflowing
	after := header.Get("Retry-After")
	if ms := jsonx.Value(header.Get("Retry-After-Ms")).Float(); ms > 0 {
		e.RetryAfter = time.Duration(min(ms, longest) * float64(time.Millisecond))
	} else if seconds := jsonx.Value(after).Float(); seconds > 0 {
		e.RetryAfter = time.Duration(min(seconds, longest) * float64(time.Second))
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = max(time.Until(at), 0)
	}
	return e
}
