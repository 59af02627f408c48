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

// shapeOf returns what a response must have in common with the spec's: its keys, and the type of its first part.
func shapeOf(res jsonx.Value) []string {
	message := res.Get("messages").First()
	part := message.Get("content").First()
	if part.Get("origin").Get("data").Get("thoughtSignature") != nil { // Gemini signs even plain text
		part = part.Without("origin")
	}
	return []string{keysOf(message), keysOf(part), part.Get("type").Text(), keysOf(res.Get("usage"))}
}

func TestSpecRequestsGiveTheSpecsShapes(t *testing.T) {
	isolate(t)
	responseTo := map[string]string{"text": "text", "vision": "vision", "json": "json", "tools": "tool-call", "stream": "text"}
	targets := []string{
		"--provider=openai", "--provider=claude", "--provider=openai-chat",
		"--model=" + testkit.OnGoogle, "--model=" + testkit.OnVertex,
	}
	for request, response := range responseTo {
		want := jsonx.Value(testkit.ReadShared(t, "spec/response-"+response+".json"))
		for _, target := range targets {
			r := succeed(t, "", "run", testkit.Shared(t, "spec/request-"+request+".json"), "--simulate", target)
			got := r.json()
			if request == "stream" {
				got = r.lastLine().Get("response")
			}
			check.Equal(t, request+" with "+target, shapeOf(got), shapeOf(want))
			check.Contains(t, got.Get("warnings"), `"simulated"`)
		}
	}

	for _, target := range []string{
		"--provider=openai", "--model=google:gemini-embedding-2", "--model=vertex:gemini-embedding-2",
		"--model=bedrock:amazon.titan-embed-text-v2:0",
	} {
		embedding := succeed(t, "", "run", testkit.Shared(t, "spec/request-embedding.json"), "--simulate", target).json()
		check.Contains(t, keysOf(embedding), "embeddings model usage")
	}
}

func TestTranscriptionNeedsRealAudio(t *testing.T) {
	isolate(t)
	request := string(testkit.ReadShared(t, "spec/request-transcription.json"))
	refused := commandExits(t, exitUsage, request, "run", "--simulate")
	check.Equal(t, "output", refused.stdout, "")
	check.Contains(t, refused.stderr, "file.buffer")

	audio := base64.StdEncoding.EncodeToString(testkit.ReadShared(t, "media/audio.mp3"))
	for _, target := range []string{
		"--provider=openai", "--model=google:gemini-3.5-transcribe", "--model=" + testkit.OnGoogle, "--model=" + testkit.OnVertex,
	} {
		message := succeed(t, strings.Replace(request, "<audio_buffer>", audio, 1), "run", "--simulate", target).json()
		check.Equal(t, "keys with "+target, keysOf(message), "role content")
	}

	subtitles := succeed(t, "", "transcribe", testkit.Shared(t, "media/audio.ogg"), "--simulate", "-m", "whisper-1", "--format", "srt")
	check.Contains(t, subtitles.stdout, " --> ")
}

func TestExampleRequestsRun(t *testing.T) {
	isolate(t)
	files, _ := filepath.Glob(filepath.Join(testkit.Root(), "examples/requests/*.json"))
	config := filepath.Join(testkit.Root(), "examples/agx.yaml")
	for _, file := range files {
		want := `"usage"`
		if filepath.Base(file) == "transcription.json" { // a transcript is only a message
			want = `"content"`
		}
		check.Contains(t, succeed(t, "", "run", file, "--simulate", "--config", config).stdout, want)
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
		check.Equal(t, "keys", keysOf(r.json()), "method url headers body warnings")
		check.Contains(t, r.stdout, `"x-api-key": "****"`, "/v1/messages")
		check.Lacks(t, r.stdout, testkit.Key, "in-the-query")
	}
}

func TestFlagsChooseTheProviderAndItsAddress(t *testing.T) {
	isolate(t)
	write(t, "agx.yaml", `{aliases: {fast: claude-haiku-5-5}, providers: {Desk: {base_url: "http://127.0.0.1:9/desk"}}}`)
	const moved = "http://127.0.0.1:9/moved"
	for _, c := range []struct{ flags, url, model string }{
		{"--provider Ollama -m ollama:llama3:8b", "http://localhost:11434/v1/chat/completions", "llama3:8b"},
		{"--provider Desk -m fast", "http://127.0.0.1:9/desk/chat/completions", "claude-haiku-5-5"},
		{"--provider Desk --base-url " + moved, moved + "/chat/completions", "gpt-6-luna"},
		{"--provider mine --base-url " + moved, moved + "/chat/completions", "gpt-6-luna"},
		{"-m fast --base-url " + moved, moved + "/v1/messages", "claude-haiku-5-5"},
	} {
		wire := succeed(t, hello, strings.Fields("run --dry-run "+c.flags)...).json()
		check.Equal(t, c.flags+": URL", wire.Get("url").Text(), c.url)
		check.Equal(t, c.flags+": model", wire.Get("body").Get("model").Text(), c.model)
	}

	unknown := commandExits(t, exitUsage, hello, "run", "--provider", "nobody")
	check.Contains(t, unknown.stderr, `--provider: "nobody" is not built in`, "--base-url")
}

func TestExitStatuses(t *testing.T) {
	isolate(t)
	noKey := commandExits(t, exitUsage, hello, "run")
	check.Contains(t, noKey.stderr, "OPENAI_API_KEY", "--simulate")
	for _, line := range []string{"run missing.json", "run --nonsense", "nonsense", "run --provider nobody", "embed x -m claude-haiku-5-5"} {
		r := commandExits(t, exitUsage, hello, strings.Fields(line)...)
		check.Equal(t, "the output of "+line, r.stdout, "")
	}

	sim := serveSimulator(t, agxtest.SimulatorOptions{})
	sim.Inject(agxtest.Fault{Status: 500, Message: "down \x1b[31m"})
	down := commandExits(t, exitFailed, hello, "run", "--retries", "0")
	check.Equal(t, "output", down.stdout, "")
	check.Lacks(t, down.stderr, "\x1b")

	sim.Inject(agxtest.Fault{Break: agxtest.BreakEOF, After: 6})
	cut := commandExits(t, exitFailed, strings.Replace(hello, "{", `{"stream":true,`, 1), "run")
	check.Equal(t, "the last event's error", cut.lastLine().Get("error").Get("kind").Text(), "cut_stream")
}

func TestEmbedTakesLinesOrArguments(t *testing.T) {
	isolate(t)
	fromLines := succeed(t, "\uFEFFone\r\ntwo\r\n", "embed", "--simulate", "--dimensions", "3").json()
	fromArguments := succeed(t, "", "embed", "one", "two", "--simulate", "--dimensions", "3").json()
	check.Equal(t, "vectors", string(fromLines.Get("embeddings")), string(fromArguments.Get("embeddings")))
}

func TestModels(t *testing.T) {
	isolate(t)
	check.Contains(t, succeed(t, "", "models", "4o").stdout, "2027-01-14 → gpt-6-luna")
	check.Contains(t, succeed(t, "", "models", "4o").stderr, "agx eval --from-store")
	check.Equal(t, "the note on models that cannot be evaluated", succeed(t, "", "models", "whisper").stderr, "")
	check.Contains(t, succeed(t, "", "models", "whisper", "--json").stdout, `"per_minute": 0.006`)
}
