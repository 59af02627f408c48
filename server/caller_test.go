package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

// The values of a request's key stream, for ask.
const (
	whole    = `"stream":false`
	streamed = `"stream":true`
)

// ask returns a text request, with more members if there are any.
func ask(model, text string, more ...string) string {
	members := append(more, fmt.Sprintf(`"model":%q,"messages":[{"role":"user","content":%q}]`, model, text))
	return "{" + strings.Join(members, ",") + "}"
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
	c.url = web.URL
	c.client = web.Client()
	return c
}

// with returns a caller that also sends a header.
func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	if c.header == nil {
		c.header = http.Header{}
	}
	c.header.Set(name, value)
	return c
}

// send makes a request and checks nothing, so it may be used from another goroutine.
func (c caller) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	if c.header != nil {
		req.Header = c.header
		req.Host = c.header.Get("Host")
	}
	return c.client.Do(req)
}

func (c caller) do(method, path string, body io.Reader) *answer {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	c.t.Cleanup(cancel)
	res, err := c.send(ctx, method, path, body)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { res.Body.Close() })

	a := &answer{t: c.t, asked: method + " " + path, status: res.StatusCode, header: res.Header, hangUp: cancel}
	a.validate = c.validator(method, path, a)
	if res.Header.Get("Content-Type") == "text/event-stream" {
		a.lines = bufio.NewReader(res.Body)
		return a
	}

	a.Value, err = io.ReadAll(res.Body)
	check.NoError(c.t, err)
	a.validate(a.Value)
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

// field is a part of a multipart body.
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

// start starts a run and returns its path.
func (c caller) start(team string) string {
	c.t.Helper()
	run := c.post(runs, `{"team":"`+team+`","prompt":"Go on"}`).want(202)
	return runs + "/" + run.Get("id").Text()
}

// await returns the run at a path, once it has a status.
func (c caller) await(run string, status agent.Status) *answer {
	c.t.Helper()
	var state *answer
	eventually(c.t, run+" is "+string(status), func() bool {
		state = c.get(run).want(200)
		return state.Get("status").Is(string(status))
	})
	return state
}

// answer is a reply. Its body is the embedded value, unless it is a stream, which is read with next, until and last.
type answer struct {
	jsonx.Value
	t      *testing.T
	asked  string
	status int
	header http.Header
	lines  *bufio.Reader
	hangUp func()
	// validate holds a body, or an event, to the OpenAPI document.
	validate func(data []byte)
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

func (a *answer) wantAnyError() {
	a.t.Helper()
	if a.status < 400 {
		a.t.Errorf("%s: status %d, want an error: %.500s", a.asked, a.status, a.Value)
	}
}

// event is one block of a stream. A heartbeat has no data.
type event struct {
	id string
	jsonx.Value
}

func (e event) name() agx.EventName { return agx.EventName(e.Get("eventName").Text()) }

// next reads one block, and reports whether there was one.
func (a *answer) next() (e event, ok bool) {
	a.t.Helper()
	if a.lines == nil {
		a.t.Fatalf("%s is no stream: %d %.500s", a.asked, a.status, a.Value)
	}
	for {
		line, err := a.lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			return e, false
		}
		check.NoError(a.t, err)
		if line == "\n" {
			return e, true
		}

		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		switch name {
		case "": // a comment
		case "id":
			e.id = value
		case "data":
			e.Value = jsonx.Value(value)
			a.validate(e.Value)
		default:
			a.t.Fatalf("a stray line in the stream: %q", line)
		}
	}
}

// theEnd is the name to give until, to read all that is left.
const theEnd = ""

// until returns the events up to and including the first with a name, without the heartbeats.
func (a *answer) until(name agx.EventName) []event {
	a.t.Helper()
	var events []event
	for {
		e, ok := a.next()
		if !ok {
			break
		}
		if e.Value == nil {
			continue
		}
		events = append(events, e)
		if e.name() == name {
			return events
		}
	}

	if name != theEnd {
		a.t.Fatalf("%s ended with no %s: %s", a.asked, name, events)
	}
	return events
}

func (a *answer) last() event {
	a.t.Helper()
	events := a.until(theEnd)
	if events == nil {
		a.t.Fatalf("%s had no events", a.asked)
	}
	return events[len(events)-1]
}

func count(list jsonx.Value) int {
	n := 0
	for range list.Items() {
		n++
	}
	return n
}
