package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

var everyModel = slices.Concat(testkit.Models, testkit.CloudModels, []string{"google:gemini-2.5-flash"})

// toolLoop has a tool called and answered, with a photo in the history.
func toolLoop(t *testing.T, client *agx.Client, model string, streams bool) []*agx.Response {
	req := testkit.Request(t, `{"messages":[{"role":"user","content":"Is it raining in Århus?"}],"tools":[{"name":"weather",
		"parameters":{"type":"object","properties":{"city":{"type":"string"},"altitude":{"type":"number"}},
		"required":["city","altitude"]}}]}`)
	req.Model = model
	req.Stream = streams
	first := answer(t, client, req)

	result := agx.Part{Type: agx.PartToolResult, CallID: first.ToolCalls()[0].CallID, Output: "No."}
	req.Messages = slices.Concat(req.Messages, first.Messages, []agx.Message{{Role: agx.RoleTool, Content: []agx.Part{result}}})
	return []*agx.Response{first, answer(t, client, req)}
}

func checkReplayed(t *testing.T, got, want *agx.Response) {
	t.Helper()
	check.Equal(t, "the response", essence(t, got), essence(t, want))
	check.Contains(t, fmt.Sprint(got.Warnings), "a recording answered, not a model [simulated]")
}

func TestEveryProviderReplaysAToolLoop(t *testing.T) {
	for _, model := range everyModel {
		for _, streams := range []bool{false, true} {
			dir := t.TempDir()
			again := t.TempDir()
			want := toolLoop(t, recording(t, dir, newSimulator().Client().Transport), model, streams)
			for i, got := range toolLoop(t, replaying(t, dir), model, streams) {
				checkReplayed(t, got, want[i])
			}

			toolLoop(t, recording(t, again, newSimulator().Client().Transport), model, streams)
			check.Equal(t, model+"'s second recording", filesIn(t, again), filesIn(t, dir))
			check.Lacks(t, textIn(t, dir), testkit.Key, testkit.Project, "127.0.0.1", `"base64"`, `"cut"`, `"bytes"`)
		}
	}
}

func TestEveryTypeOfRequestReplays(t *testing.T) {
	photo := &agx.File{Data: testkit.PNG(testkit.Noise(64, 64, 1))}
	var requests []*agx.Request
	for _, model := range []string{"openai:text-embedding-3-small", "google:gemini-embedding-2", "bedrock:amazon.titan-embed-text-v2:0"} {
		requests = append(requests, testkit.Request(t, `{"type":"embedding","model":"`+model+`","input":["a kite"]}`))
	}
	for _, model := range []string{"openai:gpt-transcribe", "google:gemini-3.5-transcribe"} {
		requests = append(requests, &agx.Request{Type: agx.TypeTranscription, Model: model, File: testkit.Audio()})
	}
	for _, model := range []string{"openai:gpt-image-2.6-flare", "google:gemini-3.1-flash-image", "claude:claude-sonnet-5-5"} {
		req := ask(model, "Make it blue.")
		req.Files = []agx.File{*photo}
		if strings.Contains(model, "image") {
			req.Type = agx.TypeImage
		}
		requests = append(requests, req)
	}

	dir := t.TempDir()
	live := recording(t, dir, newSimulator().Client().Transport)
	for _, req := range requests {
		want := answer(t, live, req)
		checkReplayed(t, answer(t, replaying(t, dir), req), want)
	}
	check.Contains(t, textIn(t, dir), " bytes, sha256 ", " characters, sha256 ")

	other := requests[len(requests)-1]
	other.Files = []agx.File{{Data: testkit.PNG(testkit.Noise(64, 64, 2))}}
	_, err := send(t, replaying(t, dir), other)
	check.Contains(t, err.Error(), "source.data was")

	want, err := live.CountTokens(t.Context(), ask(luna, "Hello"))
	check.NoError(t, err)
	got, err := replaying(t, dir).CountTokens(t.Context(), ask(luna, "Hello"))
	check.NoError(t, err)
	check.Equal(t, "the count", got.InputTokens, want.InputTokens)
}

// The reference traffic has real servers' white space, escapes, comments and faults.
func TestRecordedTrafficComesBackFromAReplay(t *testing.T) {
	for _, x := range testkit.AllTraffic(t) {
		dir := t.TempDir()
		want, wantErr := send(t, recording(t, dir, x.Serve(func() int { return 4096 }), noRetries), x.Request())
		got, gotErr := send(t, replaying(t, dir, noRetries), x.Request())
		if wantErr != nil || gotErr != nil {
			check.Equal(t, x.Name(), describe(gotErr), describe(wantErr))
			continue
		}
		check.Equal(t, x.Name(), essence(t, got), essence(t, want))
	}
}

func describe(err error) string {
	if err == nil {
		return "no error"
	}
	failure := agx.AsError(err)
	failure.RequestID = ""
	return failure.Error()
}

func TestAProvidersBatchReplaysUnderAnotherID(t *testing.T) {
	for _, model := range []string{luna, "claude:claude-sonnet-5-5"} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			run := func(client *agx.Client) (texts []string, done *batch.Batch) {
				runner, err := batch.NewRunner(batch.Options{Client: client, Store: newStore(t)})
				check.NoError(t, err)
				lines := func(yield func(batch.Line, error) bool) {
					_ = yield(batch.Line{Number: 1, Request: ask(model, "One")}, nil) && yield(batch.Line{Number: 2, Request: ask(model, "Two")}, nil)
				}
				done, err = runner.Run(t.Context(), batch.Input{Lines: lines, ProviderBatch: true}, batch.RunOptions{})
				check.NoError(t, err)
				for result, err := range runner.Results(t.Context(), done.ID) {
					check.NoError(t, err)
					texts = append(texts, result.Response.Text())
				}
				return texts, done
			}

			dir := t.TempDir()
			want, paid := run(recording(t, dir, newSimulator().Client().Transport))
			got, replayed := run(replaying(t, dir))
			check.Equal(t, "the answers", got, want)
			check.Equal(t, "the count of answers", len(got), 2)
			check.Equal(t, "the real cost", replayed.Totals.USD, agx.USD{})
			check.Equal(t, "what it would have cost", replayed.Totals.SimulatedUSD, paid.Totals.USD)
			check.Lacks(t, textIn(t, dir), paid.ID)
		})
	}
}
