package replay

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/jsonx"
)

// keptHeaders are those of a reply that a client acts on. The rest are dates, ids, cookies and the like.
var keptHeaders = []string{
	"content-encoding", "content-type", "retry-after", "retry-after-ms", "x-should-retry",
	"x-amz-retry-after", "x-amzn-bedrock-input-token-count", "x-amzn-errortype",
}

// headOf returns a reply that has no body yet.
func headOf(req *http.Request, res *http.Response, found *secrets) reply {
	r := reply{Status: res.StatusCode, Headers: map[string]string{}}
	keep := func(name string) {
		if value := res.Header.Get(name); value != "" {
			r.Headers[name] = value
		}
	}
	for _, name := range keptHeaders {
		keep(name)
	}
	isConverse := strings.HasSuffix(strings.TrimSuffix(req.URL.Path, "-stream"), "/converse")
	if isConverse && res.StatusCode == http.StatusOK {
		keep("x-amzn-requestid") // it is the answer's id, which the other APIs have in the body
	}

	if date, err := http.ParseTime(r.Headers["retry-after"]); err == nil {
		r.Headers["retry-after"] = strconv.Itoa(max(int(time.Until(date).Round(time.Second).Seconds()), 0))
	}
	if to, err := req.URL.Parse(res.Header.Get("Location")); err == nil && res.StatusCode/100 == 3 {
		if to.Host == req.URL.Host && to.Path != req.URL.Path { // no other redirect is followed
			r.Headers["location"] = pathOf(to, found)
		}
	}
	return r
}

// setBody keeps a body in the most readable form that gives it back. A body that is seen to be whole is not cut,
// whatever became of the connection afterwards, since that is a matter of timing.
func (r *reply) setBody(body []byte, path string) {
	body = r.decompress(body)
	if beginsLikeEvents(body) {
		body = withWholeCharacters(body)
	}
	isDownload := strings.HasSuffix(path, "/content") || strings.HasSuffix(path, "/results")
	switch {
	case len(body) == 0:
	case r.setFrames(body):
	case !utf8.Valid(body):
		r.Base64 = body
	case isDownload: // its size is checked, so it must keep its white space
		r.setLines(body)
	case isJSON(body):
		r.JSON = jsonx.Minify(body)
		r.Cut = r.cutUnlessClosed()
	case beginsLikeEvents(body):
		r.Events = splitEvents(string(body))
	default:
		r.setLines(body)
	}
	if slices.ContainsFunc(r.Events, closesStream) || slices.ContainsFunc(r.Frames, closesStream) {
		r.Cut = ""
	}
}

// cutUnlessClosed allows for a text such as 12, which is JSON wherever it ends.
func (r *reply) cutUnlessClosed() cut {
	if r.JSON.Kind() == '{' || r.JSON.Kind() == '[' {
		return ""
	}
	return r.Cut
}

// decompress is for a client that has asked for gzip itself. A secret could not be found in that.
func (r *reply) decompress(body []byte) []byte {
	if !strings.EqualFold(r.Headers["content-encoding"], "gzip") {
		return body
	}
	delete(r.Headers, "content-encoding")
	var plain []byte
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		plain, err = io.ReadAll(reader)
	}
	if err != nil && r.Cut == "" {
		r.Cut = cutBroken
	}
	return plain
}

func (r *reply) setLines(body []byte) {
	r.Lines = jsonLines(body)
	if !bytes.Equal(r.body(), body) {
		r.Lines = nil
		r.Text = slices.Collect(strings.Lines(string(body)))
	}
}

// body is the inverse of setBody.
func (r *reply) body() []byte {
	body := slices.Clone(r.Base64)
	if len(r.JSON) > 0 {
		body = append(body, jsonx.Minify(r.JSON)...)
	}
	for _, line := range r.Lines {
		body = append(append(body, jsonx.Minify(line)...), '\n')
	}
	for _, line := range r.Text {
		body = append(body, line...)
	}
	for _, e := range r.Events {
		body = appendEvent(body, e)
	}
	for _, e := range r.Frames {
		body = appendFrame(body, e)
	}
	return body
}
