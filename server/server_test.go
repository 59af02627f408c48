package server

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestMountedUnderAPrefix(t *testing.T) {
	r := newRig(t)
	for _, prefix := range []string{"/llm", "/llm/"} {
		mux := http.NewServeMux()
		mux.Handle("/llm/", http.StripPrefix(prefix, r.server))
		c := r.through(mux)
		c.url += "/llm"

		done := c.post(requests, ask(claudeModel, "Hi", streamed)).last()
		c.get("/api/v1/conversations/" + done.Get("response").Get("conversation").Text()).want(200)
		c.get("/").want(200)
	}
	r.get("/api//v1/me").wantError(404, agx.KindNotFound) // a redirect would lose the prefix
}

func TestBadOptions(t *testing.T) {
	good := newRig(t).server.opts
	for name, spoil := range map[string]func(*Options){
		"no client":  func(o *Options) { o.Client = nil },
		"negative":   func(o *Options) { o.Heartbeat = -1 },
		"any origin": func(o *Options) { o.Origins = []string{"*"} },
		"no scheme":  func(o *Options) { o.Origins = []string{"app.example"} },
	} {
		opts := good
		spoil(&opts)
		if _, err := New(opts); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}

	_, err := New(Options{Client: good.Client, Store: good.Store})
	check.NoError(t, err)
}
