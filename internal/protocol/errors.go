package protocol

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// ErrorTable says what one protocol's errors mean. An error's kind decides whether a call is retried or falls back.
type ErrorTable struct {
	// Overrides lists the errors whose status misleads, or says too little. An
	// empty balance comes as a 429, for one, and must not be retried as a rate limit is.
	Overrides []Override
	// Statuses gives the HTTP status that goes with a code, for an error that comes within a 200.
	Statuses map[string]int
	// BadRequestMarks are pieces of a code that Statuses lacks, by which it is still known to be a 400.
	BadRequestMarks []string
	// RequestIDHeader names the header with the provider's id for a call.
	RequestIDHeader string
}

// Override gives a kind to an error that has one of the codes, or whose message has one of the phrases.
type Override struct {
	Kind  agx.ErrorKind
	Codes []string
	// Phrases are in lower case. They are for the errors that have no code of their own.
	Phrases []string
}

func (o *Override) matches(codes []string, lowerMessage string) bool {
	return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(o.Codes, code) }) ||
		slices.ContainsFunc(o.Phrases, func(phrase string) bool { return strings.Contains(lowerMessage, phrase) })
}

// ErrorReader turns what a server says of a failure into an *agx.Error. The zero value goes by the status alone.
type ErrorReader struct {
	// Own is the table of the protocol that is being spoken.
	Own *ErrorTable
	// Relayed holds the tables to try next, for errors that a gateway passes on from another protocol.
	Relayed []*ErrorTable
}

func (r ErrorReader) tables() iter.Seq[*ErrorTable] {
	if r.Own == nil {
		return slices.Values(r.Relayed)
	}
	return slices.Values(append([]*ErrorTable{r.Own}, r.Relayed...))
}

// FromStatus reads a reply with a status of failure. Its body may be anything, such as a proxy's web page.
func (r ErrorReader) FromStatus(status int, statusText string, body jsonx.Value) *agx.Error {
	report := readReport(body)
	err := &agx.Error{
		Status:    status,
		Message:   cmp.Or(report.message, statusText, "the provider gave no reason"),
		RequestID: report.requestID,
	}
	if len(report.codes) > 0 {
		err.Code = report.codes[0]
	}

	status = cmp.Or(status, report.status, r.statusOf(report.codes))
	err.Kind = cmp.Or(r.overridingKind(report.codes, err.Message), kindOfStatus(status))
	err.Retryable = isTransient(err.Kind, status)
	return err
}

// FromBody reads an error that came within a 200, whole or as an event. It
// gets the kind that it would have had with its own status, but no Status.
func (r ErrorReader) FromBody(body jsonx.Value) *agx.Error { return r.FromStatus(0, "", body) }

// Unexpected is for a 200 whose body or event is not the protocol's. That may be an error in some other shape.
func (r ErrorReader) Unexpected(body jsonx.Value) *agx.Error {
	if looksLikeError(body) {
		return r.FromBody(body)
	}
	return &agx.Error{Kind: agx.KindBadReply, Message: "the reply is not in this API's format: " + excerpt(body)}
}

// AddRequestID gives an error whose body had no request id the one from the reply's headers.
func (r ErrorReader) AddRequestID(err *agx.Error, header func(name string) string) {
	for table := range r.tables() {
		err.RequestID = cmp.Or(err.RequestID, header(table.RequestIDHeader))
	}
}

func (r ErrorReader) overridingKind(codes []string, message string) agx.ErrorKind {
	message = strings.ToLower(message)
	for table := range r.tables() {
		for _, override := range table.Overrides {
			if override.matches(codes, message) {
				return override.Kind
			}
		}
	}
	return ""
}

// statusOf returns the status for the first of the codes that is known, or 0.
func (r ErrorReader) statusOf(codes []string) int {
	for _, code := range codes {
		for table := range r.tables() {
			if status, known := table.Statuses[code]; known {
				return status
			}
		}
		for table := range r.tables() {
			if slices.ContainsFunc(table.BadRequestMarks, func(mark string) bool { return strings.Contains(code, mark) }) {
				return 400
			}
		}
	}
	return 0
}

// kindOfStatus holds for every protocol. A failure with no known status is taken to be the server's.
func kindOfStatus(status int) agx.ErrorKind {
	switch status {
	case 401:
		return agx.KindAuthentication
	case 402:
		return agx.KindQuota
	case 403:
		return agx.KindPermission
	case 404:
		return agx.KindNotFound
	case 408, 504:
		return agx.KindTimeout
	case 429:
		return agx.KindRateLimit
	case 503, 529:
		return agx.KindOverloaded
	}
	if status == 0 || status >= 500 {
		return agx.KindServer
	}
	return agx.KindInvalidRequest
}

func isTransient(kind agx.ErrorKind, status int) bool {
	const conflict = 409 // with another request, which will have ended by the next try
	switch kind {
	case agx.KindRateLimit, agx.KindOverloaded, agx.KindServer, agx.KindTimeout:
		return true
	case agx.KindInvalidRequest:
		return status == conflict
	}
	return false
}

// excerpt quotes the start of a body in a message.
func excerpt(body jsonx.Value) string { return textx.Excerpt(string(body[:min(len(body), 4000)]), 200) }
