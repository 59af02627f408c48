package mcp

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx/internal/jsonx"
)

const (
	maxRedirects = 10
	// A request that the server did not act on is sent again up to maxRetries times. Unless the server says how long to
	// wait, the first wait is firstBackoff, and each is twice the last.
	maxRetries   = 3
	firstBackoff = 250 * time.Millisecond
)

// httpLink is the http.RoundTripper of one session. It signs the SDK's requests, follows their redirects, repeats those
// that were turned away for now, and notes whether a call may have run.
//
// The SDK ends a whole session, with every call in flight, for most statuses that it does not expect. So the link gives
// it an error in their place, which fails only that request.
type httpLink struct {
	address *url.URL
	signer  *signer
	strays  strays
	// overflowed says that a stream which is not one call's own had an event that was too long.
	overflowed atomic.Bool
	// isOlder says that the transport is HTTP with SSE.
	isOlder bool
	// aborted ends every request.
	aborted context.Context
	abort   context.CancelFunc
}

func newHTTPLink(server Server, secrets *secrets) (*httpLink, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	link := &httpLink{address: address, signer: newSigner(server, address, secrets)}
	return link.renewed(), nil
}

// renewed returns a link to the same server that has not been aborted.
func (l *httpLink) renewed() *httpLink {
	link := &httpLink{address: l.address, signer: l.signer}
	link.aborted, link.abort = context.WithCancel(context.Background())
	return link
}

func (l *httpLink) streamable() mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint:   l.address.String(),
		HTTPClient: &http.Client{Transport: l},
		MaxRetries: math.MaxInt, // a server may have a call polled until its timeout; resume knows when to give up
	}
}

func (l *httpLink) older() mcp.Transport {
	l.isOlder = true
	return &mcp.SSEClientTransport{Endpoint: l.address.String(), HTTPClient: &http.Client{Transport: l}}
}

// RoundTrip implements http.RoundTripper.
func (l *httpLink) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // each attempt has a copy from GetBody
	}
	switch {
	case !sameOrigin(l.address, req.URL): // on the older transport, the server names the address for messages
		return nil, &httpFailure{reason: "it names another origin for its messages, and nothing is sent there"}
	case req.Method != http.MethodGet || l.isOlder:
		return l.exchange(req)
	case req.Header.Get(lastEventID) != "":
		return l.resume(req), nil
	}
	return l.listen(req), nil
}

// exchange sends a request until the server takes it, or until there is no use in trying again.
func (l *httpLink) exchange(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	message := messageIn(req)
	method := message.Get("method").Text()
	delivery := beginSending(ctx, method)
	isFarewell := method == methodCancel || req.Method == http.MethodDelete // worth neither a wait nor a sign-in

	for retries := 0; ; retries++ {
		res, failure := l.attempt(req, delivery, !isFarewell)
		if failure == nil {
			return l.readable(ctx, message, res)
		}

		// A server that is down when a session begins is reported at once. One that goes down later may be restarting.
		isTransient := failure.isBusy() || (failure.cause != nil && method == methodCall)
		wait := max(failure.retryAfter, firstBackoff<<retries)
		if !isTransient || isFarewell || delivery.mayHaveRun.Load() || retries == maxRetries || wait >= timeLeft(ctx) {
			return nil, failure
		}
		if !pause(ctx, wait) {
			return nil, failure
		}
	}
}

// attempt sends a request. If the server wants other credentials and mayAuthorize is set, it gets them and sends the
// request once more.
func (l *httpLink) attempt(req *http.Request, delivery *delivery, mayAuthorize bool) (*http.Response, *httpFailure) {
	signed, err := l.signer.sign(req)
	if err != nil {
		return nil, oauthFailure(err)
	}
	res, err := l.send(signed, delivery)
	if err != nil {
		return nil, &httpFailure{cause: err}
	}
	if res.StatusCode < http.StatusMultipleChoices {
		return res, nil
	}

	body := takeBody(res)
	if !l.isOlder && reachedTheTool(messageIn(req), res.StatusCode, body) {
		res.StatusCode = http.StatusOK
		return res, nil
	}
	failure := l.failureOf(req, res, body)
	delivery.mayHaveRun.Store(!failure.isRefusal())
	switch {
	case isNegotiation(res, body):
		return res, nil
	case !mayAuthorize || !l.signer.canAnswer(res):
		return nil, failure
	}
	if err := l.signer.authorize(signed, res); err != nil {
		return nil, oauthFailure(err)
	}
	return l.attempt(req, delivery, false)
}

// send makes one request, and follows its redirects.
func (l *httpLink) send(req *http.Request, delivery *delivery) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	stopWatching := context.AfterFunc(l.aborted, cancel)
	finish := func() {
		stopWatching()
		cancel()
	}

	// The server cannot have a request for which there is no connection yet.
	delivery.mayHaveRun.Store(true)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { delivery.mayHaveRun.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { delivery.mayHaveRun.Store(true) },
	})

	client := http.Client{CheckRedirect: stayWithinOrigin}
	res, err := client.Do(req.WithContext(ctx))
	if err != nil {
		finish()
		return nil, errors.Unwrap(err) // without the URL, which may hold a key
	}
	res.Body = &watchedBody{ReadCloser: res.Body, finish: finish}
	return res, nil
}

// watchedBody calls finish when it is closed.
type watchedBody struct {
	io.ReadCloser
	finish func()
}

func (b *watchedBody) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}

// stayWithinOrigin keeps the credentials from another origin. A redirect from a POST to a GET loses the message.
func stayWithinOrigin(req *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	if !sameOrigin(last.URL, req.URL) || req.Method != last.Method || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// sameOrigin also allows the step from http to https, on a host's usual ports.
func sameOrigin(from, to *url.URL) bool {
	isUpgrade := schemeAndPort(from) == "http:80" && schemeAndPort(to) == "https:443"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (schemeAndPort(from) == schemeAndPort(to) || isUpgrade)
}

func schemeAndPort(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Scheme + ":" + u.Port()
	case u.Scheme == "https":
		return "https:443"
	}
	return u.Scheme + ":80"
}

// messageIn returns nil for a request with no body.
func messageIn(req *http.Request) jsonx.Value {
	if req.GetBody == nil {
		return nil
	}
	body, _ := req.GetBody() // the SDK's bodies are in memory
	message, _ := io.ReadAll(body)
	return message
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
