package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// serving is agx serve on a free loopback port.
type serving struct {
	url    string
	stop   func()
	logged chan jsonx.Value
	exit   chan int
}

func startServing(t *testing.T, args ...string) *serving {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	s := &serving{stop: stop, logged: make(chan jsonx.Value, 1000), exit: make(chan int, 1)}

	log, stderr := io.Pipe()
	go func() {
		a := &app{stdout: io.Discard, stderr: stderr}
		s.exit <- a.execute(ctx, append([]string{"serve", "--addr", "127.0.0.1:0"}, args...))
		stderr.Close()
	}()
	go func() {
		defer close(s.logged)
		lines := bufio.NewScanner(log)
		for lines.Scan() {
			s.logged <- jsonx.Value(lines.Text())
		}
	}()
	t.Cleanup(func() {
		stop()
		check.Equal(t, "the exit status of agx serve", <-s.exit, exitOK)
	})

	s.url = s.awaitLog(t, "listening").Get("url").Text()
	return s
}

func (s *serving) awaitLog(t *testing.T, message string) jsonx.Value {
	t.Helper()
	for line := range s.logged {
		if line.Get("msg").Is(message) {
			return line
		}
		t.Logf("%s", line)
	}
	t.Fatalf("the server never logged %q", message)
	return nil
}

// post returns a function that reads the reply's body, once its headers have come.
func (s *serving) post(t *testing.T, path, body string) (read func() string) {
	t.Helper()
	res, err := http.Post(s.url+path, "application/json", strings.NewReader(body))
	check.NoError(t, err)
	t.Cleanup(func() { res.Body.Close() })
	return func() string {
		text, err := io.ReadAll(res.Body)
		check.NoError(t, err)
		return string(text)
	}
}

const streamedGreeting = `{"model":"claude-sonnet-5-5","stream":true,"messages":[{"role":"user","content":"Hi"}]}`

func TestServeLetsRequestsFinishWhenItDrains(t *testing.T) {
	isolate(t)
	var s *serving
	started := make(chan struct{})
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer {
		<-started
		s.stop()
		s.awaitLog(t, "draining")
		return nil
	}})
	s = startServing(t)
	close(started)
	check.Contains(t, s.post(t, "/api/v1/requests", streamedGreeting)(), "stream.completed")
}

func TestServeCancelsAndStoresWhatOutlastsTheGrace(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{}).Inject(agxtest.Fault{Break: agxtest.BreakStall, After: 4})
	s := startServing(t, "--grace", "1ms")
	read := s.post(t, "/api/v1/requests", streamedGreeting)
	s.stop()
	check.Contains(t, read(), "stream.error", `"kind":"overloaded"`, `"retryable":true`)
	if total := succeed(t, "", "usage", "--json").json().Get("total"); total.Get("input_tokens").Count() == 0 {
		t.Errorf("no usage was stored: %s", total)
	}
}

func TestServeWorksOnRunsWithinItsLimits(t *testing.T) {
	isolate(t)
	team := write(t, "team.yaml", "agents:\n  helper:\n    model: gpt-6-luna\n")
	s := startServing(t, "--simulate", "--team", team, "--max-body", "200", "--header-timeout", "300ms")

	id := jsonx.Value(s.post(t, "/api/v1/runs", `{"prompt":"Hi"}`)()).Get("id").Text()
	res, err := http.Get(s.url + "/api/v1/runs/" + id + "/events")
	check.NoError(t, err)
	defer res.Body.Close()
	events, err := io.ReadAll(res.Body)
	check.NoError(t, err)
	check.Contains(t, string(events), `"status":"completed"`, "run.ended")
	check.Contains(t, s.post(t, "/api/v1/requests", strings.Repeat(" ", 201))(), "too_large")

	silent, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	check.NoError(t, err)
	defer silent.Close()
	check.NoError(t, silent.SetDeadline(time.Now().Add(30*time.Second)))
	if _, err := io.ReadAll(silent); err != nil {
		t.Errorf("a client that sent no headers was not dropped: %v", err)
	}
}

func TestServeRefusesToStart(t *testing.T) {
	isolate(t)
	succeed(t, "", "keys", "revoke", succeed(t, "", "keys", "create", "--json").json().Get("id").Text())
	synctest.Test(t, func(t *testing.T) { succeed(t, "", "keys", "create", "--expires", "1d") }) // in the year 2000
	for flag, want := range map[string]string{
		// No machine has this address, so even a broken check could not listen there.
		"--addr=192.0.2.1:0":     "needs an API key",
		"--addr=8420":            "--addr",
		"--tls-cert=missing.pem": "--tls-cert",
		"--header-timeout=0":     "--header-timeout",
		"--allow-origin=*":       "would match no page",
		"--max-body=-1":          "negative",
	} {
		r := exits(t, exitUsage, "serve", "--addr=127.0.0.1:0", flag)
		check.Contains(t, r.stderr, want)
		check.Lacks(t, r.stderr, "listening")
	}
}

func TestServeIndexesTheFailedCallsOfAnOlderStore(t *testing.T) {
	folder := isolate(t)
	t.Setenv("OPENAI_API_KEY", testkit.Key)
	exits(t, exitFailed, "ask", "--retries", "0", "Nobody listens")
	pool := storage.Of(stores.Open(t, filepath.Join(folder, "agx.db"))).Pool()
	_, err := pool.Exec("DELETE FROM agx_passages; UPDATE agx_calls SET searchable = 0") // as the first release leaves it
	check.NoError(t, err)

	startServing(t, "--log-level", "debug").awaitLog(t, "the search index is up to date")
	var passages int
	check.NoError(t, pool.QueryRow("SELECT count(*) FROM agx_passages").Scan(&passages))
	check.Equal(t, "passages", passages, 1)
}

func TestServeSaysWhenABaseURLLacksV1(t *testing.T) {
	isolate(t)
	s := startServing(t, "--simulate")
	for _, route := range routesLackingV1 {
		method, path, _ := strings.Cut(route, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, s.url+"/"+path, nil)
		check.NoError(t, err)
		res, err := http.DefaultClient.Do(req)
		check.NoError(t, err)
		body, err := io.ReadAll(res.Body)
		check.NoError(t, err)
		check.NoError(t, res.Body.Close())

		check.Equal(t, route, res.StatusCode, http.StatusNotFound)
		check.Contains(t, jsonx.Value(body).Get("error").Get("message").Text(), "add /v1 to the base URL")
		check.Equal(t, "Anthropic's shape", jsonx.Value(body).Get("type").Is("error"), path == "messages")
	}
}
