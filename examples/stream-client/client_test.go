package streamclient_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/worker"
)

// cutter drops the connection half-way through a stream's second durable event.
type cutter struct {
	http.ResponseWriter
	durable int
}

func (c *cutter) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *cutter) Write(p []byte) (int, error) {
	if bytes.HasPrefix(p, []byte("id: ")) {
		c.durable++
		if c.durable == 2 {
			_, _ = c.ResponseWriter.Write(p[:len(p)/2])
			_ = http.NewResponseController(c.ResponseWriter).Flush()
			panic(http.ErrAbortHandler)
		}
	}
	return c.ResponseWriter.Write(p)
}

// serve starts a server and a worker, with a team named solo, and returns the server's address and a key for it.
func serve(t *testing.T, client *agx.Client) (url, key string) {
	t.Helper()
	st := stores.Open(t, stores.Address(t, "sqlite"))
	solo := &agent.Team{Name: "solo", Agents: []*agent.Agent{{Model: "m"}}}
	runner, err := agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{solo}})
	check.NoError(t, err)

	w, err := worker.New(t.Context(), runner, worker.Options{})
	check.NoError(t, err)
	worked := make(chan error)
	go func() { worked <- w.Run(t.Context()) }()
	t.Cleanup(func() { check.NoError(t, <-worked) })

	api, err := server.New(server.Options{Client: client, Store: st, Runner: runner, Logger: slog.New(slog.DiscardHandler)})
	check.NoError(t, err)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.ServeHTTP(&cutter{ResponseWriter: w}, r)
	}))
	t.Cleanup(web.Close)

	_, secret, err := st.CreateKey(t.Context(), store.Key{Owner: "acme"})
	check.NoError(t, err)
	return web.URL, secret
}

func TestClient(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	const awkward = "Zażółć \u2028 it 🧾" // characters of several bytes, and one that JavaScript takes for a line end
	url, key := serve(t, agxtest.Script(agxtest.Reply{Text: awkward}, agxtest.Reply{Text: "Done."}).Client())

	for _, c := range []struct {
		key, command, target, wantStart string
	}{
		{key, "ask", "m", awkward + "\n"},
		{key, "run", "solo", "1 run.started\n2 user.message\n3 run.resumed\n4 model.replied\n5 run.ended\nDone.\n"},
		{"", "ask", "m", "401 "},
	} {
		node := exec.CommandContext(t.Context(), "node", "client.mjs", c.command, c.target, "Hi")
		node.Env = append(os.Environ(), "AGX_URL="+url, "AGX_KEY="+c.key)
		out, err := node.CombinedOutput()

		if !bytes.HasPrefix(out, []byte(c.wantStart)) {
			t.Errorf("%s printed %q, which should begin %q", c.command, out, c.wantStart)
		}
		if shouldFail := c.key == ""; (err != nil) != shouldFail {
			t.Errorf("%s with the key %q ended with %v", c.command, c.key, err)
		}
	}
}
