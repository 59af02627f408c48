package provider_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	responsesModel = "openai:gpt-6-luna"
	claudeModel    = "claude:claude-sonnet-5-5"
	chatModel      = "openai-chat:local-model"
)

func noRetries(o *agx.Options) { o.Retries = new(0) }

// clientWith returns a client that does not retry, nor check its requests against the schemas.
func clientWith(t testing.TB, baseURL string, options agx.HTTPOptions) *agx.Client {
	t.Helper()
	opts := testkit.Options(baseURL, options)
	noRetries(&opts)
	client, err := agx.NewClient(opts)
	check.NoError(t, err)
	return client
}

func clientOn(t testing.TB, transport http.RoundTripper) *agx.Client {
	t.Helper()
	return clientWith(t, "http://127.0.0.1", agx.HTTPOptions{Client: &http.Client{Transport: transport}})
}

func answering(t testing.TB, body string) *agx.Client {
	t.Helper()
	return clientOn(t, testkit.Replying(http.StatusOK, body))
}

func simulated(t testing.TB) (*agx.Client, *agxtest.Simulator) {
	t.Helper()
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true})
	return testkit.Client(t, sim.Client().Transport, noRetries), sim
}

func lastSent(sim *agxtest.Simulator) agxtest.RecordedRequest {
	all := sim.Requests()
	return all[len(all)-1]
}

func hello(model string) *agx.Request {
	return &agx.Request{Model: model, Messages: []agx.Message{agx.User("Hello.")}}
}

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func do(t testing.TB, client *agx.Client, req *agx.Request) *agx.Response {
	t.Helper()
	res, err := client.Do(t.Context(), req)
	check.NoError(t, err)
	return res
}

func partsOf(res *agx.Response, kind agx.PartType) (parts []agx.Part) {
	for _, p := range res.Messages[0].Content {
		if p.Type == kind {
			parts = append(parts, p)
		}
	}
	return parts
}

// canonical spells JSON in one way, and leaves other text as it is.
func canonical(text string) string {
	if !jsonx.Value(text).Valid() {
		return text
	}
	return string(jsonx.Compact(jsonx.Value(text)))
}

// folded is what a reader of a stream has at its end.
type folded struct {
	deltas map[int]string
	last   agx.Event
}

// fold reads a stream, and checks the rules that every stream keeps.
func fold(t testing.TB, client *agx.Client, req *agx.Request) folded {
	t.Helper()
	f := folded{deltas: map[int]string{}}
	done := map[int]agx.Part{}
	for ev, err := range client.Stream(t.Context(), req) {
		_, finished := done[ev.ContentIndex]
		switch before := f.last; {
		case (before.Name == "") != (ev.Name == agx.StreamStarted):
			t.Fatalf("%q came after %q: %v", ev.Name, before.Name, err)
		case before.Name == agx.StreamCompleted || before.Name == agx.StreamError:
			t.Fatalf("%s came after the end", ev.Name)
		case (err != nil) != (ev.Name == agx.StreamError):
			t.Fatalf("%s came with the error %v", ev.Name, err)
		case before.Name != "" && ev.MsgID != before.MsgID:
			t.Fatalf("%s has the msg_id %q after %q", ev.Name, ev.MsgID, before.MsgID)
		case finished && (ev.Name.IsDelta() || ev.Name.IsDone()):
			t.Fatalf("%s came after part %d was done", ev.Name, ev.ContentIndex)
		case ev.Name.IsDelta():
			f.deltas[ev.ContentIndex] += ev.Part.Text + ev.Part.Arguments
		case ev.Name.IsDone():
			done[ev.ContentIndex] = ev.Part
		}
		f.last = ev
	}
	if f.last.Name == agx.StreamCompleted && len(f.last.Response.Messages) > 0 {
		final := map[int]agx.Part{}
		for i, p := range f.last.Response.Messages[0].Content {
			final[i] = p
		}
		check.Equal(t, "done parts", done, final)
	} else if f.last.Name != agx.StreamCompleted && f.last.Name != agx.StreamError {
		t.Fatalf("the stream ended with %s", f.last.Name)
	}
	return f
}

// addsUp checks that a completed stream's deltas spell its parts.
func (f folded) addsUp(t testing.TB) {
	t.Helper()
	for i, p := range f.last.Response.Messages[0].Content {
		check.Equal(t, "deltas of "+string(p.Type), f.deltas[i], p.Text+p.Arguments)
	}
}
