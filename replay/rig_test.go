package replay_test

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/bedrock"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/google"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/provider/vertex"
	"github.com/agx-framework/agx/replay"
)

const luna = "openai:gpt-6-luna"

func newSimulator() *agxtest.Simulator { return agxtest.NewSimulator(agxtest.SimulatorOptions{}) }

// recorderOf returns a client that records what a transport answers.
func recorderOf(t *testing.T, dir string, transport http.RoundTripper) *http.Client {
	t.Helper()
	recorder, err := replay.NewRecorder(dir, &http.Client{Transport: transport})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, recorder.Err()) })
	return recorder.Client()
}

func playerOf(t *testing.T, dir string) *http.Client {
	t.Helper()
	player, err := replay.Open(dir)
	check.NoError(t, err)
	return player
}

func clientOf(t *testing.T, opts agx.Options, adjust ...func(*agx.Options)) *agx.Client {
	t.Helper()
	for _, change := range adjust {
		change(&opts)
	}
	client, err := agx.NewClient(opts)
	check.NoError(t, err)
	return client
}

// recording returns a client of every provider, with keys.
func recording(t *testing.T, dir string, transport http.RoundTripper, adjust ...func(*agx.Options)) *agx.Client {
	t.Helper()
	opts := testkit.Options("http://127.0.0.1:1", agx.HTTPOptions{Client: recorderOf(t, dir, transport)})
	return clientOf(t, opts, adjust...)
}

// replaying returns one at another port, with no key, project or region. The test fails if it looks for credentials, and
// hangs if it waits to retry.
func replaying(t *testing.T, dir string, adjust ...func(*agx.Options)) *agx.Client {
	t.Helper()
	const base = "http://127.0.0.1:2"
	options := agx.HTTPOptions{Client: playerOf(t, dir)}
	googles := func(context.Context) (vertex.Token, error) {
		t.Error("Google's credentials were asked for")
		return vertex.Token{}, nil
	}
	amazons := bedrock.Credentials{Locate: func() bedrock.Location {
		t.Error("Amazon's settings were asked for")
		return bedrock.Location{}
	}}
	return clientOf(t, agx.Options{Backoff: time.Hour, Providers: map[string]agx.Provider{
		"openai":      openai.New(openai.Config{BaseURL: base + "/v1", HTTP: options}),
		"claude":      claude.New(claude.Config{BaseURL: base, HTTP: options}),
		"openai-chat": openaichat.New(openaichat.Config{BaseURL: base + "/v1", HTTP: options}),
		"google":      google.New(google.Config{BaseURL: base, HTTP: options}),
		"vertex":      vertex.New(vertex.Config{BaseURL: base, Credentials: googles, HTTP: options}),
		"bedrock":     bedrock.New(bedrock.Config{BaseURL: base, Credentials: amazons, HTTP: options}),
	}}, adjust...)
}

func noRetries(opts *agx.Options) { opts.Retries = new(0) }

func ask(model, prompt string) *agx.Request {
	return &agx.Request{Model: model, Messages: []agx.Message{agx.User(prompt)}}
}

// send streams if the request says so.
func send(t *testing.T, client *agx.Client, req *agx.Request) (*agx.Response, error) {
	if !req.Stream {
		return client.Do(t.Context(), req)
	}
	var res *agx.Response
	for ev, err := range client.Stream(t.Context(), req) {
		if err != nil {
			return nil, err
		}
		res = ev.Response
	}
	return res, nil
}

func answer(t *testing.T, client *agx.Client, req *agx.Request) *agx.Response {
	t.Helper()
	res, err := send(t, client, req)
	check.NoError(t, err)
	return res
}

var newEachTime = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|"created_at":\d+|"call_id":"\w{9}"`)

// essence is a response's JSON, less the replay's warning and what AGX makes up for each response.
func essence(t *testing.T, res *agx.Response) string {
	t.Helper()
	plain := *res
	plain.Warnings = slices.DeleteFunc(slices.Clone(res.Warnings), func(w agx.Warning) bool { return w.Code == agx.WarnSimulated })
	text, err := jsonx.Marshal(&plain)
	check.NoError(t, err)
	return newEachTime.ReplaceAllString(string(text), "")
}

// filesIn returns the text of each file, by its name.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check.NoError(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func textIn(t *testing.T, dir string) string {
	t.Helper()
	return strings.Join(slices.Collect(maps.Values(filesIn(t, dir))), "")
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// edit changes the text of each file.
func edit(t *testing.T, dir string, change func(string) string) {
	t.Helper()
	for name, text := range filesIn(t, dir) {
		write(t, dir, name, change(text))
	}
}

// saying is a reply of Chat Completions.
func saying(text string) testkit.Canned {
	return testkit.Canned{Body: `{"choices":[{"message":{"content":"` + text + `"},"finish_reason":"stop"}]}`}
}
