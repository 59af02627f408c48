package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// Call is the record of one call to a provider, whether or not it succeeded.
type Call struct {
	StartedAt time.Time       `json:"started_at"`
	LatencyMS int64           `json:"latency_ms"`
	Type      agx.RequestType `json:"type"`
	Provider  string          `json:"provider"`
	Model     string          `json:"model"`
	Status    agx.Status      `json:"status"`
	// Position is the place of the reply in the conversation, or where it would have stood.
	Position int `json:"position"`
	// Usage and Cost are this call's own. Response's also count the corrective turns or batches before it.
	Usage     agx.Usage `json:"usage"`
	Cost      *agx.Cost `json:"cost,omitzero"`
	Simulated bool      `json:"simulated,omitzero"`
	// Run and Agent are set on an agent's call.
	Run   string `json:"run,omitzero"`
	Agent string `json:"agent,omitzero"`
	// Input holds the messages of a request that failed. They are not added to
	// the conversation, where they might make every later turn fail too.
	Input []agx.Message `json:"input,omitempty"`
	Error *agx.Error    `json:"error,omitzero"`
	// Response is what the caller got, or after a failure what had arrived.
	Response *agx.Response `json:"response,omitzero"`
}

// MarshalJSON implements [encoding/json.Marshaler].
func (c Call) MarshalJSON() ([]byte, error) {
	type fields Call
	if c.Response != nil && c.Response.Type == agx.TypeTranscription { // the bare message would lose the rest
		c.Response = new(*c.Response)
		c.Response.Type = ""
	}
	if c.Response != nil && c.Response.Embeddings != nil {
		c.Response = withProvenance(*c.Response)
	}
	res := c.Response
	c.Response = nil
	record, err := jsonx.Marshal(fields(c))
	if err != nil || res == nil {
		return record, err
	}
	response, err := res.MarshalJSON() // added by hand, which spares the library checking it again
	return withResponse(record, response), err
}

// row returns the call as it is stored, given its JSON.
func (c *Call) row(body jsonx.Value) storage.Call {
	return storage.Call{StartedAt: c.StartedAt, Model: c.Model, Totals: storage.Totals(c.Totals()), Body: body}
}

// withResponse adds a response's JSON, byte for byte, to that of a call which has none.
func withResponse(record, response []byte) []byte {
	return slices.Concat(record[:len(record)-1], []byte(`,"response":`), response, []byte("}"))
}

// withProvenance adds the two keys that an embedding's JSON leaves out, which reading puts back in their fields.
func withProvenance(res agx.Response) *agx.Response {
	turn, _ := agx.Response{RequestParams: res.RequestParams, Object: res.Object}.MarshalJSON() // it cannot fail
	var w jsonx.Writer
	res.Extra = agx.Extra(w.Open('{').Members(turn, "messages", "usage").Members(jsonx.Value(res.Extra)).Close('}').Buf)
	return &res
}

func decodeCalls(bodies []jsonx.Value) ([]Call, error) {
	calls := make([]Call, len(bodies))
	for i, body := range bodies {
		if err := jsonx.Unmarshal(body, &calls[i]); err != nil {
			fault := jsonx.Explain(err)
			return nil, fmt.Errorf("calls[%d].%s: %s", i, fault.Path, fault.Problem)
		}
		if res := calls[i].Response; res != nil {
			res.Type = calls[i].Type
		}
	}
	return calls, nil
}

// Observe returns middleware that passes the record of each call to a function, and stores nothing.
func Observe(receive func(context.Context, Call)) agx.Middleware {
	return agx.Middleware{Call: func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		started := time.Now()
		res, err := next(ctx)
		record := Call{
			StartedAt: started.UTC().Truncate(time.Microsecond), LatencyMS: time.Since(started).Milliseconds(),
			Type: call.Request.Type, Provider: call.Provider, Model: call.Model, Response: res,
		}
		if record.Error = agx.AsError(err); err != nil {
			record.Response, record.Status = record.Error.Partial, agx.StatusFailed
		} else if res != nil {
			record.Status = res.Object.Status
		}
		if res := record.Response; res != nil {
			record.Usage, record.Cost, record.Simulated = res.Usage, res.Cost, res.Warned(agx.WarnSimulated)
		}
		if err == nil || !record.Error.BeforeSending() {
			receive(ctx, record)
		}
		return res, err
	}}
}
