package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// Call is the record of one call to a provider, whether or not it succeeded. A request may take several.
type Call struct {
	// ID is unique among all calls, and names it to [Store.Request]. It is empty on an older record.
	ID string `json:"id,omitzero"`
	// StartedAt is when the call began, in UTC and to the microsecond.
	StartedAt time.Time `json:"started_at"`
	// LatencyMS is the time until it ended, in milliseconds. For a stream, that is until its last event.
	LatencyMS int64 `json:"latency_ms"`
	// Type is that of the request.
	Type agx.RequestType `json:"type"`
	// Provider is the name under which the client knows the provider.
	Provider string `json:"provider"`
	// Address is where that provider was, as in agx.Dialect. It is empty if the provider or an older record does not say.
	Address string `json:"address,omitzero"`
	// Model is the name that was asked for, after aliases and without the provider. The name that the provider
	// answered with is in the Response.
	Model string `json:"model"`
	// Status is failed if the call ended in an error, and otherwise the reply's: completed or incomplete.
	Status agx.Status `json:"status"`
	// Position is the index of the reply among the conversation's messages, or where it would have stood. The calls of
	// one request share it. [Observe] leaves it 0.
	Position int `json:"position"`
	// Usage is this call's own. Add up these, and never the Response's, which may count the request's other calls too.
	Usage agx.Usage `json:"usage"`
	// Cost is this call's own too. It is nil if it is not known, or if nothing came back.
	Cost *agx.Cost `json:"cost,omitzero"`
	// Simulated says that a simulator or a recording answered, so that Cost was not spent.
	Simulated bool `json:"simulated,omitzero"`
	// ReplyCacheHit says that [Store.ReplyCache] answered, so that no provider was asked.
	ReplyCacheHit bool `json:"reply_cache_hit,omitzero"`
	// ReplyCacheKey is empty unless the reply went into that cache or came from it. A hit has the same key as the call
	// that paid for it.
	ReplyCacheKey string `json:"reply_cache_key,omitzero"`
	// Run is the id of the agent run that made the call, or empty.
	Run string `json:"run,omitzero"`
	// Agent is the name of the agent that made it, within that run.
	Agent string `json:"agent,omitzero"`
	// Team is the name of that run's team.
	Team string `json:"team,omitzero"`
	// Key is the id of the server's API key that the call was made with, or empty.
	Key string `json:"key,omitzero"`
	// Metadata is that of the request.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Input holds the new messages of a request that failed, on its last call only. They are not added to the
	// conversation, where they might make every later turn fail too.
	Input []agx.Message `json:"input,omitempty"`
	// Error is nil unless the call failed. Once stored it has no Err and no Partial.
	Error *agx.Error `json:"error,omitzero"`
	// Response is the call's reply, or after a failure what had arrived, and nil if nothing had. On the stored call
	// that answered a request, it is the response that the caller got. Once stored it has no Billing.
	Response *agx.Response `json:"response,omitzero"`
}

// MarshalJSON implements [encoding/json.Marshaler]. It keeps all of the response, even for an embedding or a
// transcription, whose own JSON leaves some of it out. A secret among its RequestParams is masked.
func (c Call) MarshalJSON() ([]byte, error) {
	type withoutMethods Call
	rest := withoutMethods(c)
	rest.Response = nil
	record, err := jsonx.Marshal(rest)
	if err != nil || c.Response == nil {
		return record, err
	}

	// The response is most of the bytes. Adding it by hand spares the library checking them again.
	kept := *c.Response
	if len(kept.RequestParams) > 0 {
		kept.RequestParams = sent.Mask(kept.RequestParams)
	}
	response, err := lossless(kept).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return withResponse(record, response), nil
}

// withResponse adds a response's JSON, byte for byte, to that of a call which has none.
func withResponse(record, response []byte) []byte {
	unclosed := record[:len(record)-len("}")]
	return slices.Concat(unclosed, []byte(`,"response":`), response, []byte("}"))
}

// lossless returns a response whose JSON holds all that this one does.
func lossless(res agx.Response) agx.Response {
	// A transcription's JSON is its bare message. With no type it takes the shape of a turn, and decodeCalls puts the
	// type back.
	if res.Type == agx.TypeTranscription {
		res.Type = ""
	}

	// An embedding's JSON has no request_params and no response_object. They go among its unknown keys, from where
	// reading puts them back in their fields.
	if res.Embeddings != nil {
		turn, _ := agx.Response{RequestParams: res.RequestParams, Object: res.Object}.MarshalJSON() // it cannot fail
		var w jsonx.Writer
		w.Open('{')
		w.MembersExcept(turn, "messages", "usage")
		w.Members(jsonx.Value(res.Extra))
		w.Close('}')
		res.Extra = agx.Extra(w.Buf)
	}
	return res
}

// decodeCalls reads stored calls. An error names the call and the place in it.
func decodeCalls(bodies []jsonx.Value) ([]Call, error) {
	calls := make([]Call, len(bodies))
	for i, body := range bodies {
		call := &calls[i]
		if err := jsonx.Unmarshal(body, call); err != nil {
			fault := jsonx.Explain(err)
			return nil, fmt.Errorf("calls[%d].%s: %s", i, fault.Path, fault.Problem)
		}
		if call.Response != nil {
			call.Response.Type = call.Type
		}
	}
	return calls, nil
}

// row returns the call as it is stored, given its JSON.
func (c Call) row(body jsonx.Value) storage.Call {
	return storage.NewCall(body, nil, storage.Totals(c.Totals()))
}

// insert adds the call to a conversation that is saved, with what is kept of its request, which may be nil.
func (c Call) insert(tx *storage.Tx, conversation *storage.Conversation, request jsonx.Value) error {
	var vectors [][]float32
	if c.Response != nil && len(c.Response.Embeddings) > 0 {
		vectors = c.Response.Embeddings
		c.Response = new(*c.Response)
		c.Response.Embeddings = [][]float32{}
	}
	body, err := c.MarshalJSON()
	if err != nil {
		return err
	}

	row := storage.NewCall(body, request, storage.Totals(c.Totals()))
	row.Vectors = vectors
	tx.InsertCall(conversation, row)
	return nil
}

// spend returns the call's line in the ledger, with none of its content.
func (c Call) spend() storage.Call {
	totals := storage.Totals(c.Totals())
	c.Input = nil
	c.Error = nil
	c.Response = nil
	body, _ := c.MarshalJSON() // what is left cannot fail
	return storage.NewCall(body, nil, totals)
}

func (c Call) isStored(tx *storage.Tx) bool {
	return tx.HasCall(c.StartedAt, c.ID)
}
