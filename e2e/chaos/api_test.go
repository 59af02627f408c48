//go:build unix

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

// call sends a request to either server, and returns the body of a success.
func (c *cluster) call(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.servers[rand.N(len(c.servers))].URL+"/api/v1/runs"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err == nil && res.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", method, path, res.Status, text)
	}
	return text, err
}

// start repeats its request through an outage, which the idempotency key makes safe.
func (c *cluster) start(number int) string {
	var run agent.Run
	c.await("a run to start", func() bool {
		text, err := c.call(c.t.Context(), http.MethodPost, "", fmt.Sprintf(`{"prompt":"Pay invoice %d.","idempotency_key":"%[1]d"}`, number))
		return err == nil && json.Unmarshal(text, &run) == nil
	})
	return run.ID
}

// waiting returns the calls that wait for a reason, or none during an outage.
func (c *cluster) waiting(ctx context.Context, reason agent.WaitReason) (calls []agent.Waiting) {
	var page struct{ Runs []agent.Run }
	if text, err := c.call(ctx, http.MethodGet, "?status=waiting&limit=500", ""); err != nil || json.Unmarshal(text, &page) != nil {
		return nil
	}
	for _, run := range page.Runs {
		for _, call := range run.Waiting {
			if call.WaitsFor == reason {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func (c *cluster) approveAll(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, call := range c.waiting(ctx, agent.WaitApproval) {
			_, _ = c.call(ctx, http.MethodPost, "/"+call.Run+"/approve", fmt.Sprintf(`{"call":%q}`, call.Call)) // a failure leaves it for the next round
		}
	}
}

// events returns the durable events of a run that has ended.
func (c *cluster) events(id string) (events []agent.Event) {
	text, err := c.call(c.t.Context(), http.MethodGet, "/"+id+"/events", "")
	check.NoError(c.t, err)
	for line := range bytes.Lines(text) {
		if data, found := bytes.CutPrefix(line, []byte("data: ")); found {
			var ev agent.Event
			check.NoError(c.t, ev.UnmarshalJSON(data))
			events = append(events, ev)
		}
	}
	return events
}
