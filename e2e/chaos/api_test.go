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

// call sends a request to either server, at a path under /api/v1/runs, and returns the body of a success.
func (c *cluster) call(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	server := c.servers[rand.N(len(c.servers))]
	req, err := http.NewRequestWithContext(ctx, method, server.URL+"/api/v1/runs"+path, strings.NewReader(body))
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
	if err != nil {
		return nil, err
	}
	if res.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, res.Status, text)
	}
	return text, nil
}

// callInto is like call, but decodes the reply.
func (c *cluster) callInto(ctx context.Context, method, path, body string, reply any) error {
	text, err := c.call(ctx, method, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

// start returns the id of a new run. It repeats its request through an outage, which the idempotency key makes safe.
func (c *cluster) start(number int) string {
	body := fmt.Sprintf(`{"prompt":"Pay invoice %d.","idempotency_key":"%d"}`, number, number)
	var run agent.Run
	c.await("a run to start", func() bool {
		err := c.callInto(c.t.Context(), http.MethodPost, "", body, &run)
		return err == nil
	})
	return run.ID
}

// waiting returns the tool calls that wait for a reason, or none during an outage.
func (c *cluster) waiting(ctx context.Context, reason agent.WaitReason) []agent.Waiting {
	var page struct{ Runs []agent.Run }
	if err := c.callInto(ctx, http.MethodGet, "?status=waiting&limit=500", "", &page); err != nil {
		return nil
	}
	var calls []agent.Waiting
	for _, run := range page.Runs {
		for _, call := range run.Waiting {
			if call.WaitsFor == reason {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// approveAll acts as the person who approves every payment, until ctx ends.
func (c *cluster) approveAll(ctx context.Context) {
	for {
		for _, call := range c.waiting(ctx, agent.WaitApproval) {
			body := fmt.Sprintf(`{"call":%q}`, call.Call)
			_, _ = c.call(ctx, http.MethodPost, "/"+call.Run+"/approve", body) // a failure leaves it for the next round
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
}

// settle acts as the person who looks in the ledger to decide a payment whose outcome is unknown.
func (c *cluster) settle(call agent.Waiting) error {
	verdict := `"retry":true`
	if c.payments()[call.Run] > 0 {
		verdict = `"result":"done"`
	}
	body := fmt.Sprintf(`{"call":%q,%s}`, call.Call, verdict)
	_, err := c.call(c.t.Context(), http.MethodPost, "/"+call.Run+"/settle", body)
	return err
}

// events returns the durable events of a run that has ended.
func (c *cluster) events(id string) []agent.Event {
	text, err := c.call(c.t.Context(), http.MethodGet, "/"+id+"/events", "")
	check.NoError(c.t, err)
	var events []agent.Event
	for line := range bytes.Lines(text) {
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event agent.Event
		check.NoError(c.t, event.UnmarshalJSON(data))
		events = append(events, event)
	}
	return events
}
