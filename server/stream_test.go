package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestEventsArriveAtOnceAndLeavingCancels(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Heartbeat = time.Hour })
	r.sim.Inject(stall)
	a := r.post(requests, ask("smart", "Tell me a long story", streamed)).want(200)
	check.Equal(t, "Cache-Control", a.header.Get("Cache-Control"), "no-cache")
	check.Equal(t, "X-Accel-Buffering", a.header.Get("X-Accel-Buffering"), "no")
	a.until(agx.TextDelta) // the provider never finishes, so this was flushed
	a.hangUp()

	call := r.abandonedCall()
	if usage := call.Get("usage"); usage.Get("input_tokens").Count() == 0 {
		t.Errorf("no input tokens were kept: %s", usage)
	}
	check.Contains(t, call.Get("response"), `"type":"text"`)
}

// abandonedCall waits for the record of a call that its client left.
func (r *rig) abandonedCall() jsonx.Value {
	var id string
	eventually(r.t, "the call is stored", func() bool {
		id = r.get("/api/v1/conversations").Get("conversations").First().Get("id").Text()
		return id != ""
	})
	call := r.get("/api/v1/conversations/" + id).Get("calls").First()
	check.Equal(r.t, "the call's error", call.Get("error").Get("kind").Text(), "cancelled")
	check.Equal(r.t, "calls in progress", r.calling.Load(), 0)
	return call
}

func TestLeavingBeforeAnyReplyCancels(t *testing.T) {
	form := "--b\r\nContent-Disposition: form-data; name=request\r\n\r\n%s\r\n--b--\r\n"
	for name, c := range map[string]struct{ contentType, body string }{
		"whole":     {"application/json", ask("smart", "Hi")},
		"streamed":  {"application/json", ask("smart", "Hi", streamed)},
		"multipart": {"multipart/form-data; boundary=b", fmt.Sprintf(form, ask("smart", "Hi"))},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
			ctx, leave := context.WithCancel(t.Context())
			go func() {
				res, err := r.with("Content-Type", c.contentType).send(ctx, http.MethodPost, requests, strings.NewReader(c.body))
				if err == nil {
					res.Body.Close()
				}
			}()
			eventually(t, "the provider is called", func() bool { return r.calling.Load() == 1 })
			leave()
			r.abandonedCall()
		})
	}
}

func TestSilentStreamHasHeartbeats(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Heartbeat = time.Millisecond })
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
	a := r.post(requests, ask("smart", "Hi", streamed)).want(200)
	for range 3 {
		e, ok := a.next()
		check.Equal(t, "the stream is open", ok, true)
		check.Equal(t, "a heartbeat's data", string(e.Value), "")
	}
}

func TestStreamSurvivesMiddlewareThatCannotFlush(t *testing.T) {
	r := newRig(t)
	c := r.through(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.server.ServeHTTP(struct{ http.ResponseWriter }{w}, req)
	}))
	check.Equal(t, "last event", c.post(requests, ask("smart", "Hi", streamed)).last().name(), agx.StreamCompleted)
	check.Equal(t, "warnings", strings.Count(r.log.String(), "held back"), 1)
}
