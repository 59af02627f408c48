package agx

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// Provider speaks one API. A Client does the rest: it repairs each request by the ModelInfo before Send sees it, and
// it retries, validates and prices. A Provider must be safe for concurrent use.
type Provider interface {
	// Model says what a model accepts and costs. It is called for every request, also for models that the
	// provider has never heard of, so it must be quick and cannot fail. The zero ModelInfo accepts everything.
	Model(name string) ModelInfo

	// Send makes one call, and does not retry. It ends with a StreamCompleted event that holds the response, or with
	// an error. An *Error may hold the partial response, and is retried if it is Retryable. Before that, Send may
	// yield deltas and done events, and the Client supplies those that it leaves out. It must return soon after ctx
	// ends, or after yield returns false.
	//
	// Send must not change the request. Its Type is set, its Model has no provider prefix, its
	// Files have become parts, and its ProviderOptions hold this provider's entry only.
	Send(ctx context.Context, req *Request) iter.Seq2[Event, error]
}

// Previewer is a Provider that can show a request without sending it. [Client.Preview] needs one, and
// strict mode uses it to learn of the changes that the provider would make.
type Previewer interface {
	// Preview gets the request that Send would. It must need no key, and must mask any secret.
	Preview(ctx context.Context, req *Request) (*WireRequest, error)
}

// TokenCounter is a Provider that can count a prompt's tokens. [Client.CountTokens] estimates for any other.
type TokenCounter interface {
	// CountTokens gets the request that Send would, makes one call at no cost, and does not retry. The Client fills in
	// the count's Provider and Model. An error of KindUnsupported has the Client estimate.
	CountTokens(ctx context.Context, req *Request) (TokenCount, error)
}

// WireRequest is an HTTP request as a provider would send it, with its secrets masked.
type WireRequest struct {
	// Method is the HTTP method, as in "POST".
	Method string `json:"method"`
	// URL is the whole address, less any user name and password.
	URL string `json:"url"`
	// Headers has its names in lower case.
	Headers map[string]string `json:"headers"`
	// Body is the JSON body, or a summary of the fields of an upload.
	Body json.RawMessage `json:"body"`
	// Warnings lists what was changed to make this request.
	Warnings []Warning `json:"warnings"`
}

// HTTPOptions configures how a built-in provider makes its requests. The zero value suits most programs.
type HTTPOptions struct {
	// Client makes the requests. Leave its Timeout unset: it would end healthy long streams. Unless it has a
	// CheckRedirect, redirects to another host are not followed. The default shares one pool of connections.
	Client *http.Client
	// Key supplies keys that change or differ by request, in place of APIKey. It is called
	// before each call, with that call's context, and may return "" to send none.
	Key func(context.Context) (string, error)
	// KeyHeader is the header for the key, in place of the API's own. "Authorization" gets a bearer token.
	KeyHeader string
	// Headers are added to every request, over the provider's own.
	Headers map[string]string
	// FirstByteTimeout bounds the wait for a reply to begin, by default to ten minutes. IdleTimeout bounds
	// the silence within a reply, by default to five. The time that a stream's reader takes does not count.
	FirstByteTimeout, IdleTimeout time.Duration
	// MaxEventBytes bounds one event of a stream, by default to 64 MiB.
	// MaxReplyBytes bounds a whole reply, by default to 256 MiB.
	MaxEventBytes, MaxReplyBytes int
}
