package gateway

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
)

// caller sends requests with some headers.
type caller struct {
	t             *testing.T
	url           string
	client        *http.Client
	header        http.Header
	keyID, secret string
}

// in returns the caller for a subtest.
func (c caller) in(t *testing.T) caller {
	c.t = t
	return c
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// begin returns once the reply's headers have come.
func (c caller) begin(ctx context.Context, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	if host := c.header.Get("Host"); host != "" {
		request.Host = host
	}
	return c.client.Do(request)
}

// send may be called on any goroutine. A request that fails has the status 0, and the error as its body.
func (c caller) send(ctx context.Context, method, path, body string) *result {
	res, err := c.begin(ctx, method, path, body)
	if err != nil {
		return &result{t: c.t, body: jsonx.Value(err.Error())}
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(res.Body) // a reply that is cut short fails the checks on it
	return &result{t: c.t, status: res.StatusCode, header: res.Header, body: text}
}

func (c caller) post(path, body string) *result {
	return c.send(c.t.Context(), http.MethodPost, path, body)
}

func (c caller) get(path string) *result { return c.send(c.t.Context(), http.MethodGet, path, "") }

// start sends a request in the background. Await returns its result, and hangUp ends it.
func (c caller) start(path, body string) (await func() *result, hangUp func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	done := make(chan *result, 1)
	go func() { done <- c.send(ctx, http.MethodPost, path, body) }()
	return func() *result { return <-done }, cancel
}

// openStream is a reply that is read bit by bit.
type openStream struct {
	t      *testing.T
	header http.Header
	reader *bufio.Reader
	read   []byte
	hangUp func()
}

func (c caller) open(path, body string) *openStream {
	c.t.Helper()
	res, err := c.begin(c.t.Context(), http.MethodPost, path, body) //nolint:bodyclose // hangUp does
	check.NoError(c.t, err)
	s := &openStream{t: c.t, header: res.Header, reader: bufio.NewReader(res.Body), hangUp: func() { res.Body.Close() }}
	c.t.Cleanup(s.hangUp)
	return s
}

// until reads up to the next line that has a text.
func (s *openStream) until(text string) {
	s.t.Helper()
	for {
		line, err := s.reader.ReadBytes('\n')
		s.read = append(s.read, line...)
		if bytes.Contains(line, []byte(text)) {
			return
		}
		if err != nil {
			s.t.Fatalf("the stream ended before %q: %v\n%s", text, err, s.read)
		}
	}
}

// whole reads the rest, and returns all of the stream.
func (s *openStream) whole() *result {
	rest, err := io.ReadAll(s.reader)
	check.NoError(s.t, err)
	return &result{t: s.t, status: http.StatusOK, header: s.header, body: append(s.read, rest...)}
}

// field is one of a form's. It is a file if its name begins with @.
type field struct{ name, value string }

// form returns a caller with the right Content-Type, and the body.
func (c caller) form(fields ...field) (caller, string) {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	for _, f := range fields {
		name, isFile := strings.CutPrefix(f.name, "@")
		if !isFile {
			check.NoError(c.t, w.WriteField(name, f.value))
			continue
		}
		part, err := w.CreateFormFile(name, "upload")
		check.NoError(c.t, err)
		_, err = io.WriteString(part, f.value)
		check.NoError(c.t, err)
	}
	check.NoError(c.t, w.Close())
	return c.with("Content-Type", w.FormDataContentType()), body.String()
}

func (c caller) postForm(path string, fields ...field) *result {
	sender, body := c.form(fields...)
	return sender.post(path, body)
}

// result is a whole reply.
type result struct {
	t      *testing.T
	status int
	header http.Header
	body   jsonx.Value
}

// expect ends the test unless the reply has a status.
func (r *result) expect(status int) *result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.2000s", r.status, status, r.body)
	}
	return r
}

func (r *result) ok() *result {
	r.t.Helper()
	return r.expect(http.StatusOK)
}

func (r *result) at(path string) string { return at(r.body, path) }

func (r *result) warnings() string { return r.header.Get(httpapi.WarningsHeader) }

// refused checks the status and the shape of an error, and returns its message.
func (r *result) refused(status int, byAnthropic bool) string {
	r.t.Helper()
	r.expect(status)
	outer := []string{"error"}
	inner := []string{"message", "type", "param", "code"}
	if byAnthropic {
		outer = []string{"type", "error"}
		inner = []string{"type", "message"}
	}
	check.Equal(r.t, "the body's keys", keysOf(r.body), outer)
	check.Equal(r.t, "the error's keys", keysOf(r.body.Get("error")), inner)
	return r.at("error.message")
}

// events returns the data of each. It checks that one with a name has that as its type.
func (r *result) events() []jsonx.Value {
	r.t.Helper()
	check.Equal(r.t, "Content-Type", r.header.Get("Content-Type"), "text/event-stream")
	var events []jsonx.Value
	name := ""
	for line := range strings.SplitSeq(string(r.body), "\n") {
		key, value, _ := strings.Cut(line, ": ")
		switch key {
		case "event":
			name = value
		case "data":
			events = append(events, jsonx.Value(value))
			if name != "" {
				check.Equal(r.t, "the event's type", at(jsonx.Value(value), "type"), name)
			}
			name = ""
		}
	}
	return events
}

// valueAt follows a path such as choices.0.message. A negative index counts from the end.
func valueAt(value jsonx.Value, path string) jsonx.Value {
	for step := range strings.SplitSeq(path, ".") {
		index, err := strconv.Atoi(step)
		if err != nil {
			value = value.Get(step)
			continue
		}
		items := itemsOf(value)
		if index < 0 {
			index += len(items)
		}
		if index < 0 || index >= len(items) {
			return nil
		}
		value = items[index]
	}
	return value
}

// at returns a string's text, any other value's JSON, and "" for what is not there.
func at(value jsonx.Value, path string) string {
	found := valueAt(value, path)
	if found.Kind() == '"' {
		return found.Text()
	}
	return string(found)
}

func itemsOf(list jsonx.Value) (items []jsonx.Value) {
	for _, item := range list.Items() {
		items = append(items, item)
	}
	return items
}

func keysOf(object jsonx.Value) (keys []string) {
	for key := range object.Members() {
		keys = append(keys, key)
	}
	return keys
}

// each returns what is at a path in each value.
func each(values []jsonx.Value, path string) (found []string) {
	for _, value := range values {
		found = append(found, at(value, path))
	}
	return found
}

func quote(text string) string { return string(jsonx.Quote(text)) }

func listOf(items []string) string { return "[" + strings.Join(items, ",") + "]" }
