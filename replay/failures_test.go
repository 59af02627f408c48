package replay_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/openaichat"
	"github.com/agx-framework/agx/replay"
	"github.com/agx-framework/agx/store"
)

func TestARetryReplaysWithNoWait(t *testing.T) {
	dir := t.TempDir()
	simulator := newSimulator()
	simulator.Inject(agxtest.Fault{Status: 429, Header: http.Header{"Retry-After-Ms": {"1"}}}, agxtest.Fault{Status: 500})
	want := answer(t, recording(t, dir, simulator.Client().Transport), ask(luna, "Hello"))

	var calls []store.Call
	observed := replaying(t, dir).With(store.Observe(func(_ context.Context, call store.Call) { calls = append(calls, call) }))
	checkReplayed(t, answer(t, observed, ask(luna, "Hello")), want)
	var totals store.Totals
	for _, call := range calls {
		totals = totals.Add(call.Totals())
	}
	check.Equal(t, "the calls, the failed and the simulated", []int{totals.Calls, totals.Failed, totals.Simulated}, []int{3, 2, 3})
	check.Equal(t, "the real cost", totals.USD, agx.USD{})
}

func TestACutReplyFailsAsItDid(t *testing.T) {
	for _, model := range everyModel {
		for _, how := range []agxtest.Break{agxtest.BreakEOF, agxtest.BreakReset, agxtest.BreakError} {
			for _, streams := range []bool{false, true} {
				dir := t.TempDir()
				simulator := newSimulator()
				simulator.Inject(agxtest.Fault{Break: how, After: 2})
				req := ask(model, "Tell a long story about a lighthouse, please.")
				req.Stream = streams
				_, wantErr := send(t, recording(t, dir, simulator.Client().Transport, noRetries), req)
				_, gotErr := send(t, replaying(t, dir, noRetries), req)
				check.ErrorIs(t, gotErr, agx.AsError(wantErr).Kind)
			}
		}
	}
}

func TestAStreamThatWasLeftIsNotWhole(t *testing.T) {
	dir := t.TempDir()
	req := ask(testkit.OnGoogle, "Tell a long story about a lighthouse, please.")
	req.Stream = true
	simulator := newSimulator()
	simulator.Inject(agxtest.Fault{Break: agxtest.BreakStall, After: 2})
	for ev, err := range recording(t, dir, simulator.Client().Transport).Stream(t.Context(), req) {
		check.NoError(t, err)
		if ev.Name == agx.TextDelta {
			break
		}
	}
	check.Contains(t, textIn(t, dir), `"cut": "abandoned"`)
	_, err := send(t, replaying(t, dir), req)
	check.ErrorIs(t, err, agx.KindTimeout)
}

func TestAFailureToConnectReplays(t *testing.T) {
	dir := t.TempDir()
	refuse := func(*http.Request) (*http.Response, error) { return nil, errors.New("dial 127.0.0.1:54321: refused") }
	_, err := send(t, recording(t, dir, testkit.Transport(refuse)), ask(luna, "Hello"))
	check.ErrorIs(t, err, agx.KindNetwork)
	_, err = send(t, replaying(t, dir), ask(luna, "Hello"))
	check.ErrorIs(t, err, agx.KindNetwork)
	check.Lacks(t, textIn(t, dir), "54321")
}

func TestAMissShowsTheNearestRecording(t *testing.T) {
	dir := t.TempDir()
	live := recording(t, dir, newSimulator().Client().Transport)
	long := strings.Repeat("It is a long prompt. ", 500)
	for _, req := range []*agx.Request{ask(luna, "Hello"), ask(luna, long+"Red."+long), ask("claude:claude-sonnet-5-5", long)} {
		answer(t, live, req)
	}

	req := ask(luna, long+"Blue\u202e\x1b[2J\u009b."+long)
	req.MaxTokens = 50
	_, err := send(t, replaying(t, dir), req)
	check.ErrorIs(t, err, replay.ErrMiss)
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Contains(t, err.Error(), "responses-", "body.input[0].content", "long prompt. Red.It is", `prompt. Blue\u202e\u001b[2J\u009b.`,
		"body.max_output_tokens was absent and is now 50")
	if len(err.Error()) > 700 {
		t.Errorf("the message is too long: %v", err)
	}
}

func TestAMissEndsTheLineOfModels(t *testing.T) {
	const down, missing, last = luna, "claude:claude-haiku-5-5", "claude:claude-sonnet-5-5"
	dir := t.TempDir()
	simulator := newSimulator()
	simulator.Inject(agxtest.Fault{Status: 503})
	req := ask(down, "Hello")
	req.Fallback = []string{last}
	want := answer(t, recording(t, dir, simulator.Client().Transport, noRetries), req)
	client := replaying(t, dir, noRetries)
	check.Equal(t, "the fallback's answer", answer(t, client, req).Text(), want.Text())

	for _, line := range [][]string{{missing, last}, {down, missing, last}} {
		req.Model = line[0]
		req.Fallback = line[1:]
		_, err := send(t, client, req)
		check.ErrorIs(t, err, replay.ErrMiss)
		check.Equal(t, "whether it may be retried", agx.AsError(err).Retryable, false)
	}
}

func TestAPoolFindsTheMemberThatWasRecorded(t *testing.T) {
	pooled := func(opts *agx.Options) {
		opts.Pools = map[string]agx.Pool{"vectors": {{Model: "openai:text-embedding-3-small"}, {Model: "openai-chat:embedder"}}}
	}
	dir := t.TempDir()
	req := testkit.Request(t, `{"type":"embedding","model":"vectors","input":["a kite"],"dimensions":4}`)
	want := answer(t, recording(t, dir, newSimulator().Client().Transport, pooled), req)
	client := replaying(t, dir, pooled)
	for range 20 {
		checkReplayed(t, answer(t, client, req), want)
	}
	_, err := send(t, client, testkit.Request(t, `{"type":"embedding","model":"vectors","input":["a cloud"]}`))
	check.ErrorIs(t, err, replay.ErrMiss)
}

func TestOnlyAStandInMatchesAnotherHost(t *testing.T) {
	at := func(host string, through *http.Client) (*agx.Response, error) {
		provider := openaichat.New(openaichat.Config{BaseURL: "http://" + host + "/v1", HTTP: agx.HTTPOptions{Client: through}})
		return send(t, testkit.ClientOf(t, "chat", provider), ask("m", "Hello"))
	}
	dir := t.TempDir()
	_, err := at("one.example:81", recorderOf(t, dir, testkit.NewScript(saying("Hi"))))
	check.NoError(t, err)
	for _, host := range []string{"one.example", "localhost:9", "[::1]"} {
		_, err = at(host, playerOf(t, dir))
		check.NoError(t, err)
	}
	_, err = at("two.example", playerOf(t, dir))
	check.ErrorIs(t, err, replay.ErrMiss)
	check.Contains(t, err.Error(), "recorded at one.example, not at two.example")
}

func post(t *testing.T, client *http.Client, body string) (string, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/v1/route", strings.NewReader(body))
	check.NoError(t, err)
	res, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return string(text), err
}

func TestWhatReallyDiffersIsAMiss(t *testing.T) {
	const call = `{"messages":[{"content":[{"type":"tool_use","id":"aaaaaaaa1","input":%},{"type":"tool_use","id":"aaaaaaaa2"}]},`
	for _, pair := range [][2]string{
		{`{"seed":9007199254740993}`, `{"seed":9007199254740992}`},
		{`{"input":[{"call_id":"123456789"}],"seed":123456789,"n":1}`, `{"input":[{"call_id":"123456789"}],"seed":123456789,"n":2}`},
		{`{"tools":[{"parameters":{"properties":{"a":{},"b":{}}}}]}`, `{"tools":[{"parameters":{"properties":{"b":{},"a":{}}}}]}`},
		{`{"messages":[{"input":{"key":"one"}}]}`, `{"messages":[{"input":{"key":"two"}}]}`},
		{strings.Replace(call, "%", `{"id":"ORDER0001"}`, 1) + `{}]}`, strings.Replace(call, "%", `{"id":"ORDER0002"}`, 1) + `{}]}`},
		{strings.Replace(call, "%", `{}`, 1) + `{"tool_use_id":"aaaaaaaa1"}]}`, strings.Replace(call, "%", `{}`, 1) + `{"tool_use_id":"aaaaaaaa2"}]}`},
	} {
		dir := t.TempDir()
		_, err := post(t, recorderOf(t, dir, testkit.Replying(200, "{}")), pair[0])
		check.NoError(t, err)
		_, err = post(t, playerOf(t, dir), pair[0])
		check.NoError(t, err)
		_, err = post(t, playerOf(t, dir), pair[1])
		check.ErrorIs(t, err, replay.ErrMiss)
		check.Contains(t, err.Error(), " and is now ")
	}
}
