package harness

import (
	"net/http"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	defer RemoveBinary()
	m.Run()
}

func TestServerStartsAndDrains(t *testing.T) {
	server, err := Serve(Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Kill()
	res, err := http.Get(server.URL + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	if res.Body.Close(); res.StatusCode != http.StatusOK {
		t.Errorf("/readyz answered %s", res.Status)
	}
	if err := server.Stop(); err != nil || !strings.Contains(server.Log(), "draining") {
		t.Errorf("stopping gave %v, and the log is %s", err, server.Log())
	}
}

func TestFailedStartShowsTheCause(t *testing.T) {
	for flag, want := range map[string]string{"--team=missing.yaml": "missing.yaml", "--workers=-1": "--workers", "--lease=5ms": "--lease", "--grace=0s": "--grace"} {
		server, err := Serve(Options{Dir: t.TempDir(), Args: []string{flag}})
		if err == nil {
			server.Kill()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v", flag, err)
		}
	}
}
