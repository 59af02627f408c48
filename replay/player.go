package replay

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing/iotest"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/match"
	"github.com/agx-framework/agx/internal/playback"
)

// ErrMiss is wrapped by the error for a request that has no recording. That is an *agx.Error of kind invalid_input,
// whose message shows how the nearest recording differs. It is not retried, and no fallback is asked.
var ErrMiss = playback.ErrMiss

// Open reads a folder, and returns a client that answers from its recordings and opens no connection. A folder that is
// missing, or has no recordings or a damaged one, gives an *agx.Error of kind invalid_input.
//
// A request that was recorded several times gets its replies in order, and from then on the last of them. Each client
// counts for itself, and is safe for concurrent use.
//
// A provider that is given the client needs no key, and does not wait before a retry. Its responses have the warning
// "simulated", so a store keeps their cost out of totals. If the client's Transport is wrapped, a provider needs a key,
// though any will do, and the results of a provider's batch count as real.
func Open(dir string) (*http.Client, error) {
	if dir == "" {
		return nil, errNoFolder
	}
	names, err := listFiles(dir)
	if err != nil {
		return nil, err
	}

	p := &player{dir: dir, byKey: map[string]*recording{}, played: map[*reply]bool{}}
	isSimulated := true
	for _, name := range names {
		found, err := readFile(dir, name)
		if errors.Is(err, errNotARecording) {
			continue
		}
		if err != nil {
			return nil, err
		}
		key := found.Request.key()
		if other := p.byKey[key]; other != nil {
			return nil, errs.Invalid("", "%s and %s in %s record the same request; delete one", other.file, name, dir)
		}
		found.canonical = match.Canonical(found.Request.asJSON())
		p.byKey[key] = found
		p.all = append(p.all, found)
		isSimulated = isSimulated && found.Replies[0].Host == playback.SimulatorHost
	}
	if len(p.all) == 0 {
		return nil, errs.Invalid("", "the folder %s has no recordings", dir)
	}
	return &http.Client{Transport: &playback.Transport{RoundTripper: p, Simulated: isSimulated}}, nil
}

type player struct {
	dir string
	// all is in the order of the files' names.
	all   []*recording
	byKey map[string]*recording

	mu     sync.Mutex
	played map[*reply]bool
}

func (p *player) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if fetchesCredentials(req) {
		return nil, errMiss("a request for credentials is never recorded, and a replay needs none")
	}

	c := newCall(req, body)
	found := p.byKey[c.key]
	if found == nil {
		return nil, p.explainMiss(c)
	}
	next := p.take(found, c)
	if next == nil {
		return nil, errMiss("%s in %s was recorded at %s, not at %s", found.file, p.dir, found.Replies[0].Host, c.host)
	}
	restored, err := next.rewritten(c.standIns.restore)
	if err != nil {
		return nil, err
	}
	return restored.play(req)
}

// take returns the reply whose turn it is, or nil if all came from other hosts. Agents that ask the same thing at once
// each get their own reply, or their answers would change places in every later request.
func (p *player) take(from *recording, c *call) *reply {
	var fromHost, ofAgent []*reply
	for i := range from.Replies {
		r := &from.Replies[i]
		if c.host != "" && r.Host != "" && r.Host != playback.SimulatorHost && r.Host != c.host {
			continue
		}
		fromHost = append(fromHost, r)
		if r.Agent == c.agent {
			ofAgent = append(ofAgent, r)
		}
	}
	line := ofAgent
	if line == nil {
		line = fromHost
	}
	if line == nil {
		return nil
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	next := slices.IndexFunc(line, func(r *reply) bool { return !p.played[r] })
	if next < 0 {
		next = len(line) - 1
	}
	p.played[line[next]] = true
	return line[next]
}

func (r *reply) play(req *http.Request) (*http.Response, error) {
	if r.Status == 0 {
		return nil, r.failure()
	}
	var body io.Reader = bytes.NewReader(r.body())
	if r.Cut != "" {
		body = io.MultiReader(body, iotest.ErrReader(r.failure()))
	}
	res := &http.Response{
		Status:        strconv.Itoa(r.Status) + " " + http.StatusText(r.Status),
		StatusCode:    r.Status,
		Header:        http.Header{},
		Body:          io.NopCloser(body),
		ContentLength: -1,
		Request:       req,
	}
	for name, value := range r.Headers {
		res.Header.Set(name, value)
	}
	playback.Mark(res.Header)
	return res, nil
}

// failure returns the error of a reply that was cut.
func (r *reply) failure() error {
	err := &agx.Error{
		Kind:      agx.KindCutStream,
		Retryable: true,
		Message:   "the connection failed when this was recorded",
		Err:       playback.ErrReplayed,
	}
	switch {
	case r.Cut == cutAbandoned:
		err.Kind = agx.KindTimeout
		err.Message = "the client stopped waiting when this was recorded"
	case r.Status == 0:
		err.Kind = agx.KindNetwork
	}
	return err
}
