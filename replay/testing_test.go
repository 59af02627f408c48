package replay_test

import (
	"net/http/httptest"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/replay"
)

func TestForTestRecordsOnlyWhenTold(t *testing.T) {
	dir := t.TempDir()
	server := httptest.NewServer(newSimulator())
	run := func(key string) *agx.Response {
		cfg := config.Config{
			HTTPClient: replay.ForTest(t, dir),
			Providers:  map[string]config.Provider{"claude": {BaseURL: server.URL, APIKey: key}},
		}
		client, err := cfg.Client()
		check.NoError(t, err)
		return answer(t, client, ask("claude-sonnet-5-5", "Hello"))
	}

	t.Setenv("AGX_RECORD", "1")
	want := run("key-0123456789")
	server.Close()
	t.Setenv("AGX_RECORD", "")
	checkReplayed(t, run("${NO_SUCH_KEY}"), want)
}
