package sim

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

// batchWindow is how long both vendors give a batch.
const batchWindow = 24 * time.Hour

// Batch is what a test sees of a batch. Package agxtest describes it, and BatchPlan too.
type Batch struct {
	ID        string
	Number    int
	Lines     []string
	Polls     int
	Cancelled bool
}

// BatchPlan says what becomes of a batch.
type BatchPlan struct {
	Hold       bool
	Unanswered int
	Errors     map[string]Fault
	Failure    *Fault
	Lost       []string
}

// batchState is all that a reply says of a batch.
type batchState struct {
	Batch
	api         api // apiMessages for Anthropic's, and apiOther for OpenAI's
	createdAt   time.Time
	cancelledAt time.Time
	deleted     bool
	openAI      openAIBatchRequest
	// end is nil until the batch has ended, and then does not change.
	end *batchEnd
}

// batchEnd is what came of a batch.
type batchEnd struct {
	at     time.Time
	counts map[lineOutcome]int
	// results is Anthropic's file. OpenAI's two are among the other files, and each id is empty if it has no lines.
	results               []byte
	outputFile, errorFile string
	// failure says why OpenAI refused the batch as a whole.
	failure *batchError
}

type lineOutcome int

const (
	lineSucceeded lineOutcome = iota
	lineErrored
	lineExpired
	lineCancelled
)

// lineResult is what came of one line.
type lineResult struct {
	id        string
	requestID string
	outcome   lineOutcome
	reply     []byte
	err       *apiError
}

// batch is a batch's state, and the work that it has still to do.
type batch struct {
	state batchState // under the store's lock

	// working is held while the batch is polled or cancelled. The store's lock cannot be, since the options' functions
	// are called meanwhile, and they may wait or ask for the list of batches.
	working sync.Mutex
	// finish answers the lines, and writes the results in the API's form. It is dropped, with the lines, once it has run.
	finish func(Batch, BatchPlan) *batchEnd
}

// batchStore holds the batches of both APIs, and OpenAI's files.
type batchStore struct {
	mu      sync.Mutex
	batches []*batch // oldest first
	files   map[string]*storedFile
	// filesMade counts those that were deleted too, so that no id is given twice.
	filesMade int
}

// Batches returns all that have been made, oldest first.
func (s *Server) Batches() []Batch {
	s.batches.mu.Lock()
	defer s.batches.mu.Unlock()
	var all []Batch
	for _, b := range s.batches.batches {
		all = append(all, b.state.Batch)
	}
	return all
}

// add gives a batch its id, its number and its time. That is the real one, since clients search by it.
func (st *batchStore) add(b *batch, prefix string, seed digest) batchState {
	st.mu.Lock()
	defer st.mu.Unlock()
	b.state.Number = len(st.batches) + 1
	b.state.ID = seed.nth(b.state.Number).id(prefix, shortID)
	b.state.createdAt = time.Now().UTC()
	st.batches = append(st.batches, b)
	return b.state
}

func (st *batchStore) find(protocol api, id string) (*batch, *apiError) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, b := range st.batches {
		if b.state.ID == id && b.state.api == protocol && !b.state.deleted {
			return b, nil
		}
	}
	return nil, newError(http.StatusNotFound, "No batch found with id '%s'.", id)
}

// update changes a batch that has not ended, and returns its state.
func (st *batchStore) update(b *batch, change func(*batchState)) batchState {
	st.mu.Lock()
	defer st.mu.Unlock()
	if b.state.end == nil {
		change(&b.state)
	}
	return b.state
}

// stateOf returns a batch as it is, and moves it no further.
func (st *batchStore) stateOf(b *batch) batchState { return st.update(b, func(*batchState) {}) }

// newestFirst returns the batches of one API.
func (st *batchStore) newestFirst(protocol api) []batchState {
	st.mu.Lock()
	defer st.mu.Unlock()
	var states []batchState
	for _, b := range slices.Backward(st.batches) {
		if b.state.api == protocol && !b.state.deleted {
			states = append(states, b.state)
		}
	}
	return states
}

// pollBatch is the only thing that moves a batch on, so that no test has to wait for one.
func (s *Server) pollBatch(protocol api, id string) (batchState, *apiError) {
	b, err := s.batches.find(protocol, id)
	if err != nil {
		return batchState{}, err
	}
	b.working.Lock()
	defer b.working.Unlock()
	state := s.batches.update(b, func(state *batchState) { state.Polls++ })
	if state.end != nil {
		return state, nil
	}

	var plan BatchPlan
	if s.options.Batch != nil {
		plan = s.options.Batch(state.Batch)
	}
	if plan.Hold {
		return state, nil
	}
	end := b.finish(state.Batch, plan)
	end.at = time.Now().UTC()
	b.finish = nil
	return s.batches.update(b, func(state *batchState) { state.end = end }), nil
}

// cancelBatch leaves a batch that has ended as it is.
func (s *Server) cancelBatch(protocol api, id string) (batchState, *apiError) {
	b, err := s.batches.find(protocol, id)
	if err != nil {
		return batchState{}, err
	}
	b.working.Lock()
	defer b.working.Unlock()
	return s.batches.update(b, func(state *batchState) {
		if !state.Cancelled {
			state.Cancelled = true
			state.cancelledAt = time.Now().UTC()
		}
	}), nil
}

// answerLines works through a batch in order, and returns the results in reverse, since no order is promised.
func answerLines(b Batch, plan BatchPlan, protocol api, answer func(line int) (reply, *apiError)) []lineResult {
	results := make([]lineResult, len(b.Lines))
	for i, id := range b.Lines {
		result := lineResult{id: id, requestID: hashOf([]byte(b.ID)).with(id).id("req_", shortID)}
		fault, fails := plan.Errors[id]
		isUnanswered := i >= len(b.Lines)-plan.Unanswered
		switch {
		case plan.Failure != nil:
			result.err = plan.Failure.apiError(protocol)
		case fails:
			result.err = fault.apiError(protocol)
		case isUnanswered && b.Cancelled:
			result.outcome = lineCancelled
		case isUnanswered:
			result.outcome = lineExpired
		default:
			answered, err := answer(i)
			result.reply = answered.body
			result.err = err
		}
		if result.err != nil {
			result.outcome = lineErrored
		}
		results[i] = result
	}
	slices.Reverse(results)
	return results
}

func countOutcomes(results []lineResult) map[lineOutcome]int {
	counts := map[lineOutcome]int{}
	for _, result := range results {
		counts[result.outcome]++
	}
	return counts
}
