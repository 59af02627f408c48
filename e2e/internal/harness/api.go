package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/agx-framework/agx/agent"
)

// API is a client of one server's routes under /api/v1.
type API struct {
	// URL is the server's.
	URL string
	// Key and IdempotencyKey are sent with each request, if they are set.
	Key, IdempotencyKey string
}

// API returns a client of a server.
func (p *Process) API(key Key) API { return API{URL: p.URL, Key: key.Secret} }

// Reply is what came of a request. If the server gave no whole answer, its Status is 0 and its Body says why.
type Reply struct {
	Status int
	Body   []byte
}

// Err returns nil if the request succeeded.
func (r Reply) Err() error {
	if r.Status >= http.StatusOK && r.Status < http.StatusMultipleChoices {
		return nil
	}
	return fmt.Errorf("status %d: %s", r.Status, r.Body)
}

// Decode reads the JSON of a success.
func (r Reply) Decode(target any) error {
	if err := r.Err(); err != nil {
		return err
	}
	return json.Unmarshal(r.Body, target)
}

// Get reads a path.
func (a API) Get(ctx context.Context, path string) Reply {
	return a.send(ctx, http.MethodGet, path, "")
}

// Post sends JSON to a path.
func (a API) Post(ctx context.Context, path, body string) Reply {
	return a.send(ctx, http.MethodPost, path, body)
}

func (a API) send(ctx context.Context, method, path, body string) Reply {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, a.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return noAnswer(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if a.Key != "" {
		req.Header.Set("Authorization", "Bearer "+a.Key)
	}
	if a.IdempotencyKey != "" {
		req.Header.Set("Idempotency-Key", a.IdempotencyKey)
	}

	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return noAnswer(err)
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		return noAnswer(err)
	}
	return Reply{Status: res.StatusCode, Body: text}
}

func noAnswer(err error) Reply { return Reply{Body: []byte(err.Error())} }

// Run returns a run as it stands.
func (a API) Run(ctx context.Context, id string) (agent.Run, error) {
	var run agent.Run
	err := a.Get(ctx, "/runs/"+id).Decode(&run)
	return run, err
}

// Runs returns the newest 500 runs with a status.
func (a API) Runs(ctx context.Context, status agent.Status) ([]agent.Run, error) {
	var page struct{ Runs []agent.Run }
	err := a.Get(ctx, "/runs?limit=500&status="+string(status)).Decode(&page)
	return page.Runs, err
}

// Events returns the durable events of a run that has ended.
func (a API) Events(ctx context.Context, id string) ([]agent.Event, error) {
	reply := a.Get(ctx, "/runs/"+id+"/events")
	if err := reply.Err(); err != nil {
		return nil, err
	}
	var events []agent.Event
	for line := range bytes.Lines(reply.Body) {
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event agent.Event
		if err := event.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}
