package sim

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx/internal/sim/tree"
)

const (
	maxMessageBatchLines = 100_000
	maxMessageBatchBytes = 256 << 20
	maxCustomID          = 64
)

type messageBatch struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Status string `json:"processing_status"`
	Counts struct {
		Processing int `json:"processing"`
		Succeeded  int `json:"succeeded"`
		Errored    int `json:"errored"`
		Canceled   int `json:"canceled"`
		Expired    int `json:"expired"`
	} `json:"request_counts"`
	ResultsURL *string `json:"results_url"`

	CreatedAt         time.Time  `json:"created_at"`
	ExpiresAt         time.Time  `json:"expires_at"`
	EndedAt           *time.Time `json:"ended_at"`
	CancelInitiatedAt *time.Time `json:"cancel_initiated_at"`
	ArchivedAt        alwaysNull `json:"archived_at"`
}

type messageBatchResult struct {
	CustomID string `json:"custom_id"`
	Result   struct {
		Type    string         `json:"type"`
		Message jsontext.Value `json:"message,omitzero"`
		Error   jsontext.Value `json:"error,omitzero"`
	} `json:"result"`
}

type deletedMessageBatch struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

// createMessageBatch checks only the list. What is wrong with a line's params shows in its result.
func (s *Server) createMessageBatch(call batchCall) (reply, *apiError) {
	ids, bodies, err := readMessageBatch(call.Body)
	if err != nil {
		return reply{}, err
	}
	header := call.Header
	b := &batch{state: batchState{api: apiMessages}}
	b.state.Lines = ids
	b.finish = func(b Batch, plan BatchPlan) *batchEnd {
		return endMessageBatch(answerLines(b, plan, apiMessages, func(line int) (reply, *apiError) {
			return s.answerMessageLine(Request{Header: header, Body: bodies[line]})
		}))
	}
	return jsonReply(call.showMessageBatch(s.batches.add(b, "msgbatch_", hashOf(call.Body)))), nil
}

func readMessageBatch(body []byte) (ids []string, bodies [][]byte, err *apiError) {
	c := checker{claude: true}
	root := c.parse(body)
	c.allowOnly(root, "requests")
	requests := c.required(root, "requests", tree.Array)
	c.checkNotEmpty(requests)
	if len(requests.Items()) > maxMessageBatchLines {
		c.refuseAt(requests, "List should have at most %d items", maxMessageBatchLines)
	}

	taken := map[string]bool{}
	for _, request := range requests.Items() {
		c.allowOnly(request, "custom_id params")
		id := c.required(request, "custom_id", tree.String)
		c.checkIdentifier(id, maxCustomID)
		if taken[id.Str()] {
			c.refuseAt(id, "`custom_id`s must be unique within a batch. Duplicate `custom_id` found: %s", id.Str())
		}
		params := c.required(request, "params", tree.Object)
		if c.err != nil {
			break
		}
		taken[id.Str()] = true
		ids = append(ids, id.Str())
		bodies = append(bodies, []byte(params.JSON()))
	}
	return ids, bodies, c.err
}

func (s *Server) answerMessageLine(req Request) (reply, *apiError) {
	m := readMessages(req, hostAnthropic)
	m.tier = "batch"
	switch {
	case m.streams():
		m.refuse("`stream=True` is not supported in the Message Batches API")
	case m.root.Get("speed").Given():
		m.refuse("`speed` is not supported in the Message Batches API")
	case m.outputLimit == 0:
		m.refuse("`max_tokens` must be at least 1 in the Message Batches API")
	}
	return s.answerMessages(m, m.Model, false)
}

func endMessageBatch(results []lineResult) *batchEnd {
	end := &batchEnd{counts: countOutcomes(results)}
	for _, result := range results {
		shown := messageBatchResult{CustomID: result.id}
		switch result.outcome {
		case lineSucceeded:
			shown.Result.Type = "succeeded"
			shown.Result.Message = result.reply
		case lineErrored:
			shown.Result.Type = "errored"
			shown.Result.Error = result.err.body(apiMessages, result.requestID)
		case lineExpired:
			shown.Result.Type = "expired"
		case lineCancelled:
			shown.Result.Type = "canceled"
		}
		end.results = append(append(end.results, encode(shown)...), '\n')
	}
	return end
}

func (call batchCall) showMessageBatch(state batchState) messageBatch {
	shown := messageBatch{
		ID:        state.ID,
		Type:      "message_batch",
		Status:    "in_progress",
		CreatedAt: state.createdAt,
		ExpiresAt: state.createdAt.Add(batchWindow),
	}
	if state.Cancelled {
		shown.Status = "canceling"
		shown.CancelInitiatedAt = &state.cancelledAt
	}
	end := state.end
	if end == nil {
		shown.Counts.Processing = len(state.Lines)
		return shown
	}

	shown.Status = "ended"
	shown.EndedAt = &end.at
	shown.ResultsURL = new(call.origin + "/v1/messages/batches/" + state.ID + "/results")
	shown.Counts.Succeeded = end.counts[lineSucceeded]
	shown.Counts.Errored = end.counts[lineErrored]
	shown.Counts.Canceled = end.counts[lineCancelled]
	shown.Counts.Expired = end.counts[lineExpired]
	return shown
}

func (s *Server) getMessageBatch(call batchCall) (reply, *apiError) {
	state, err := s.pollBatch(apiMessages, call.id)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(call.showMessageBatch(state)), nil
}

func (s *Server) cancelMessageBatch(call batchCall) (reply, *apiError) {
	state, err := s.cancelBatch(apiMessages, call.id)
	switch {
	case err != nil:
		return reply{}, err
	case state.end != nil:
		return reply{}, newError(http.StatusBadRequest, "Batch %s cannot be canceled: it has already ended.", call.id)
	}
	return jsonReply(call.showMessageBatch(state)), nil
}

func (s *Server) listMessageBatches(call batchCall) (reply, *apiError) {
	asked := paging{
		limit:  call.query.Get("limit"),
		after:  call.query.Get("after_id"),
		before: call.query.Get("before_id"),
		most:   1000,
	}
	list, err := pageOf(s.batches.newestFirst(apiMessages), asked, call.showMessageBatch)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(list), nil
}

func (s *Server) messageBatchResults(call batchCall) (reply, *apiError) {
	b, err := s.batches.find(apiMessages, call.id)
	if err != nil {
		return reply{}, err
	}
	end := s.batches.stateOf(b).end
	if end == nil {
		return reply{}, newError(http.StatusNotFound, "Message Batch %s has no available results.", call.id)
	}
	return reply{contentType: "application/x-jsonl", body: end.results, isLines: true}, nil
}

func (s *Server) deleteMessageBatch(call batchCall) (reply, *apiError) {
	b, err := s.batches.find(apiMessages, call.id)
	if err != nil {
		return reply{}, err
	}
	s.batches.mu.Lock()
	defer s.batches.mu.Unlock()
	if b.state.end == nil {
		return reply{}, newError(http.StatusBadRequest, "Batch %s cannot be deleted while it is being processed.", call.id)
	}
	b.state.deleted = true
	return jsonReply(deletedMessageBatch{ID: call.id, Type: "message_batch_deleted"}), nil
}
