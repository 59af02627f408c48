package harness

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestMain(m *testing.M) {
	defer RemoveBinary()
	m.Run()
}

func TestServerStartsAndDrains(t *testing.T) {
	server, err := Serve(Options{Dir: t.TempDir()})
	check.NoError(t, err)
	defer server.Kill()

	res, err := http.Get(server.URL + "/readyz")
	check.NoError(t, err)
	res.Body.Close()
	check.Equal(t, "status of /readyz", res.StatusCode, http.StatusOK)

	check.NoError(t, server.Stop())
	check.Contains(t, server.Log(), "draining")
}

func TestFailedStartShowsTheCause(t *testing.T) {
	for flag, cause := range map[string]string{
		"--team=missing.yaml": "missing.yaml",
		"--workers=-1":        "--workers",
		"--lease=5ms":         "--lease",
		"--grace=0s":          "--grace",
	} {
		t.Run(flag, func(t *testing.T) {
			server, err := Serve(Options{Dir: t.TempDir(), Args: []string{flag}})
			if err == nil {
				server.Kill()
				t.Fatal("the server started")
			}
			check.Contains(t, err.Error(), cause)
		})
	}
}
