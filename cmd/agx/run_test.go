package main

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

const hello = `{"model":"gpt-6-luna","messages":[{"role":"user","content":"Hello"}]}`

func keysOf(v jsonx.Value) string {
	var keys []string
	for key := range v.Members() {
		keys = append(keys, key)
	}
	return strings.Join(keys, " ")
}

func TestSpecRequestsGiveTheSpecsShapes(t *testing.T) {
	isolate(t)
	for request, response := range map[string]string{"text": "text", "vision": "vision", "json": "json", "tools": "tool-call", "stream": "text"} {
		want := jsonx.Value(testkit.ReadShared(t, "spec/response-"+response+".json"))
		for _, provider := range []string{"openai", "claude", "openai-chat"} {
			r := succeed(t, "", "run", testkit.Shared(t, "spec/request-"+request+".json"), "--simulate", "--provider", provider)
			got := r.json()
			if request == "stream" {
				got = r.lastLine().Get("response")
			}
			shape := func(res jsonx.Value) string {
				part := res.Get("messages").First().Get("content").First()
				return strings.Join([]string{keysOf(res.Get("messages").First()), keysOf(part), part.Get("type").Text(), keysOf(res.Get("usage"))}, "|")
			}
			if shape(got) != shape(want) {
				t.Errorf("%s on %s: got %s, want %s", request, provider, shape(got), shape(want))
			}
			check.Contains(t, string(got.Get("warnings")), `"simulated"`)
		}
	}
	embedding := succeed(t, "", "run", testkit.Shared(t, "spec/request-embedding.json"), "--simulate").json()
	check.Contains(t, keysOf(embedding), "embeddings model usage")
}

func TestTranscriptionNeedsRealAudio(t *testing.T) {
	isolate(t)
	request := string(testkit.ReadShared(t, "spec/request-transcription.json"))
	if r := command(request, "run", "--simulate"); r.status != exitUsage || r.stdout != "" || !strings.Contains(r.stderr, "file.buffer") {
		t.Errorf("got %+v", r)
	}
	audio := base64.StdEncoding.EncodeToString(testkit.ReadShared(t, "media/audio.mp3"))
	if got := keysOf(succeed(t, strings.Replace(request, "<audio_buffer>", audio, 1), "run", "--simulate").json()); got != "role content" {
		t.Errorf("got the keys %s", got)
	}
	check.Contains(t, succeed(t, "", "transcribe", testkit.Shared(t, "media/audio.ogg"), "--simulate", "-m", "whisper-1", "--format", "srt").stdout, " --> ")
}

func TestExampleRequestsRun(t *testing.T) {
	isolate(t)
	files, _ := filepath.Glob(filepath.Join(testkit.Root(), "examples/requests/*.json"))
	for _, file := range files {
		check.Contains(t, succeed(t, "", "run", file, "--simulate", "--config", filepath.Join(testkit.Root(), "examples/agx.yaml")).stdout, `"usage"`)
	}
	if len(files) == 0 {
		t.Error("no examples")
	}
}

func TestDryRunMasksTheKey(t *testing.T) {
	isolate(t)
	for _, key := range []string{"", testkit.Key} {
		t.Setenv("ANTHROPIC_API_KEY", key)
		r := succeed(t, hello, "run", "-", "--dry-run", "--model", "claude-sonnet-5-5", "--base-url", "http://127.0.0.1:9?key=in-the-query")
		if keysOf(r.json()) != "method url headers body warnings" || strings.Contains(r.stdout, testkit.Key) || strings.Contains(r.stdout, "in-the-query") {
			t.Errorf("got %s", r.stdout)
		}
		check.Contains(t, r.stdout, `"x-api-key": "****"`, "/v1/messages")
	}
}

func TestExitStatuses(t *testing.T) {
	isolate(t)
	r := command(hello, "run")
	if check.Contains(t, r.stderr, "OPENAI_API_KEY", "--simulate"); r.status != exitUsage {
		t.Errorf("missing key: exit %d", r.status)
	}
	for _, args := range [][]string{{"run", "missing.json"}, {"run", "--nonsense"}, {"nonsense"}, {"run", "--provider", "nobody"}, {"embed", "x", "-m", "claude-haiku-5-5"}} {
		if r := command(hello, args...); r.status != exitUsage || r.stdout != "" {
			t.Errorf("%v: got %+v", args, r)
		}
	}
	sim := serveSimulator(t, agxtest.SimulatorOptions{})
	sim.Inject(agxtest.Fault{Status: 500, Message: "down \x1b[31m"})
	if r := command(hello, "run", "--retries", "0"); r.status != exitFailed || r.stdout != "" || strings.Contains(r.stderr, "\x1b") {
		t.Errorf("provider failure: got %+v", r)
	}
	sim.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 6})
	r = command(strings.Replace(hello, "{", `{"stream":true,`, 1), "run")
	if r.status != exitFailed || !r.lastLine().Get("error").Get("kind").Is("cut_stream") {
		t.Errorf("cut stream: got %+v", r)
	}
}

func TestEmbedAndModels(t *testing.T) {
	isolate(t)
	vectors := succeed(t, "\uFEFFone\r\ntwo\r\n", "embed", "--simulate", "--dimensions", "3").json().Get("embeddings")
	if direct := succeed(t, "", "embed", "one", "two", "--simulate", "--dimensions", "3").json().Get("embeddings"); string(direct) != string(vectors) {
		t.Errorf("lines gave %s, arguments %s", vectors, direct)
	}
	check.Contains(t, succeed(t, "", "models", "4o").stdout, "2027-01-14 → gpt-6-luna")
	check.Contains(t, succeed(t, "", "models", "whisper", "--json").stdout, `"per_minute": 0.006`)
}
