package providerbatch_test

import (
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

const (
	onResponses = "openai:gpt-6-luna"
	onChat      = "openai-chat:gpt-6-luna"
	onMessages  = "claude:claude-sonnet-5-5"
	toEmbed     = "openai:text-embedding-3-small"
)

// rig is a test with a simulator, a client of it, and the lines of one batch.
type rig struct {
	*testing.T
	model     string
	simulator *agxtest.Simulator
	client    *agx.Client
	// plan and answer are what the simulator is told when it asks.
	plan   agxtest.BatchPlan
	answer *agxtest.Answer

	group    pb.Group
	lines    [][]byte
	requests map[string]*agx.Request
}

func newRig(t *testing.T, model string, adjust ...func(*agx.Options)) *rig {
	r := &rig{T: t, model: model, requests: map[string]*agx.Request{}}
	r.simulator = agxtest.NewSimulator(agxtest.SimulatorOptions{
		Record: true,
		Batch:  func(agxtest.Batch) agxtest.BatchPlan { return r.plan },
		Answer: func(agxtest.Prompt) *agxtest.Answer { return r.answer },
	})
	r.client = clientOf(t, "http://127.0.0.1", agx.HTTPOptions{Client: r.simulator.Client()}, adjust...)
	return r
}

func clientOf(t testing.TB, baseURL string, http agx.HTTPOptions, adjust ...func(*agx.Options)) *agx.Client {
	opts := testkit.Options(baseURL, http)
	for _, f := range adjust {
		f(&opts)
	}
	client, err := agx.NewClient(opts)
	check.NoError(t, err)
	return client
}

// onBoth runs a test on each vendor's API.
func onBoth(t *testing.T, test func(r *rig)) {
	for _, model := range []string{onResponses, onMessages} {
		t.Run(model, func(t *testing.T) { test(newRig(t, model)) })
	}
}

// through makes the rig's client use a transport, which may call the simulator.
func (r *rig) through(transport testkit.Transport) {
	r.client = clientOf(r, "http://127.0.0.1", agx.HTTPOptions{Client: &http.Client{Transport: transport}})
}

func (r *rig) simulate(req *http.Request) (*http.Response, error) {
	return r.simulator.Client().Transport.RoundTrip(req)
}

// pick returns what is so on the rig's API.
func pick[T any](r *rig, atOpenAI, atAnthropic T) T {
	if r.model == onMessages {
		return atAnthropic
	}
	return atOpenAI
}

func (r *rig) ask(text string) *agx.Request {
	return &agx.Request{Model: r.model, MaxTokens: 1000, Messages: []agx.Message{agx.User(text)}}
}

// add prepares a line whose id is its number, from 1, and checks it against the provider's schema.
func (r *rig) add(req *agx.Request) *pb.Prepared {
	r.Helper()
	id := strconv.Itoa(len(r.lines) + 1)
	p, err := pb.Prepare(r.Context(), r.client, id, req)
	check.NoError(r, err)
	body := jsonx.Value(p.Line).Get("body")
	if p.Group.API == pb.Anthropic {
		body = jsonx.Value(p.Line).Get("params")
	}
	check.NoError(r, testkit.CheckWire(p.Group.Endpoint, body))
	r.group = p.Group
	r.lines = append(r.lines, p.Line)
	r.requests[id] = req
	return p
}

func (r *rig) addQuestions(count int) {
	for i := range count {
		r.add(r.ask(fmt.Sprintf("Question %d?", i+1)))
	}
}

func linesOf(lines ...[]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	}
}

func (r *rig) trySubmit(tag string) (pb.Batch, error) {
	return pb.Submit(r.Context(), r.client, r.group, tag, linesOf(r.lines...))
}

func (r *rig) submit() string {
	r.Helper()
	batch, err := r.trySubmit("tag")
	check.NoError(r, err)
	return batch.ID
}

func (r *rig) poll(id string) pb.Batch {
	r.Helper()
	batch, err := pb.Poll(r.Context(), r.client, r.group, id)
	check.NoError(r, err)
	return batch
}

// tryResults returns each result by its id, as it is after being stored.
func (r *rig) tryResults(id string) (map[string]pb.Result, error) {
	r.Helper()
	var kept []pb.Result
	var failure error
	for result, err := range pb.Results(r.Context(), r.client, r.group, id) {
		check.NoError(r, failure) // an error is the last thing
		failure = err
		if err == nil {
			kept = append(kept, result)
		}
	}
	stored, err := jsonx.Marshal(kept)
	check.NoError(r, err)
	kept = nil
	check.NoError(r, jsonx.UnmarshalStrict(stored, &kept))

	byID := map[string]pb.Result{}
	for _, result := range kept {
		byID[result.ID] = result
	}
	check.Equal(r, "the number of different ids", len(byID), len(kept))
	return byID, failure
}

func (r *rig) results(id string) map[string]pb.Result {
	r.Helper()
	results, err := r.tryResults(id)
	check.NoError(r, err)
	return results
}

func (r *rig) outcomes(id string) map[string]pb.Outcome {
	r.Helper()
	outcomes := map[string]pb.Outcome{}
	for line, result := range r.results(id) {
		outcomes[line] = result.Outcome
	}
	return outcomes
}

func (r *rig) complete(result pb.Result) (*agx.Response, error) {
	return pb.Complete(r.Context(), r.client, r.group, r.requests[result.ID], result)
}

// resultOf sends a request in a batch of its own.
func (r *rig) resultOf(req *agx.Request) pb.Result {
	r.Helper()
	r.lines = nil
	r.add(req)
	return r.results(r.submit())["1"]
}

// failure ends the test unless err is an *agx.Error of a kind.
func failure(t testing.TB, err error, kind agx.ErrorKind) *agx.Error {
	t.Helper()
	typed, isTyped := err.(*agx.Error) //nolint:errorlint // it is promised not to be wrapped
	if !isTyped || typed.Kind != kind {
		t.Fatalf("the error is %#v, want one of kind %s", err, kind)
	}
	check.Lacks(t, err.Error(), testkit.Key)
	return typed
}

func checkKind(t testing.TB, err error, kind agx.ErrorKind) {
	t.Helper()
	_ = failure(t, err, kind)
}

func warningPaths(warnings []agx.Warning) []string {
	var paths []string
	for _, w := range warnings {
		paths = append(paths, w.Path)
	}
	return paths
}
