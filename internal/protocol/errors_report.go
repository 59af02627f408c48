package protocol

import (
	"cmp"

	"github.com/agx-framework/agx/internal/jsonx"
)

// report is what a server says of a failure, before any table gives it a meaning.
//
// The protocols agree on {"error":{"message","type","code"}}. But the error may come from a proxy, a web framework
// or a server that only imitates the protocol, so every codec has to read the same handful of other shapes:
//
//	{"error":"words"}
//	{"detail":"words"}
//	{"object":"error","message":"words"}
//	[{"error":{…}}]
type report struct {
	message   string
	requestID string
	// codes holds the error's codes and types, the most specific first.
	codes []string
	// status is an HTTP status that the body gives as its code, or 0.
	status int
}

// HasError reports whether a reply or an event says that it failed.
func HasError(body jsonx.Value) bool { return IsError(body.Get("error")) }

// IsError reports whether the value of an "error" key holds one. Servers also send null, {} and "" there.
func IsError(v jsonx.Value) bool { return (v.Kind() == '{' || v.Kind() == '"') && len(v) > len("{}") }

func looksLikeError(body jsonx.Value) bool {
	if !body.Valid() {
		return false
	}
	return HasError(body) || HasError(body.First()) || body.Get("detail").Present() || body.Get("object").Is("error")
}

func readReport(body jsonx.Value) report {
	if !body.Valid() {
		return report{message: excerpt(body)}
	}
	if body.Kind() == '[' {
		body = body.First()
	}
	inner := body
	if wrapped := body.Get("error"); wrapped.Kind() == '{' {
		inner = wrapped
	}

	r := report{message: cmp.Or(messageIn(body, inner), excerpt(body)), requestID: body.Get("request_id").Text()}
	r.addCode(inner.Get("details").Get("error_code"))
	for _, key := range [...]string{"code", "status_code", "type", "status"} {
		r.addCode(inner.Get(key))
	}
	return r
}

// addCode takes a code that is a word, or an HTTP status.
func (r *report) addCode(code jsonx.Value) {
	if n := code.Count(); 400 <= n && n < 600 {
		r.status = cmp.Or(r.status, n)
		return
	}
	if word := code.Text(); word != "" && word != "error" {
		r.codes = append(r.codes, word)
	}
}

// messageIn finds an error's words. A gateway's own are followed by those of the provider behind it.
func messageIn(body, inner jsonx.Value) string {
	message := cmp.Or( // any of these may be no string, such as a list of invalid fields
		inner.Get("message").TextOrCompact(),
		body.Get("error").TextOrCompact(),
		body.Get("detail").TextOrCompact(),
		body.Text(),
	)
	if upstream := inner.Get("metadata").Get("raw").Text(); message != "" && upstream != "" {
		return message + ": " + upstream
	}
	return message
}
