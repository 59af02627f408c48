// Package sim simulates the HTTP APIs of OpenAI and Anthropic.
//
// It shares no code with the adapters that it is used to test, so that a
// misreading of a protocol on one side shows up as a failure on the other.
//
// A request goes through three steps. A reader for its API checks it and
// reduces it to a [conversation]; the model turns that into a [turn]; a writer
// for the API renders the turn, whole or as events. Package agxtest is the
// public face and documents the behaviour.
package sim

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxRequestBytes = 128 << 20

	// createdAt dates every reply, so that equal requests get equal bytes.
	createdAt = 1798156800
)

// Options configures a [Server].
type Options struct {
	ParallelCalls bool
	Delay         time.Duration
	Record        bool
	Answer        func(Prompt) *Answer
}

// Request is a request as it arrived.
type Request struct {
	Path   string
	Header http.Header
	Body   []byte
}

// Server answers requests. It is safe for concurrent use.
type Server struct {
	options Options
	cache   promptCache

	mu       sync.Mutex
	faults   []Fault
	requests []Request
}

// New returns a server.
func New(options Options) *Server { return &Server{options: options} }

// Inject queues faults, one for each later request.
func (s *Server) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// Requests returns copies of the recorded requests.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Clone(s.requests)
	for i, req := range all {
		all[i].Header, all[i].Body = req.Header.Clone(), bytes.Clone(req.Body)
	}
	return all
}

// admit records req and takes the next fault.
func (s *Server) admit(req Request) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.options.Record {
		s.requests = append(s.requests, req)
	}
	if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	return fault
}

// api is a wire protocol, as far as it decides how errors look.
type api string

const (
	apiResponses api = "responses"
	apiMessages  api = "messages"
	apiChat      api = "chat"
	apiOther     api = ""
)

type endpoint func(Request) (reply, *apiError)

func (s *Server) route(path string) (api, endpoint) {
	endsIn := func(suffix string) bool { return strings.HasSuffix(path, suffix) }
	switch {
	case endsIn("/responses"):
		return apiResponses, s.responses
	case endsIn("/messages"):
		return apiMessages, s.messages
	case endsIn("/chat/completions"):
		return apiChat, s.chat
	case endsIn("/embeddings"):
		return apiOther, embeddings
	case endsIn("/audio/transcriptions"):
		return apiOther, transcriptions
	case endsIn("/images/generations"):
		return apiOther, imageGenerations
	case endsIn("/images/edits"):
		return apiOther, imageEdits
	}
	return apiOther, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes+1))
	req := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body}
	protocol, answer := s.route(req.Path)
	out := sender{w: w, ctx: r.Context(), api: protocol, requestID: hashOf(body).id("req_", 24), delay: s.options.Delay, fault: s.admit(req)}
	switch {
	case out.fault.Break == BreakSilence:
		out.stall()
	case out.fault.Break == "" && (out.fault.Status != 0 || out.fault.Body != ""):
		out.sendFault()
	case err != nil:
		out.sendError(&apiError{status: http.StatusBadRequest, message: "The request body could not be read."})
	case len(body) > maxRequestBytes:
		out.sendError(&apiError{status: http.StatusRequestEntityTooLarge, message: "Request exceeds the maximum allowed number of bytes."})
	case answer == nil || r.Method != http.MethodPost:
		out.sendError(&apiError{status: http.StatusNotFound, message: "Invalid URL (" + r.Method + " " + req.Path + ")"})
	default:
		if res, refusal := answer(req); refusal != nil {
			out.sendError(refusal)
		} else {
			out.send(res)
		}
	}
}
