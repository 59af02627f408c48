package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func latest(t *testing.T) string {
	t.Helper()
	return succeed(t, "", "log", "--json").json().Get("conversations").First().Get("id").Text()
}

func TestAskContinuesOnAnotherProvider(t *testing.T) {
	isolate(t)
	sim := serveSimulator(t, agxtest.SimulatorOptions{Record: true})
	check.Contains(t, succeed(t, "\uFEFFpiped words\r\n", "ask", "--system", "Be brief.", "about zebras", "-m", "claude-haiku-5-5").stdout, "piped words")
	succeed(t, "", "ask", "--continue", "same model")
	succeed(t, "", "ask", "-c", "-m", "gpt-6-luna", "other model", "--file", write(t, "note.txt", "a note"))
	requests := sim.Requests()
	if requests[1].Path != "/v1/messages" || requests[2].Path != "/v1/responses" {
		t.Errorf("got %s and %s", requests[1].Path, requests[2].Path)
	}
	check.Contains(t, string(requests[2].Body), "Be brief.", `piped words\n\nabout zebras`, "same model", "a note")

	id := latest(t)
	check.Contains(t, succeed(t, "", "show", id).stdout, "7 assistant", "claude-haiku-5-5, completed")
	check.Contains(t, succeed(t, "", "log", "ZEBRAS").stdout, id)
	succeed(t, "", "ask", "--conversation", id, "--fork-at", "3", "another way")
	check.Contains(t, succeed(t, "", "show", latest(t)).stdout, "forked from "+id, "another way")
	succeed(t, "", "delete", id)
	if r := command("", "show", id); r.status != exitUsage {
		t.Errorf("got %+v", r)
	}
}

func TestAskSchemaAndImage(t *testing.T) {
	isolate(t)
	schema := write(t, "s.json", "\uFEFF"+`{"type":"array","items":{"type":"integer"}}`)
	if r := succeed(t, "", "ask", "--simulate", "--schema", schema, "count"); r.json().Kind() != '[' || !r.json().Valid() {
		t.Errorf("got %q", r.stdout)
	}
	write(t, "image-1.png", "mine")
	saved, err := os.ReadFile(strings.TrimSpace(succeed(t, "", "ask", "--simulate", "--image", "a kite").stdout))
	if mine, _ := os.ReadFile("image-1.png"); err != nil || !bytes.HasPrefix(saved, []byte("\x89PNG")) || string(mine) != "mine" {
		t.Errorf("got %.20q, %q, %v", saved, mine, err)
	}
}

func TestChatKeepsItsHistory(t *testing.T) {
	script := agxtest.Script(agxtest.Reply{Text: "one"}, agxtest.Reply{Err: agx.KindServer}, agxtest.Reply{Text: "two"})
	var out bytes.Buffer
	a := &app{stdin: strings.NewReader("first\nlost\nsecond\n"), stdout: &out, stderr: &bytes.Buffer{}}
	check.NoError(t, a.chat(context.Background(), script.Client(), &agx.Request{Stream: true}))
	if sent := script.Requests()[2].Messages; out.String() != "one\ntwo\n" || len(sent) != 3 || sent[2].Text() != "second" {
		t.Errorf("printed %q after %+v", out.String(), sent)
	}
}

func TestReplyIsPrintedWhenTheStoreFails(t *testing.T) {
	isolate(t)
	for _, address := range []string{write(t, "not-a-store", strings.Repeat("text ", 100)), "not-a-store/agx.db", "postgres://me:secret-word@127.0.0.1:9/db"} {
		t.Setenv("AGX_STORE", address)
		r := succeed(t, hello, "run", "--simulate")
		if check.Contains(t, r.stderr, "not_stored"); r.json().Get("messages") == nil || strings.Contains(r.stdout+r.stderr, "secret-word") {
			t.Errorf("%s: got %+v", address, r)
		}
	}
}

func TestModelTextIsInert(t *testing.T) {
	isolate(t)
	const hostile = "\x1b]0;title\a\u009b31m\u202e"
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: hostile} }})
	outputs := []result{succeed(t, "", "ask", "-m", "=cmd|"+hostile, hostile), succeed(t, hello, "run", "--no-store")}
	for _, args := range [][]string{{"log"}, {"show", latest(t)}, {"show", latest(t), "--json"}, {"usage", "--by", "model"}, {"usage", "--by", "model", "--csv"}} {
		outputs = append(outputs, succeed(t, "", args...))
	}
	for _, r := range outputs {
		if strings.ContainsFunc(r.stdout+r.stderr, steers) {
			t.Errorf("got %q", r.stdout+r.stderr)
		}
	}
	check.Contains(t, outputs[len(outputs)-1].stdout, "\n'=cmd|")
}

func TestExportImportAndUsage(t *testing.T) {
	folder := isolate(t)
	files, _ := filepath.Glob(testkit.Shared(t, "spec/response-*.json"))
	succeed(t, "", append([]string{"import"}, files...)...)
	succeed(t, hello, "run", "--simulate")
	succeed(t, hello, "run", "--simulate", "--no-store")
	exported := succeed(t, "", "export").stdout
	if lines := strings.Count(exported, "\n"); lines != len(files)+1 {
		t.Errorf("got %d lines", lines)
	}
	total := succeed(t, "", "usage", "--json").json().Get("total")
	if total.Get("unpriced").Count() != 5 || total.Get("simulated").Count() != 1 || string(total.Get("usd")) != "0" {
		t.Errorf("got %s", total)
	}
	t.Setenv("AGX_STORE", filepath.Join(folder, "other.db"))
	r := command(exported+"{\"version\":1,\n", "import", "-")
	if check.Contains(t, r.stderr, "7 added", "line 8"); r.status != exitUsage || succeed(t, "", "export").stdout != exported {
		t.Errorf("got %+v", r)
	}
	check.Contains(t, succeed(t, "", "completion", "bash").stdout, "__start_agx")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestLostOutputIsAFailure(t *testing.T) {
	isolate(t)
	succeed(t, "", "ask", "--simulate", "hello")
	team := write(t, "team.yaml", "agents: {a: {}}")
	for _, args := range [][]string{{"ask", "--simulate", "hello"}, {"show", latest(t)}, {"log"}, {"export"}, {"agent", "run", team, "hello", "--simulate"}} {
		if status := (&app{stdin: strings.NewReader(""), stdout: fullDisk{}, stderr: &bytes.Buffer{}}).execute(t.Context(), args); status != exitFailed {
			t.Errorf("%v: exit %d", args, status)
		}
	}
}
