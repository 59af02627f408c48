package server

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

const (
	claudeModel = "claude-sonnet-5-5"
	openAIModel = "gpt-6-luna"
	requests    = "/api/v1/requests"
	runs        = "/api/v1/runs"
	pixel       = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89"
)

// rig is a server on loopback, whose providers are a simulator. It is also a caller with no key.
type rig struct {
	caller
	address string
	store   *store.Store
	sim     *agxtest.Simulator
	runner  *agent.Runner
	log     logBuffer
	// paid counts the calls of the tool pay, and calling the providers' calls in progress.
	paid, calling atomic.Int64
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newRig(t *testing.T, adjust ...func(*Options)) *rig {
	t.Helper()
	t.Parallel()
	return openRig(t, stores.Address(t, "sqlite"), adjust...)
}

func openRig(t *testing.T, address string, adjust ...func(*Options)) *rig {
	t.Helper()
	r := &rig{address: address, store: stores.Open(t, address), sim: agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true})}
	clientOptions := testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: r.sim.Client()})
	clientOptions.Retries, clientOptions.Aliases = new(0), map[string]string{"smart": claudeModel}
	clientOptions.Middleware = []agx.Middleware{{Call: func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		r.calling.Add(1)
		defer r.calling.Add(-1)
		return next(ctx)
	}}}
	client, err := agx.NewClient(clientOptions)
	check.NoError(t, err)
	r.runner, err = agent.NewRunner(agent.Options{Client: client, Store: r.store, Teams: r.teams()})
	check.NoError(t, err)
	logger := slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	opts := Options{Client: client, Store: r.store, Runner: r.runner, Logger: logger}
	for _, f := range adjust {
		f(&opts)
	}
	server, err := New(opts)
	check.NoError(t, err)
	r.caller = caller{t: t, server: server}.through(server)
	return r
}

func (r *rig) teams() []*agent.Team {
	team := func(name string, tools ...*agent.Tool) *agent.Team {
		return &agent.Team{Name: name, Agents: []*agent.Agent{{Model: "smart", Tools: tools}}}
	}
	pay := agent.NewTool("pay", "Pays.", func(_ context.Context, in struct {
		Amount int `json:"amount"`
	}) (string, error) {
		r.paid.Add(1)
		return fmt.Sprint("paid ", in.Amount), nil
	})
	pay.Approval = true
	charge := agent.NewTool("charge", "Charges.", func(context.Context, struct{}) (string, error) { return "", agent.ErrUnknownOutcome })
	return []*agent.Team{team("chat"), team("payer", pay), team("unsure", charge)}
}

// work carries out runs until the test ends.
func (r *rig) work() {
	w, err := worker.New(r.t.Context(), r.runner, worker.Options{Sweep: 50 * time.Millisecond, Logger: r.server.opts.Logger})
	check.NoError(r.t, err)
	done := make(chan error)
	go func() { done <- w.Run(r.t.Context()) }()
	r.t.Cleanup(func() { check.NoError(r.t, <-done) })
}

// withKey makes a key, and returns a caller that sends it.
func (r *rig) withKey(key access.Key) caller {
	key, secret, err := access.Create(r.t.Context(), storage.Of(r.store), key)
	check.NoError(r.t, err)
	c := r.with("Authorization", "Bearer "+secret)
	c.keyID = key.ID
	return c
}

func (r *rig) as(owner string, scopes ...string) caller {
	return r.withKey(access.Key{Owner: owner, Scopes: scopes})
}

func (r *rig) revoke(c caller) {
	check.NoError(r.t, r.store.RevokeKey(r.t.Context(), c.keyID))
}

// caller makes HTTP requests, and holds every reply to the OpenAPI document.
type caller struct {
	t          *testing.T
	server     *Server
	client     *http.Client
	url, keyID string
	header     http.Header
}

// through returns a caller of a handler that leads to the same server.
func (c caller) through(handler http.Handler) caller {
	web := httptest.NewServer(handler)
	c.t.Cleanup(web.Close)
	c.url, c.client = web.URL, web.Client()
	return c
}

func (c caller) with(name, value string) caller {
	if c.header = c.header.Clone(); c.header == nil {
		c.header = http.Header{}
	}
	c.header.Set(name, value)
	return c
}

func (c caller) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	if c.header != nil {
		req.Header, req.Host = c.header, c.header.Get("Host")
	}
	return c.client.Do(req)
}

// answer is a reply whose body is read whole, unless it is a stream.
type answer struct {
	jsonx.Value
	t      *testing.T
	asked  string
	status int
	header http.Header
	lines  *bufio.Reader
	hangUp func()
	check  func(data []byte)
}

func (c caller) do(method, path string, body io.Reader) *answer {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	c.t.Cleanup(cancel)
	res, err := c.send(ctx, method, path, body)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { res.Body.Close() })
	a := &answer{t: c.t, asked: method + " " + path, status: res.StatusCode, header: res.Header, hangUp: cancel}
	if a.check = c.checker(method, path, a); res.Header.Get("Content-Type") == "text/event-stream" {
		a.lines = bufio.NewReader(res.Body)
		return a
	}
	a.Value, err = io.ReadAll(res.Body)
	check.NoError(c.t, err)
	a.check(a.Value)
	return a
}

func (c caller) get(path string) *answer {
	c.t.Helper()
	return c.do(http.MethodGet, path, nil)
}

func (c caller) post(path, body string) *answer {
	c.t.Helper()
	return c.do(http.MethodPost, path, strings.NewReader(body))
}

type field struct{ name, content string }

func (c caller) upload(path string, fields ...field) *answer {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, f := range fields {
		part, err := form.CreateFormFile(f.name, "upload")
		check.NoError(c.t, err)
		_, err = io.WriteString(part, f.content)
		check.NoError(c.t, err)
	}
	check.NoError(c.t, form.Close())
	return c.with("Content-Type", form.FormDataContentType()).do(http.MethodPost, path, &body)
}

func (a *answer) want(status int) *answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: status %d, want %d: %.500s", a.asked, a.status, status, a.Value)
	}
	return a
}

func (a *answer) wantError(status int, kind agx.ErrorKind) *answer {
	a.t.Helper()
	if a.status != status || !a.Get("error").Get("kind").Is(string(kind)) {
		a.t.Errorf("%s: status %d, want %d and %s: %.500s", a.asked, a.status, status, kind, a.Value)
	}
	return a
}

// event is one block of a stream. A heartbeat has no data.
type event struct {
	id string
	jsonx.Value
}

func (e event) name() agx.EventName { return agx.EventName(e.Get("eventName").Text()) }

func (a *answer) next() (e event, ok bool) {
	a.t.Helper()
	if a.lines == nil {
		a.t.Fatalf("%s is no stream: %d %.500s", a.asked, a.status, a.Value)
	}
	for {
		line, err := a.lines.ReadString('\n')
		if err == io.EOF && line == "" {
			return e, false
		}
		check.NoError(a.t, err)
		switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case line == "\n":
			return e, true
		case name == "id":
			e.id = value
		case name == "data":
			e.Value = jsonx.Value(value)
			a.check(e.Value)
		case name != "":
			a.t.Fatalf("a stray line in the stream: %q", line)
		}
	}
}

// until reads up to the first event with a name, or with "" to the stream's end.
func (a *answer) until(name agx.EventName) (events []event) {
	a.t.Helper()
	for e, ok := a.next(); ok; e, ok = a.next() {
		if e.Value == nil {
			continue
		}
		if events = append(events, e); e.name() == name {
			return events
		}
	}
	if name != "" {
		a.t.Fatalf("%s ended with no %s: %s", a.asked, name, events)
	}
	return events
}

func (a *answer) last() event {
	a.t.Helper()
	events := a.until("")
	if events == nil {
		a.t.Fatalf("%s had no events", a.asked)
	}
	return events[len(events)-1]
}

// ask is a text request, with more keys if there are any.
func ask(model, text string, more ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(more, fmt.Sprintf(`"model":%q,"messages":[{"role":"user","content":%q}]`, model, text)), ","))
}

const streamed = `"stream":true`

// start starts a run and returns its path.
func (c caller) start(team string) string {
	c.t.Helper()
	return runs + "/" + c.post(runs, `{"team":"`+team+`","prompt":"Go on"}`).want(202).Get("id").Text()
}

func (c caller) await(run string, status agent.Status) (state *answer) {
	c.t.Helper()
	eventually(c.t, run+" is "+string(status), func() bool {
		state = c.get(run).want(200)
		return state.Get("status").Is(string(status))
	})
	return state
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func count(list jsonx.Value) (n int) {
	for range list.Items() {
		n++
	}
	return n
}
