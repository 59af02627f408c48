package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

func batchLine(model, text string) string {
	return fmt.Sprintf(`{"model":%q,"maxTokens":50,"messages":[{"role":"user","content":%q}]}`+"\n", model, text)
}

func serveEcho(t *testing.T) *agxtest.Simulator {
	echo := func(p agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: p.Model + ": " + p.Text} }
	return serveSimulator(t, agxtest.SimulatorOptions{Answer: echo, Record: true})
}

// batchOutcomes gives each printed line's keys, its number, and its answer or its error's kind.
func batchOutcomes(r result) []string {
	var all []string
	for text := range strings.Lines(r.stdout) {
		line := jsonx.Value(text)
		var keys []string
		for key := range line.Members() {
			keys = append(keys, key)
		}
		answer := line.Get("response").Get("messages").First().Get("content").First().Get("text").Text()
		all = append(all, fmt.Sprint(keys, " ", line.Get("line").Count(), " ", answer, line.Get("error").Get("kind").Text()))
	}
	return all
}

func TestBatchPrintsEachLineAndRunsTheFailedOnesAgain(t *testing.T) {
	isolate(t)
	sim := serveEcho(t)
	sim.Inject(agxtest.Fault{Status: http.StatusBadRequest, Message: "no \x1b[2J"})
	first := batchLine("gpt-6-luna", "a")
	last := batchLine("claude-haiku-5-5", "c")
	args := []string{"batch", "run", write(t, "in.jsonl", first+"oops\n"+last), "--concurrency", "1", "--idempotency-key", "k"}

	r := exits(t, exitFailed, args...)
	check.Equal(t, "results", batchOutcomes(r), []string{
		"[line error] 1 invalid_request", "[line error] 2 invalid_input", "[line response] 3 claude-haiku-5-5: c",
	})
	check.Contains(t, r.stderr, "lines 3, answered 1, failed 2", "line 2: invalid input", "cost $0.0", "run --failed")
	check.Lacks(t, r.stdout+r.stderr, "\x1b")
	check.Equal(t, "the same key again", exits(t, exitFailed, args...).stdout, r.stdout)
	check.Equal(t, "the stored results", exits(t, exitOK, "batch", "results", "last").stdout, r.stdout)
	check.Equal(t, "requests", len(sim.Requests()), 2)

	id := exits(t, exitOK, "batch", "list", "--json").json().First().Get("id").Text()
	check.Contains(t, exits(t, exitOK, "agent", "list").stdout, id, "Batch of 3 lines: in.jsonl")
	check.Equal(t, "from the store", batchOutcomes(exits(t, exitFailed, "batch", "run", "--failed", id, "-m", "claude-haiku-5-5")),
		[]string{"[line response] 1 claude-haiku-5-5: a", "[line error] 2 invalid_input"})

	write(t, "in.jsonl", first+batchLine("gpt-6-luna", "b")+last)
	check.Contains(t, exits(t, exitFailed, args...).stderr, "with other input")
	check.Equal(t, "from a mended file", batchOutcomes(exits(t, exitOK, "batch", "run", "in.jsonl", "--failed", id)),
		[]string{"[line response] 1 gpt-6-luna: a", "[line response] 2 gpt-6-luna: b"})
	check.Contains(t, commandExits(t, exitUsage, first, "batch", "run", "-", "--failed", id).stderr, "has no such line")
}

func TestBatchTakesATableOrAFolder(t *testing.T) {
	isolate(t)
	serveEcho(t)
	write(t, "row.json", batchLine("gpt-6-luna", "{{name}}"))
	r := succeed(t, "Name;Age\r\nAnn;3\r\n", "batch", "run", "--template", "row.json")
	check.Equal(t, "rows", batchOutcomes(r), []string{"[line response] 2 gpt-6-luna: Ann"})

	check.NoError(t, os.Mkdir("notes", 0o700))
	write(t, "notes/a.txt", "Hello")
	r = exits(t, exitOK, "batch", "run", "notes", "-t", write(t, "file.json", batchLine("gpt-6-luna", "{{input}}")))
	check.Equal(t, "files", batchOutcomes(r), []string{"[line file response] 1 gpt-6-luna: Hello"})

	write(t, "path.json", `{"model":"gpt-6-luna","messages":[{"role":"user","content":"Read"}],"files":[{"path":"notes/{{f}}"}]}`)
	r = commandExits(t, exitFailed, "f\na.txt\nb.txt\n", "batch", "run", "-t", "path.json")
	check.Contains(t, r.stdout, "Hello")
	check.Contains(t, r.stderr, "answered 1", "line 3:", "notes/b.txt")
}

func TestBatchRefusesWhatItCannotDo(t *testing.T) {
	isolate(t)
	write(t, "in.jsonl", batchLine("gpt-6-luna", "a"))
	write(t, "in.csv", "a\n1\n")
	write(t, "empty.jsonl", "\n")
	for args, want := range map[string]string{
		"run in.csv":                           "needs --template",
		"run .":                                "needs --template",
		"run empty.jsonl":                      "has no lines",
		"run in.csv -t in.csv":                 "--template: a request is a JSON object",
		"run in.jsonl --concurrency 0":         "at least 1",
		"run in.jsonl --concurrency 2000":      "from 1 to 1024",
		"run in.jsonl --idempotency-key=":      "is empty",
		"run in.jsonl --submitted none":        "this one is new",
		"run in.jsonl --resume last":           "takes no file",
		"run in.jsonl --base-url http://[::1]": "needs --provider or --model",
		"run in.jsonl --detach --simulate":     "takes no --simulate",
		"results nothing":                      "not found",
		"cancel last":                          "no batch yet",
	} {
		check.Contains(t, exits(t, exitUsage, append([]string{"batch"}, strings.Fields(args)...)...).stderr, want)
	}
	check.Equal(t, "stored", exits(t, exitOK, "export").stdout, "")
}

func TestBatchGoesOnWhereItBegan(t *testing.T) {
	isolate(t)
	sim := serveEcho(t)
	address := os.Getenv("OPENAI_BASE_URL")
	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
	write(t, "in.jsonl", batchLine("gpt-6-luna", "a")+batchLine("gpt-6-luna", "b"))
	start := []string{"batch", "run", "in.jsonl", "--usd", "0.000000001", "--concurrency", "1"}
	resume := []string{"batch", "run", "--resume", "last", "--usd", "1"}

	r := exits(t, exitFailed, append(start, "--simulate")...)
	check.Equal(t, "the second line", batchOutcomes(r)[1], "[line error] 2 quota")
	check.Contains(t, r.stderr, "stopped (usd_limit)", "without a result 1", "--usd DOLLARS")
	check.Contains(t, exits(t, exitUsage, "agent", "resume", "last").stderr, "agx batch run --resume")
	exits(t, exitOK, resume...)

	exits(t, exitFailed, append(start, "--provider", "openai", "--base-url", address)...)
	check.Contains(t, exits(t, exitUsage, resume...).stderr, "give that again")
	check.Contains(t, exits(t, exitUsage, append(resume, "--simulate")...).stderr, "a real one")
	exits(t, exitOK, append(resume, "--base-url", address)...)
	check.Equal(t, "requests", len(sim.Requests()), 2)
	check.Contains(t, exits(t, exitUsage, "ask", "--continue", "More").stderr, "no conversation to continue")
}

func TestBatchAtAProviderWaitsForAPersonAndIsCancelled(t *testing.T) {
	isolate(t)
	sim := serveEcho(t)
	sim.Inject(agxtest.Fault{On: "POST /messages/batches", Break: agxtest.BreakReset})
	write(t, "in.jsonl", batchLine("claude-haiku-5-5", "a"))
	r := exits(t, exitOK, "batch", "run", "in.jsonl", "--provider-batch", "--no-wait")
	check.Equal(t, "results while it is at work", r.stdout, "")

	r = exits(t, exitWaiting, "batch", "cancel", "last")
	made := sim.Batches()[0].ID
	check.Contains(t, r.stderr, "could be the one: "+made, "--submitted none")
	r = exits(t, exitFailed, "batch", "run", "--resume", "last", "--submitted", made)
	check.Equal(t, "results", batchOutcomes(r), []string{"[line response] 1 claude-haiku-5-5: a"})
	check.Contains(t, exits(t, exitOK, "batch", "list", "last").stdout, "cancelled", "in.jsonl")
}

func TestBatchSummaryCountsWhatWasCutOrDropped(t *testing.T) {
	isolate(t)
	serveEcho(t)
	misspelt := strings.Replace(batchLine("gpt-6-luna", "a"), "{", `{"temprature":1,`, 1)
	r := succeed(t, misspelt+misspelt+batchLine("gpt-6-luna", strings.Repeat("word ", 100)), "batch", "run")
	check.Contains(t, r.stderr, "incomplete replies 1, the first in line 3", "warnings 2, the first in line 1: temprature")
}

func TestAWorkerTakesDetachedBatchesAndStopsCancelledOnes(t *testing.T) {
	isolate(t)
	stopped := make(chan struct{})
	isStopped := sync.OnceFunc(func() { close(stopped) })
	serveSimulator(t, agxtest.SimulatorOptions{Batch: func(b agxtest.Batch) agxtest.BatchPlan {
		if b.Cancelled {
			isStopped()
		}
		return agxtest.BatchPlan{Hold: !b.Cancelled}
	}})
	write(t, "in.jsonl", batchLine("gpt-6-luna", "a"))
	exits(t, exitOK, "batch", "run", "in.jsonl", "--provider-batch", "--no-wait")
	check.Contains(t, exits(t, exitOK, "agent", "cancel", "last").stderr, "may still be working", "agx batch cancel")
	check.Contains(t, exits(t, exitUsage, "batch", "run", "--failed", "last").stderr, "pay for them again")
	id := strings.TrimSpace(exits(t, exitOK, "batch", "run", "in.jsonl", "--detach").stdout)

	s := startServing(t, "--batches")
	check.Contains(t, s.post(t, "/api/v1/runs", `{"team":"agx-batch","prompt":"Hi"}`)(), `"error"`)
	check.Equal(t, "the run that the worker took", s.awaitLog(t, "run").Get("id").Text(), id)
	check.Contains(t, exits(t, exitOK, "batch", "results", id).stdout, `{"line":1,"response"`)
	select {
	case <-stopped:
	case <-time.After(time.Minute):
		t.Fatal("the provider was not told of the cancellation")
	}
}

func TestTheFailedLinesOfAProvidersBatchGoTheSameWay(t *testing.T) {
	isolate(t)
	r := commandExits(t, exitFailed, "oops", "batch", "run", "--provider-batch", "--simulate")
	check.Contains(t, r.stderr, "run --failed", " --provider-batch\n")
}

func TestBatchProgressIsABar(t *testing.T) {
	b := &batch.Batch{Lines: 200, Answered: 45, Failed: 5, Totals: store.Totals{USD: agx.Dollars(1.5)}}
	b.Submissions = []batch.Submission{{Done: 50, Collected: true}, {Done: 50}}
	check.Equal(t, "the bar", formatProgress(b), "[##########----------] 100/200, 5 failed, $1.50")
}
