package agx

import "context"

// Emit delivers an event to a stream's reader, and reports whether it is still reading.
//
// The Emit that middleware is given is safe for concurrent use. It delivers
// nothing, and reports false, once that middleware has returned. It runs the body of the reader's
// loop on the goroutine that calls it, so middleware that starts goroutines gets the reader's panics there.
type Emit func(Event) bool

// Handler answers a request. On the way it passes the reply's events to emit, which is nil when nobody reads them.
// It never emits StreamCompleted or StreamError: the Client makes the last event from what is finally returned.
type Handler func(ctx context.Context, req *Request, emit Emit) (*Response, error)

// Call is one call to a provider: a first try, a retry, a fallback, a corrective turn or a batch of embeddings.
type Call struct {
	// Target says who is being asked.
	Target
	// Request is what the provider gets, after repairs. It must not be changed.
	Request *Request
}

// Middleware wraps a Client's work. Either function may be nil. Both are called from as many goroutines as use
// the Client, and must return a response or an error.
//
// Either may answer by itself, without calling next, as a cache does. A stream's reader then gets that answer as
// deltas, like any other. A response with no Object.Status needs only its Messages or Embeddings: the Client fills in
// the rest, and checks it against the request's schema. One that has a status is passed on as it is.
//
// Either may also call next more than once, in turn or at the same time, and return the reply that it likes best. The
// reader gets one reply's deltas at a time. If they turn out not to be those of the reply that is returned, it gets
// StreamReset and then the right ones. Wait for each next before returning, or the middleware outside, such as a
// store's recorder, may learn too late what that call cost.
//
// A response from next that is edited, in place or on a copy, is still that reply, and is not streamed again.
// To replace one on the reader's screen, return a new Response.
//
// An error from next is an [*Error]. One that is returned wrapped keeps its kind, and its wrappers stay visible to
// [errors.Is] and in its message. Any other error becomes one of KindInternal, and is not retried.
// A panic reaches the caller of Do or Stream, and fails an agent's run.
type Middleware struct {
	// Request runs once for each request, after it has been checked and its files have become parts.
	//
	// To change the request, pass next a copy, and replace a slice or a map rather than write to it. What next
	// gets is checked and normalised like a new request, so files, a schema or a misspelt setting are treated
	// as if the caller had sent them. The exception is a history that is loaded in place of Request.Conversation:
	// it must stay sendable, so it is only repaired. Each call of next gives a reply with an id of its own.
	//
	// Pass emit on, or wrap it to watch or filter the events, or pass nil to hold them back until this function
	// returns. A wrapper should keep each event's MsgID, which says what reply it is of.
	Request func(ctx context.Context, req *Request, emit Emit, next Handler) (*Response, error)

	// Call runs for each call to a provider, so it sees retries and fallbacks. After a failure, what had arrived is
	// in the *Error's Partial. An error with Retryable set is retried, whoever made it.
	// However often it calls next, and whatever it returns, those outside it see one call with the cost of them all.
	//
	// It holds a place in the provider's Throttle until its first call of next has ended. Until then it must
	// not make another request to that provider through the same Client, which may need that very place.
	Call func(ctx context.Context, call Call, next func(context.Context) (*Response, error)) (*Response, error)
}
