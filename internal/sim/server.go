package sim

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	maxRequestBytes = 128 << 20

	// createdAt dates every reply, so that equal requests get equal bytes.
	createdAt = 1798156800
)

// Options configures a [Server]. The zero value is ready to use.
type Options struct {
	// ParallelCalls makes the model call every offered tool, and not only the first.
	ParallelCalls bool
	// Delay is the pause between the events of a stream.
	Delay time.Duration
	// Record keeps every request for [Server.Requests].
	Record bool
	// Answer, if set, writes the model's turn, or returns nil to leave it to the simulator.
	// It may be called concurrently, and its result is not changed.
	Answer func(Prompt) *Answer
	// Batch, if set, says what becomes of a batch each time that a client polls one which has not ended.
	// It may be called concurrently for different batches.
	Batch func(Batch) BatchPlan
}

// Request is a request as it arrived.
type Request struct {
	Path   string      // without the query
	Header http.Header // with any key unmasked
	Body   []byte      // JSON, or a multipart form
}

// Server answers requests, as an [http.Handler] or as an [http.RoundTripper]. It is safe for concurrent use.
type Server struct {
	options Options
	cache   promptCache
	batches batchStore

	mu       sync.Mutex
	faults   []Fault
	requests []Request
}

// New returns a server. It starts nothing and needs no closing.
func New(options Options) *Server { return &Server{options: options} }

// Inject queues faults, one for each later request.
func (s *Server) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// Requests returns copies of the recorded requests, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()

	var copies []Request
	for _, req := range s.requests {
		copies = append(copies, Request{Path: req.Path, Header: req.Header.Clone(), Body: bytes.Clone(req.Body)})
	}
	return copies
}

// ServeHTTP answers one request. To drop the connection it panics with [http.ErrAbortHandler], as handlers do.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protocol, handle := s.routeBatches(r)
	limit := maxRequestBytes
	if handle != nil {
		limit = maxMessageBatchBytes
	}
	body, readErr := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	req := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body}
	fault := s.admit(r.Method, req)
	if handle == nil {
		protocol, handle = s.route(r, body)
		if r.Method != http.MethodPost {
			handle = nil
		}
	}
	out := sender{
		w:         w,
		ctx:       r.Context(),
		api:       protocol,
		requestID: hashOf(body).id("req_", shortID),
		delay:     s.options.Delay,
		fault:     fault,
	}

	switch {
	case fault.Break == BreakSilence:
		out.stall()
	case fault.replacesReply():
		out.sendFault()
	case readErr != nil:
		out.sendError(newError(http.StatusBadRequest, "The request body could not be read."))
	case len(body) > limit:
		out.sendError(newError(http.StatusRequestEntityTooLarge, "Request exceeds the maximum allowed number of bytes."))
	case handle == nil:
		out.sendError(newError(http.StatusNotFound, "Invalid URL (%s %s)", r.Method, req.Path))
	default:
		out.send(handle(req))
	}
}

// admit records a request and takes the next fault for it. It does both under one lock, so that their orders agree.
func (s *Server) admit(method string, req Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.options.Record {
		s.requests = append(s.requests, req)
	}

	i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.isFor(method, req.Path) })
	if i < 0 {
		return Fault{}
	}
	next := s.faults[i]
	s.faults = slices.Delete(s.faults, i, i+1)
	return next
}
