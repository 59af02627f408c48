package batch

import (
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/providerbatch"
)

// record is what is stored of a batch beside its lines. It is kept with them, and not in the run's journal, so that
// both change in one transaction, and so that a provider's results can be collected after the run is cancelled.
type record struct {
	Name string `json:"name,omitzero"`
	// Digest is of the whole input.
	Digest        string `json:"digest"`
	ProviderBatch bool   `json:"provider_batch,omitzero"`
	batchrun.Pace
	// Failure is that of the latest look at the providers, if it was transient.
	Failure string `json:"failure,omitzero"`
	// Submissions are numbered from 1, with gaps where a plan was dropped.
	Submissions []submission `json:"submissions,omitempty"`
}

// stage says how far a submission is.
type stage string

const (
	// stagePlanned has lines, and has certainly not been sent.
	stagePlanned stage = "planned"
	// stageBegun may or may not have reached the provider.
	stageBegun stage = "begun"
	// stageSubmitted has the provider's id.
	stageSubmitted stage = "submitted"
	// stageClosed has given each of its lines a result.
	stageClosed stage = "closed"
)

// submission is one batch at a provider.
type submission struct {
	Number int                 `json:"number"`
	Group  providerbatch.Group `json:"group"`
	Lines  int                 `json:"lines"`
	Stage  stage               `json:"stage"`
	// MaxCost is the most that those of its lines with a price will cost.
	MaxCost agx.USD `json:"max_usd,omitzero"`
	// Tag names one attempt at submitting it, which began at BegunAt.
	Tag     string    `json:"tag,omitzero"`
	BegunAt time.Time `json:"begun_at,omitzero"`
	// Candidates are the provider's batches that it may be, while it is begun.
	Candidates []string `json:"candidates,omitempty"`
	// IsNamed says that ID is a person's word, which only the batch's results can prove.
	IsNamed bool `json:"named,omitzero"`
	// ID, Status and Done are as the provider last gave them.
	ID     string               `json:"id,omitzero"`
	Status providerbatch.Status `json:"status,omitzero"`
	Done   int                  `json:"done,omitzero"`
}

// at returns the submissions that are at a stage.
func (rec *record) at(stage stage) []submission {
	var found []submission
	for _, s := range rec.Submissions {
		if s.Stage == stage {
			found = append(found, s)
		}
	}
	return found
}

// find returns the stored form of a submission, or nil if that has moved on since s was read.
func (rec *record) find(s submission) *submission {
	for i, stored := range rec.Submissions {
		if stored.Number == s.Number && stored.Stage == s.Stage && stored.Tag == s.Tag {
			return &rec.Submissions[i]
		}
	}
	return nil
}

// isAtProvider reports whether a provider has, or may have, lines whose results are not stored yet.
func (rec *record) isAtProvider() bool {
	return len(rec.at(stageBegun))+len(rec.at(stageSubmitted)) > 0
}
