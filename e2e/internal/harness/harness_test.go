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
	if _, err := Work(Options{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "needs --team") {
		t.Errorf("the error is %v", err)
	}
}
