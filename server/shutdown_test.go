package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
)

// withShutdown returns a caller, and a function that cuts its requests as a program does when its grace is over.
func (r *rig) withShutdown() (caller, func()) {
	graceOver, endGrace := context.WithCancel(context.Background())
	c := r.through(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		ctx, cancel := context.WithCancel(req.Context())
		defer cancel()
		context.AfterFunc(graceOver, cancel)
		r.server.ServeHTTP(w, req.WithContext(ctx))
	}))
	return c, func() {
		r.server.Drain()
		endGrace()
	}
}

func TestRequestCutByShutdownMayBeSentAgain(t *testing.T) {
	holding, arrived, _ := holdingCalls()
	r := newRig(t, holding)
	c, shutDown := r.withShutdown()

	upload, sending := io.Pipe()
	defer sending.Close()
	replies := []func() (int, string){c.postLater(t.Context(), upload)}
	_, err := io.WriteString(sending, "{")
	check.NoError(t, err)
	for _, stream := range []string{whole, streamed} {
		for _, sender := range []caller{c, c.keyed(stream)} {
			replies = append(replies, sender.postLater(t.Context(), strings.NewReader(ask("smart", "Hi", stream))))
			<-arrived
		}
	}
	eventually(t, "all are in flight", func() bool { return r.server.front().Slots.InUse() == 5 })

	shutDown()
	for _, reply := range replies {
		status, body := reply()
		check.Equal(t, "status", status, 503)
		check.Contains(t, body, `"retryable":true`, httpapi.CodeShuttingDown)
	}
	check.Equal(t, "keys that are used up", r.countRows("agx_idempotency"), 0)
}

func TestStreamCutByShutdownSaysSo(t *testing.T) {
	r := newRig(t)
	c, shutDown := r.withShutdown()
	r.sim.Inject(stall)
	events := c.post(requests, ask("smart", "Hi", streamed)).want(200)
	events.until(agx.TextDelta)
	shutDown()
	check.Contains(t, events.last().Get("error"), `"retryable":true`, httpapi.CodeShuttingDown)
}
