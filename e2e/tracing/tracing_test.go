package tracing

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

const (
	private = "hunter2"
	team    = "name: desk\nagents: {clerk: {model: gpt-6-luna, tools: [look]}}\ntools: {look: {description: Looks, command: [cat]}}\n"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// traceRun carries out one run, stops the server, and returns its log and what it sent to a collector that answers with status.
func traceRun(t *testing.T, status int, opts harness.Options) (exported, log string) {
	var mu sync.Mutex
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		mu.Lock()
		defer mu.Unlock()
		exported += string(body) // protobuf keeps strings as they are
		w.WriteHeader(status)
	}))
	defer collector.Close()
	opts.Dir, opts.Args, opts.Env = t.TempDir(), append(opts.Args, "--team", "team.yaml"), append(opts.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	check.NoError(t, os.WriteFile(filepath.Join(opts.Dir, "team.yaml"), []byte(team), 0o600))
	server, err := harness.Serve(opts)
	check.NoError(t, err)
	defer server.Kill()

	started, err := http.Post(server.URL+"/api/v1/runs", "application/json", strings.NewReader(`{"prompt":"`+private+`"}`))
	check.NoError(t, err)
	defer started.Body.Close()
	var run struct{ ID string }
	check.NoError(t, json.NewDecoder(started.Body).Decode(&run))
	events, err := http.Get(server.URL + "/api/v1/runs/" + run.ID + "/events")
	check.NoError(t, err)
	defer events.Body.Close()
	if text, err := io.ReadAll(events.Body); err != nil || !strings.Contains(string(text), `"completed"`) {
		t.Fatalf("the run's events are %s, %v", text, err)
	}
	check.NoError(t, server.Stop())
	mu.Lock()
	defer mu.Unlock()
	return exported, server.Log()
}

func TestSpansAreSentBeforeExitWithNoContent(t *testing.T) {
	exported, log := traceRun(t, http.StatusOK, harness.Options{Args: []string{"--log-level", "debug"}})
	for _, want := range []string{"invoke_agent desk", "chat gpt-6-luna", "execute_tool look", "service.name"} {
		if !strings.Contains(exported, want) {
			t.Errorf("%q was not exported", want)
		}
	}
	for _, unwanted := range []string{private, "unknown_service"} {
		if strings.Contains(exported+log, unwanted) {
			t.Errorf("%q was exported or logged", unwanted)
		}
	}
}

func TestOperatorChoosesContentAndServiceName(t *testing.T) {
	exported, _ := traceRun(t, http.StatusOK, harness.Options{Args: []string{"--trace-content"}, Env: []string{"OTEL_SERVICE_NAME=billing"}})
	if !strings.Contains(exported, private) || !strings.Contains(exported, "billing") {
		t.Errorf("the export is %q", exported)
	}
}

func TestRefusingCollectorIsOnlyAWarning(t *testing.T) {
	_, log := traceRun(t, http.StatusForbidden, harness.Options{})
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
	if !strings.Contains(log, `"level":"WARN"`) {
		t.Errorf("the log has no warning: %s", log)
	}
}
