package batch

import (
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Batch is the state of a batch at one moment. It does not change as the batch goes on: ask [Runner.Get] again.
type Batch struct {
	// ID is that of its run.
	ID string `json:"id"`
	// Name is that of its Input.
	Name string `json:"name,omitzero"`
	// Status is its run's. It is completed once every line has a result, however many are errors. It is queued between
	// two polls of a provider, and waiting while a submission is in doubt.
	Status agent.Status `json:"status"`
	// Reason says why it stopped, failed or is delayed.
	Reason agent.Reason `json:"reason,omitzero"`
	// Detail says that in words. While the batch is queued, it says what holds it up, if anything does.
	Detail string `json:"detail,omitzero"`
	// Managed says that it came from [Runner.Start], and so is the workers' to carry out.
	Managed bool `json:"managed,omitzero"`
	// Conversation is the id under which the store has it. Deleting or exporting that covers its lines.
	Conversation string `json:"conversation"`
	// CreatedAt is when it was started.
	CreatedAt time.Time `json:"created_at"`
	// Lines counts all its lines.
	Lines int `json:"lines"`
	// Answered counts those with a response.
	Answered int `json:"answered"`
	// Failed counts those with an error. The rest have no result yet.
	Failed int `json:"failed"`
	// Totals adds up all its calls so far.
	Totals store.Totals `json:"totals"`
	// ProviderBatch is that of its Input.
	ProviderBatch bool `json:"provider_batch,omitzero"`
	// Submissions lists the batches that it has made at providers, oldest first.
	Submissions []Submission `json:"submissions,omitempty"`
	// Values are those of its Input.
	Values map[string]string `json:"values,omitempty"`
}

// Submission is one batch at a provider.
type Submission struct {
	// Provider is the name under which the client knows the provider.
	Provider string `json:"provider"`
	// Model is the one that all its lines ask.
	Model string `json:"model"`
	// ID is the provider's. It is empty while it is not known that the provider has it: see RunOptions.Submitted.
	ID string `json:"id,omitzero"`
	// Candidates then lists up to ten of the provider's batches that it may be.
	Candidates []string `json:"candidates,omitempty"`
	// SubmittedAt is when it began to be sent.
	SubmittedAt time.Time `json:"submitted_at"`
	// Status is running, cancelling, completed, failed, expired or cancelled, as of the last poll.
	Status string `json:"status,omitzero"`
	// Lines counts its lines.
	Lines int `json:"lines"`
	// Done counts those that the provider had finished at the last poll.
	Done int `json:"done"`
	// Collected says that each of its lines has a result.
	Collected bool `json:"collected"`
}

func describe(tx *storage.Tx, scope storage.Scope, run *agent.Run) (*Batch, error) {
	c, err := tx.Conversation(scope, run.Conversation)
	if err != nil {
		return nil, err
	}
	rec, err := batchrun.RecordOf[record](c)
	if err != nil {
		return nil, err
	}

	counts := tx.CountLines(c)
	b := &Batch{
		ID:            run.ID,
		Name:          rec.Name,
		Status:        run.Status,
		Reason:        run.Reason,
		Detail:        detailOf(run, rec),
		Managed:       run.Managed,
		Conversation:  run.Conversation,
		CreatedAt:     run.CreatedAt,
		Answered:      counts[storage.LineAnswered],
		Failed:        counts[storage.LineFailed],
		Totals:        store.Totals(tx.Totals(c)),
		ProviderBatch: rec.ProviderBatch,
		Values:        run.Values,
	}
	for _, count := range counts {
		b.Lines += count
	}
	for _, s := range rec.Submissions {
		if s.Tag != "" { // one that was never begun, or was refused, is no batch
			b.Submissions = append(b.Submissions, s.public())
		}
	}
	return b, nil
}

func detailOf(run *agent.Run, rec *record) string {
	switch {
	case run.Error != nil:
		return run.Error.Error()
	case run.Detail == "" && run.Status == agent.StatusQueued:
		return rec.Failure
	}
	return run.Detail
}

func (s submission) public() Submission {
	return Submission{
		Provider:    s.Group.Provider,
		Model:       s.Group.Model,
		ID:          s.ID,
		Candidates:  s.Candidates,
		SubmittedAt: s.BegunAt,
		Status:      string(s.Status),
		Lines:       s.Lines,
		Done:        s.Done,
		Collected:   s.Stage == stageClosed,
	}
}
