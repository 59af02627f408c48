// Package playback is what the rest of AGX knows of package replay: whether recordings answer a provider, and which
// errors came from them.
package playback

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
)

// SimulatorHost is the host of every provider of a simulated configuration.
const SimulatorHost = "simulator.invalid"

// Transport answers from recordings. Its requests need no credentials, and its replies have not been paid for.
type Transport struct {
	http.RoundTripper
	// Simulated says that all the recordings were made of a simulated configuration, whose requests are not quite those
	// that a vendor would get.
	Simulated bool
}

// Of returns a client's transport if that answers from recordings, and otherwise nil. The client may be nil.
func Of(client *http.Client) *Transport {
	if client == nil {
		return nil
	}
	transport, _ := client.Transport.(*Transport)
	return transport
}

// A transport that wraps a [Transport] hides its type, so each reply is also marked. The mark is random and never
// leaves the process, or a server could claim that its reply was free.
const markHeader = "Agx-Replayed"

var mark = sync.OnceValue(rand.Text)

// Mark says in a reply's header that it comes from a recording.
func Mark(header http.Header) { header.Set(markHeader, mark()) }

// IsMarked reports whether a reply's header has been given to [Mark].
func IsMarked(header http.Header) bool {
	value := header.Get(markHeader)
	return value != "" && value == mark()
}

// Recording is a transport that saves its exchanges.
type Recording struct{ http.RoundTripper }

// InUse reports whether a client records or replays. It may be nil.
func InUse(client *http.Client) bool {
	if client == nil {
		return false
	}
	_, records := client.Transport.(Recording)
	return records || Of(client) != nil
}

var (
	// ErrMiss is wrapped by the error for a request that has no recording.
	ErrMiss = errors.New("no recording matches the request")
	// ErrReplayed is wrapped by every error of a call that recordings have answered.
	ErrReplayed = errors.New("the failure was replayed")
)

// CodeMiss is the code of an error that wraps ErrMiss.
const CodeMiss = "no_recording"

type batchKey struct{}

// WithBatch returns a context for the requests that carry a batch to a provider and back. The batch's id is in those,
// and is another one each time.
func WithBatch(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, batchKey{}, id)
}

// Batch returns the id given to [WithBatch], or "".
func Batch(ctx context.Context) string {
	id, _ := ctx.Value(batchKey{}).(string)
	return id
}
