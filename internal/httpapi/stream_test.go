package httpapi

import (
	"sync"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestAStreamMayHaveItsOwnHeartbeat(t *testing.T) {
	const ping = "event: ping\ndata: {}\n\n"
	rt := foreignRoute(func(x *Exchange) error {
		opened := make(chan *Stream, 1)
		sent := make(chan bool)
		heartbeat := sync.OnceFunc(func() { sent <- (<-opened).Write([]byte(ping)) })
		out := x.OpenStream(StreamOptions{Heartbeat: heartbeat})
		defer out.Close()
		opened <- out
		reading := <-sent
		check.Equal(t, "the reader is there", reading, true)
		return nil
	})
	check.Equal(t, "body", post(newFront(t), rt, "").Body.String(), ping)
}
