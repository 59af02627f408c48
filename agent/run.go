package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Status says where a run stands.
type Status string

// The statuses. A stopped or failed run can be resumed; a completed or cancelled one cannot.
const (
	StatusQueued  Status = "queued" // it can go on, and no process has it
	StatusRunning Status = "running"
	// StatusInterrupted is a run whose process died or fell silent.
	StatusInterrupted Status = "interrupted"
	StatusWaiting     Status = "waiting"
	StatusCompleted   Status = "completed"
	StatusStopped     Status = "stopped"
	StatusFailed      Status = "failed"
	StatusCancelled   Status = "cancelled"
)

// Ended reports whether the run will not go on by itself or by a decision.
func (s Status) Ended() bool {
	return s == StatusCompleted || s == StatusStopped || s == StatusFailed || s == StatusCancelled
}

// Reason says why a run stopped or failed.
type Reason string

// The reasons.
const (
	ReasonSteps  Reason = "step_limit"
	ReasonTokens Reason = "token_limit"
	ReasonUSD    Reason = "usd_limit"
	ReasonTime   Reason = "time_limit"
	ReasonLoop   Reason = "loop"
	// ReasonUnpriced is a call of unknown cost under a dollar limit.
	ReasonUnpriced Reason = "unpriced"
	// ReasonGuard is an error from a model hook.
	ReasonGuard Reason = "guard"
	// ReasonIncomplete is a final answer that was cut short or refused.
	ReasonIncomplete Reason = "incomplete"
	ReasonModel      Reason = "model_error"
	// ReasonSetup is a team or a toolset that could not be made ready.
	ReasonSetup Reason = "setup_error"
)

// Errors to test for with errors.Is.
var (
	// ErrUnfinished comes with a run that stopped, failed or was cancelled.
	ErrUnfinished = errors.New("the run did not finish")
	// ErrBusy says that another process is working on the run.
	ErrBusy = fmt.Errorf("another process is working on the run: %w", store.ErrConflict)
	// ErrChanged says that the team is not as it was, or that the run was imported. See ResumeOptions.Force.
	ErrChanged = fmt.Errorf("the run was not started under this definition: %w", store.ErrConflict)
)

// Run is the state of a run.
type Run struct {
	ID     string `json:"id"`
	Team   string `json:"team"`
	Status Status `json:"status"`
	// Reason, Detail and Error say why it stopped or failed.
	Reason       Reason     `json:"reason,omitzero"`
	Detail       string     `json:"detail,omitzero"`
	Error        *agx.Error `json:"error,omitzero"`
	Conversation string     `json:"conversation"`
	Owner        string     `json:"owner,omitzero"`
	// Title is the opening of its prompt.
	Title     string    `json:"title"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Answer is the final answer, once it is completed.
	Answer string `json:"answer,omitzero"`
	// Messages holds this run's turns of the agent that answers the user. Runner.List leaves it out.
	Messages []agx.Message     `json:"messages,omitempty"`
	Waiting  []Waiting         `json:"waiting,omitempty"`
	Steps    int               `json:"steps"`
	Totals   store.Totals      `json:"totals"`
	Values   map[string]string `json:"values,omitempty"`
	// Sequence is the number of its last durable event.
	Sequence int  `json:"sequence"`
	Imported bool `json:"imported,omitzero"`
	// Source is set when its team came from a file.
	Source *Source `json:"-"`
}

// WaitReason says what a call waits for.
type WaitReason string

// The things to wait for.
const (
	WaitApproval WaitReason = "approval"
	// WaitResult is an external tool's result.
	WaitResult WaitReason = "result"
	// WaitOutcome is a person's word on a call that may or may not have run.
	WaitOutcome WaitReason = "unknown_outcome"
)

// Waiting is a call that needs a Decision.
type Waiting struct {
	Run       string          `json:"run"`
	Call      string          `json:"call"`
	Agent     string          `json:"agent"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	WaitsFor  WaitReason      `json:"waits_for"`
	Detail    string          `json:"detail,omitzero"`
	Since     time.Time       `json:"since"`
}

func (e *entry) waiting(run string) Waiting {
	return Waiting{run, e.Call, e.Agent, e.Tool, e.Arguments, e.WaitsFor, e.Detail, e.At}
}

// Decode reads a typed final answer into the value that target points to, as json.Unmarshal does.
func (r *Run) Decode(target any) error {
	if r.Status != StatusCompleted || len(r.Messages) == 0 {
		return fmt.Errorf("%w: it is %s", ErrUnfinished, r.Status)
	}
	return (&agx.Response{Messages: r.Messages[len(r.Messages)-1:]}).Decode(target)
}

// outcome is the error that goes with a run's status.
func (r *Run) outcome() error {
	switch {
	case !r.Status.Ended() || r.Status == StatusCompleted:
		return nil
	case r.Status == StatusCancelled:
		return fmt.Errorf("%w: it was cancelled", ErrUnfinished)
	case r.Error != nil:
		return fmt.Errorf("%w (%s): %w", ErrUnfinished, r.Reason, r.Error)
	}
	return fmt.Errorf("%w (%s): %s", ErrUnfinished, r.Reason, r.Detail)
}

func (s *state) describe(row *storage.Run, conversation string) *Run {
	lead := s.lead()
	r := &Run{
		ID: row.ID, Team: row.Team, Status: Status(row.Status), Conversation: conversation, Owner: row.Owner,
		CreatedAt: storage.Time(row.Created), UpdatedAt: storage.Time(row.Updated), Messages: lead.messages,
		Steps: s.steps, Totals: s.totals, Values: s.started.Values, Sequence: s.length, Imported: row.Imported,
	}
	if len(lead.messages) > 0 {
		r.Title = storage.Title(lead.messages[0].Text())
	}
	if s.file != "" {
		r.Source = &Source{s.file, json.RawMessage(s.definition)}
		if limits, _ := s.started.TeamLimits.MarshalJSON(); len(limits) > len("{}") {
			r.Source.Definition = json.RawMessage(s.definition.With("limits", limits))
		}
	}
	if e := s.ended; e != nil {
		r.Reason, r.Detail, r.Error = e.Reason, e.Detail, e.Error
	}
	if r.Status == StatusCompleted && lead.answer != nil {
		r.Answer = lead.answer.Message.Text()
	}
	for _, c := range s.waitingCalls() {
		if r.Status != StatusCancelled {
			r.Waiting = append(r.Waiting, c.waiting.waiting(row.ID))
		}
	}
	return r
}
