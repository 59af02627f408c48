package testkit

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

// Exchange is a recorded request and reply, with its right reading.
type Exchange struct {
	ID       string   `json:"id"`
	API      string   `json:"api"`
	Server   string   `json:"server"`
	Features []string `json:"features"`
	Expect   Expected `json:"expect"`
	Asked    struct {
		Path    string            `json:"path"`
		Headers map[string]string `json:"headers"`
		Body    jsonx.Value       `json:"body"`
	} `json:"request"`
	Response struct {
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
		Body    string            `json:"body"`
	} `json:"response"`
}

// Expected is the right reading of a recorded reply.
type Expected struct {
	Error *struct {
		Status  int    `json:"status"`
		Message string `json:"message"`
	} `json:"error"`
	Text       string         `json:"text"`
	Reasoning  string         `json:"reasoning"`
	ToolCalls  []ExpectedCall `json:"tool_calls"`
	Images     int            `json:"images"`
	ResponseID string         `json:"response_id"`
	Stop       agx.StopReason `json:"stop"`
	Usage      *agx.Usage     `json:"usage"`
	// The rest describes embeddings.
	Count       int       `json:"count"`
	Dimensions  int       `json:"dimensions"`
	First       []float64 `json:"first"`
	InputTokens int       `json:"input_tokens"`
}

// ExpectedCall is a tool call. An empty CallID means that the server gave none.
type ExpectedCall struct {
	Name      string `json:"name"`
	CallID    string `json:"call_id"`
	Arguments string `json:"arguments"`
}

var loadTraffic = sync.OnceValues(func() ([]*Exchange, error) {
	files, err := filepath.Glob(filepath.Join(Root(), "..", "shared", "traffic", "*", "*.json"))
	all := make([]*Exchange, len(files))
	for i, file := range files {
		data, readErr := os.ReadFile(file)
		all[i] = new(Exchange)
		err = cmp.Or(err, readErr, jsonx.Unmarshal(data, all[i]))
	}
	return all, err
})

// Traffic returns every recorded exchange. Callers share them, and must not change them.
func Traffic(t testing.TB) []*Exchange {
	t.Helper()
	Shared(t, "traffic")
	all, err := loadTraffic()
	check.NoError(t, err)
	if len(all) == 0 {
		t.Fatal("the traffic folder holds no exchanges")
	}
	return all
}

// Name is unique among the exchanges.
func (x *Exchange) Name() string { return x.API + "/" + x.ID }

// Streamed reports whether the reply was asked for as a stream.
func (x *Exchange) Streamed() bool { return slices.Contains(x.Features, "stream") }

// Provider names the provider that speaks the exchange's API.
func (x *Exchange) Provider() string {
	switch x.API {
	case "anthropic-messages":
		return "claude"
	case "openai-chat":
		return "openai-chat"
	}
	return "openai"
}

// Request returns a request of the kind that the reply answers.
func (x *Exchange) Request() *agx.Request {
	req := &agx.Request{Model: x.Provider() + ":" + cmp.Or(x.Asked.Body.Get("model").Text(), "recorded-model")}
	switch x.API {
	case "openai-embeddings":
		req.Input = slices.Repeat([]string{"text"}, max(x.Expect.Count, 1))
		return req
	case "openai-transcriptions":
		req.File = Audio()
	case "openai-images":
		req.Type = agx.TypeImage
		fallthrough
	default:
		req.Messages = []agx.Message{agx.User("Go on.")}
	}
	req.Stream = x.Streamed()
	return req
}

// Audio returns a WAV file that holds a moment of silence.
func Audio() *agx.File {
	const header = "RIFF\x24\x10\x00\x00WAVE" +
		"fmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00" +
		"data\x00\x10\x00\x00"
	return &agx.File{Name: "silence.wav", Data: append([]byte(header), make([]byte, 4096)...)}
}

// Serve answers with the recorded reply, in reads whose sizes come from size.
func (x *Exchange) Serve(size func() int) Transport {
	return func(*http.Request) (*http.Response, error) {
		header := http.Header{}
		for name, value := range x.Response.Headers {
			header.Set(name, value)
		}
		body := &splitReader{strings.NewReader(x.Response.Body), size}
		return &http.Response{StatusCode: x.Response.Status, Header: header, Body: io.NopCloser(body)}, nil
	}
}

type splitReader struct {
	source io.Reader
	size   func() int
}

func (r *splitReader) Read(p []byte) (int, error) { return r.source.Read(p[:min(len(p), r.size())]) }
