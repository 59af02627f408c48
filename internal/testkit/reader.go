package testkit

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

// Reader is a codec's way of reading the request of a gateway's client.
type Reader func(body []byte, limits agx.Limits) (*inbound.Request, error)

// Forward reads a request, and sends it through a Client to a model, with every option allowed. It returns the body
// that the provider was sent, or else the error that came first. The provider itself refuses every request.
func (read Reader) Forward(t testing.TB, body []byte, model string, middleware ...agx.Middleware) (jsonx.Value, error) {
	t.Helper()
	in, err := read(body, agx.Limits{})
	if err != nil {
		return nil, err
	}
	in.Allows = func(string, string) bool { return true }
	in.Read.Model = model

	var sent jsonx.Value
	transport := Transport(func(req *http.Request) (*http.Response, error) {
		var err error
		sent, err = io.ReadAll(req.Body)
		check.NoError(t, err)
		return Replying(http.StatusForbidden, `{"error":{"message":"No."}}`)(req)
	})
	opts := Options("http://127.0.0.1", agx.HTTPOptions{Client: &http.Client{Transport: transport}})
	opts.Aliases = map[string]string{}
	for _, aliased := range Models {
		opts.Aliases[aliasOf(aliased)] = aliased
	}
	opts.Middleware = middleware
	client, err := agx.NewClient(opts)
	check.NoError(t, err)

	_, err = client.Do(in.Mark(t.Context()), &in.Read)
	if sent != nil {
		return sent, nil
	}
	return nil, err
}

func aliasOf(model string) string {
	provider, _, _ := strings.Cut(model, ":")
	return "on-" + provider
}

// forwardedTo holds a name of each kind for each provider: of a model in the catalogue, of another, and an alias.
var forwardedTo = slices.Concat(
	Models,
	[]string{"openai:unlisted", "claude:unlisted", "openai-chat:gpt-6-luna"},
	[]string{aliasOf(Models[0]), aliasOf(Models[1]), aliasOf(Models[2])},
)

// Fuzz checks that any body is either refused as the client's mistake, or sent to each provider as valid JSON.
func (read Reader) Fuzz(f *testing.F, seeds []string) {
	for _, seed := range seeds {
		_, err := read([]byte(seed), agx.Limits{})
		check.NoError(f, err)
		for choice := range forwardedTo {
			f.Add([]byte(seed), uint8(choice))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, choice uint8) {
		read.checkForwarding(t, body, forwardedTo[int(choice)%len(forwardedTo)])
	})
}

// Mutate checks the same with each value of each seed replaced by one of each kind. A fuzzer's changes to the bytes
// seldom get that far.
func (read Reader) Mutate(t *testing.T, seeds []string) {
	for _, seed := range seeds {
		for _, other := range []string{`null`, `""`, `"x"`, `-1`, `true`, `[]`, `{}`, `[null]`, `[{}]`} {
			for _, body := range mutations(jsonx.Value(seed), jsonx.Value(other)) {
				if _, err := read(body, agx.Limits{}); err != nil {
					check.ErrorIs(t, err, agx.KindInvalidInput)
					continue
				}
				for _, model := range Models {
					read.checkForwarding(t, body, model)
				}
			}
		}
	}
}

// mutations returns a copy of a value for each place in it, with that place set to another value.
func mutations(value, other jsonx.Value) []jsonx.Value {
	copies := []jsonx.Value{other}
	for key, member := range value.Members() {
		for _, changed := range mutations(member, other) {
			copies = append(copies, value.With(key, changed))
		}
	}
	for index, item := range value.Items() {
		for _, changed := range mutations(item, other) {
			copies = append(copies, withItem(value, index, changed))
		}
	}
	return copies
}

func withItem(list jsonx.Value, index int, other jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	w.Open('[')
	for i, item := range list.Items() {
		if i == index {
			item = other
		}
		w.Raw(item)
	}
	return w.Close(']').Buf
}

func (read Reader) checkForwarding(t *testing.T, body []byte, model string) {
	sent, err := read.Forward(t, body, model)
	if err != nil {
		if kind := agx.AsError(err).Kind; kind != agx.KindInvalidInput && kind != agx.KindUnsupported {
			t.Fatalf("%s failed as %s: %v", body, kind, err)
		}
		return
	}
	// This also refuses a key that is there twice, outside the client's own schemas and arguments.
	_, err = inbound.Parse("", sent, agx.Limits{Depth: len(sent), Values: len(sent)})
	if err != nil || !utf8.Valid(sent) {
		t.Fatalf("for %s, %s was sent %q: %v", body, model, sent, err)
	}
}
