package viewer

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

// site is a server with a store of its own.
type site struct {
	*harness.Process
	t       testing.TB
	dir     string
	options harness.Options
	// address is where the server listens, for proxies. It is nil while the server is stopped.
	address atomic.Pointer[url.URL]
}

// example returns the path of a file of the expenses team.
func example(name string) string { return filepath.Join(harness.Root(), "examples", "expenses", name) }

// serve starts a server with some team files, and ends it with the test. With no provider's URL, it simulates them.
func serve(t testing.TB, provider string, teams ...string) *site {
	t.Helper()
	needChromium(t)
	s := &site{t: t, dir: t.TempDir()}
	s.options = harness.Options{Dir: s.dir, Provider: provider, Env: append(goCaches(t), "LEDGER_FILE="+s.ledgerFile())}
	for _, team := range teams {
		s.options.Args = append(s.options.Args, "--team", team)
	}
	s.start()
	return s
}

// start starts the server on a free port. Its last one may be another's by now, so a tab needs throughRestarts.
func (s *site) start() {
	s.t.Helper()
	process, err := harness.Serve(s.options)
	check.NoError(s.t, err)
	s.t.Cleanup(process.Kill)
	s.Process = process
	address, err := url.Parse(process.URL)
	check.NoError(s.t, err)
	s.address.Store(address)
}

// stop kills the server.
func (s *site) stop() {
	s.address.Store(nil)
	s.Kill()
}

// goCaches returns the variables that name the user's caches. The example's tool is "go run", which would otherwise
// start with empty ones in the server's new home.
func goCaches(t testing.TB) []string {
	t.Helper()
	output, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	check.NoError(t, err)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return []string{"GOCACHE=" + build, "GOMODCACHE=" + modules}
}

// ledgerFile is where the example's tool files an expense.
func (s *site) ledgerFile() string { return filepath.Join(s.dir, "ledger.jsonl") }

func (s *site) expectLedger(want string) {
	s.t.Helper()
	got, _ := os.ReadFile(s.ledgerFile()) // there is none until something is filed
	check.Equal(s.t, "the ledger", strings.TrimSpace(string(got)), want)
}

// agx runs a command on the server's store, and returns what it printed.
func (s *site) agx(stdin io.Reader, args ...string) string {
	s.t.Helper()
	binary, err := harness.Binary()
	check.NoError(s.t, err)
	var complaints bytes.Buffer
	cmd := exec.Command(binary, args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, "AGX_STORE=" + filepath.Join(s.dir, "agx.db")}
	cmd.Stdin = stdin
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("agx %s: %v\n%s", args[0], err, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// store imports conversations, as records_test.go builds them.
func (s *site) store(conversations ...object) {
	s.t.Helper()
	var lines bytes.Buffer
	for _, c := range conversations {
		check.NoError(s.t, json.NewEncoder(&lines).Encode(c))
	}
	s.agx(&lines, "import", "-")
}

// post calls the API as another user of the server would, and returns the id in its answer.
func (s *site) post(route string, body object) string {
	s.t.Helper()
	data, err := json.Marshal(body)
	check.NoError(s.t, err)
	res, err := http.Post(s.URL+"/api/v1/"+route, "application/json", bytes.NewReader(data))
	check.NoError(s.t, err)
	defer res.Body.Close()
	var answer struct {
		ID    string
		Error *struct{ Message string }
	}
	check.NoError(s.t, json.NewDecoder(res.Body).Decode(&answer))
	if res.StatusCode >= http.StatusBadRequest {
		s.t.Fatalf("%s answered %s: %v", route, res.Status, answer.Error)
	}
	return answer.ID
}

// count returns the length of the list of runs or of conversations.
func (s *site) count(list string) int {
	s.t.Helper()
	var page struct{ Runs, Conversations []json.RawMessage }
	check.NoError(s.t, s.API(harness.Key{}).Get(s.t.Context(), "/"+list+"?limit=500").Decode(&page))
	return len(page.Runs) + len(page.Conversations)
}

// startWaiting starts a run, and returns its id once it waits.
func (s *site) startWaiting(prompt string) string {
	s.t.Helper()
	id := s.post("runs", object{"prompt": prompt})
	harness.Await(s.t, "the run waits", func() bool {
		run, err := s.API(harness.Key{}).Run(s.t.Context(), id)
		return err == nil && run.Status == agent.StatusWaiting
	})
	return id
}

// writeFile returns the path of a new temporary file.
func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
