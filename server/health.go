package server

import (
	"context"
	"net/http"
	"time"

	"github.com/agx-framework/agx/internal/httpapi"
)

// probeTimeout is how long the store has to show that it works.
const probeTimeout = 10 * time.Second

var healthy = map[string]string{"status": "ok"}

// reportHealth says that the process answers. It asks nothing of the store, since a restart would not mend that.
func (s *Server) reportHealth(x *httpapi.Exchange) error {
	return httpapi.ReplyJSON(x, http.StatusOK, healthy)
}

// reportReadiness says whether the server should be sent requests.
func (s *Server) reportReadiness(x *httpapi.Exchange) error {
	if x.Front.IsDraining() {
		return httpapi.ShuttingDown()
	}
	// Anyone may ask, so a flood of probes must not take the store's connections.
	_, err, _ := s.readiness.Do("", func() (any, error) { return nil, s.checkStore() })
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, healthy)
}

func (s *Server) checkStore() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	if err := s.opts.Store.Ping(ctx); err != nil {
		return err
	}
	return s.front().DB.CheckWritable(ctx)
}
