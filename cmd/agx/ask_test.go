package main

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestAskContinuesOnAnotherProvider(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	check.Contains(t, succeed(t, "\uFEFFpiped words\r\n", "ask", "--system", "Be brief.", "about zebras", "-m", "claude-haiku-5-5").stdout, "piped words")
	succeed(t, "", "ask", "--continue", "same model")
	succeed(t, "", "ask", "-c", "-m", "gpt-6-luna", "other model", "--file", write(t, "note.txt", "a note"))
	requests := sim.Requests()
	check.Equal(t, "the second path", requests[1].Path, "/v1/messages")
	check.Equal(t, "the third path", requests[2].Path, "/v1/responses")
	check.Contains(t, string(requests[2].Body), "Be brief.", `piped words\n\nabout zebras`, "same model", "a note")

	id := latest(t)
	check.Contains(t, succeed(t, "", "show", id).stdout, "7 assistant", "claude-haiku-5-5, completed")
	check.Contains(t, succeed(t, "", "log", "ZEBRAS").stdout, id)
	succeed(t, "", "ask", "--conversation", id, "--fork-at", "3", "another way")
	check.Contains(t, succeed(t, "", "show", latest(t)).stdout, "forked from "+id, "another way")
	succeed(t, "", "delete", id)
	exits(t, exitUsage, "show", id)
}

func TestAskSchemaAndImage(t *testing.T) {
	isolate(t)
	schema := write(t, "s.json", "\uFEFF"+`{"type":"array","items":{"type":"integer"}}`)
	if r := succeed(t, "", "ask", "--simulate", "--schema", schema, "count"); r.json().Kind() != '[' || !r.json().Valid() {
		t.Errorf("got %q", r.stdout)
	}

	write(t, "image-1.png", "mine")
	saved, err := os.ReadFile(strings.TrimSpace(succeed(t, "", "ask", "--simulate", "--image", "a kite").stdout))
	check.NoError(t, err)
	check.Equal(t, "the new file's start", string(saved[:4]), "\x89PNG")
	mine, err := os.ReadFile("image-1.png")
	check.NoError(t, err)
	check.Equal(t, "the file that was there", string(mine), "mine")
}

func TestChatKeepsItsHistory(t *testing.T) {
	script := agxtest.Script(agxtest.Reply{Text: "one"}, agxtest.Reply{Err: agx.KindServer}, agxtest.Reply{Text: "two"})
	var out bytes.Buffer
	a := &app{stdin: strings.NewReader("first\nlost\nsecond\n"), stdout: &out, stderr: &bytes.Buffer{}}
	client := script.Client()
	send := func(ctx context.Context, req *agx.Request) (*agx.Response, error) { return a.answer(ctx, client, req) }
	check.NoError(t, a.chat(t.Context(), send, &agx.Request{Stream: true}))
	check.Equal(t, "output", out.String(), "one\ntwo\n")

	var history []string
	for _, message := range script.Requests()[2].Messages {
		history = append(history, message.Text())
	}
	check.Equal(t, "the last request", history, []string{"first", "one", "second"})
}
