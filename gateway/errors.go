package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// Clients act on an error's status, its code and even its words: they compact, wait, or give up. So each error is put
// as the client's own vendor would put it, whoever the provider was.

// replyError sends an error as the whole reply.
func replyError(x *httpapi.Exchange, e *agx.Error) {
	toAnthropics := speaksMessages(x.R)
	f := failureOf(e, toAnthropics)

	header := x.W.Header()
	x.SetRetryAfter(e)
	if !e.Retryable { // the vendors' SDKs would otherwise go by the status
		header.Set("X-Should-Retry", "false")
	}
	if f.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	if e.RequestID != "" {
		header.Set("Request-Id", inASCII(e.RequestID))
		header.Set("X-Request-Id", inASCII(e.RequestID))
	}

	if toAnthropics {
		x.Reply(f.Status, jsonType, messages.ErrorBody(f))
	} else {
		x.Reply(f.Status, jsonType, openaiapi.ErrorBody(f))
	}
}

// inClientsTerms gives an error what only its request knows: the client's name for the place, and the model's window.
func inClientsTerms(err error, in *inbound.Request) error {
	e := agx.AsError(err)
	if e.Kind == agx.KindInternal || e.Kind == agx.KindStore {
		return err
	}
	e.Path = in.ClientPath(e.Path)
	if e.Kind == agx.KindContextLength {
		e.Message = overflowMessage(e.Message, in)
	}
	return e
}

const statusOverloaded = 529

// failureOf takes an error as the client may see it.
func failureOf(e *agx.Error, toAnthropics bool) inbound.Failure {
	f := inbound.Failure{Status: httpapi.StatusOf(e), Code: e.Code, Param: e.Path, Message: e.Message}
	if e.Path != "" && e.Kind != agx.KindContextLength { // whose message must begin with the client's words
		f.Message = e.Path + ": " + e.Message
	}

	switch {
	case e.Code == codeNoWebSocket:
		f.Status = http.StatusUpgradeRequired
	case e.Code == codeCompressed:
		f.Status = http.StatusUnsupportedMediaType
	case e.Kind == agx.KindContextLength:
		f.Code = "context_length_exceeded"
	case e.Kind == agx.KindQuota && e.Retryable: // the cap is only reserved
		f.Status = http.StatusTooManyRequests
		f.Code = "rate_limit_exceeded"
	case e.Kind == agx.KindQuota && toAnthropics:
		f.Status = http.StatusPaymentRequired
	case e.Kind == agx.KindQuota: // Codex retries any other status
		f.Status = http.StatusTooManyRequests
		f.Type = "insufficient_quota"
		f.Code = f.Type
	case e.Kind == agx.KindRateLimit:
		f.Code = "rate_limit_exceeded"
	case e.Kind == agx.KindRefused:
		f.Status = http.StatusBadRequest
	case e.Kind == agx.KindBadOutput || e.Kind == agx.KindTruncated || e.Kind == agx.KindMissingKey:
		f.Status = http.StatusBadGateway
	case e.Kind == agx.KindOverloaded && toAnthropics:
		f.Status = statusOverloaded
	case f.Status == http.StatusUnauthorized:
		f.Code = "invalid_api_key"
	}
	f.Message = blame(e, f.Status) + f.Message
	f.Type = cmp.Or(f.Type, typeOf(f.Status, toAnthropics))
	return f
}

// blame returns the words that begin a provider's error, which would otherwise seem to be about the gateway or the
// caller's key. There are none for status 400, since clients recognise such an error by how it begins.
func blame(e *agx.Error, status int) string {
	isServers := e.Code == access.Code || e.Kind == agx.KindInternal || e.Kind == agx.KindStore
	if e.Provider == "" || isServers || e.Kind == agx.KindCancelled || status == http.StatusBadRequest {
		return ""
	}
	if e.Kind == agx.KindAuthentication {
		return "the gateway's provider " + e.Provider + " refused the server's key: "
	}
	return "the gateway's provider " + e.Provider + " failed: "
}

// anthropicsTypes holds the type of error that goes with each status. Any other is a bad request's or the server's.
var anthropicsTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusConflict:              "conflict_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	statusOverloaded:                 "overloaded_error",
}

func typeOf(status int, toAnthropics bool) string {
	switch {
	case toAnthropics && anthropicsTypes[status] != "":
		return anthropicsTypes[status]
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status < http.StatusInternalServerError:
		return "invalid_request_error"
	case toAnthropics:
		return "api_error"
	}
	return "server_error"
}

// overflowMessage begins with the words on which the client compacts its history, and ends with the provider's own.
func overflowMessage(providers string, in *inbound.Request) string {
	if in.API != inbound.Messages {
		const words = "exceeds the context window"
		if strings.Contains(providers, words) {
			return providers
		}
		return "Your input " + words + " of this model. The provider said: " + providers
	}
	if strings.HasPrefix(providers, "prompt is too long") || strings.Contains(providers, "exceed context limit") {
		return providers
	}
	tokens, most := sizesIn(providers, in)
	return fmt.Sprintf("prompt is too long: %d tokens > %d maximum. The provider said: %s", tokens, most, providers)
}

// tokenCounts matches a number that is large enough to be a prompt's size, and is no part of a name or a date.
var tokenCounts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[ (=:])(\d{3,8})(?:$|[ ).;,])`)
})

// sizesIn returns the size of the prompt and its limit, from a provider's words if they have both.
func sizesIn(words string, in *inbound.Request) (tokens, most int) {
	var counts []int
	first, _, _ := strings.Cut(words, " failed too: ")
	for _, match := range tokenCounts().FindAllStringSubmatch(first, 2) {
		count, _ := strconv.Atoi(match[1]) // the pattern allows only a few digits
		counts = append(counts, count)
	}
	if len(counts) == 2 && counts[0] != counts[1] {
		return slices.Max(counts), slices.Min(counts)
	}

	const bytesPerToken = 4
	tokens = len(in.Body().Raw()) / bytesPerToken
	most = cmp.Or(in.Progress().Window, tokens)
	return max(tokens, most+1), most
}
