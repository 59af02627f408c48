package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A Run is made of its row, its details and its standing. The last two follow from the journal,
// and a copy of each is stored in the row, so that a list of runs need not read their journals.

// details is what seldom changes of a run.
type details struct {
	Title    string            `json:"title"`
	Values   map[string]string `json:"values,omitempty"`
	Source   *Source           `json:"source,omitzero"`
	Position int               `json:"position,omitzero"`
	ForkOf   string            `json:"fork_of,omitzero"`
	Workflow bool              `json:"workflow,omitzero"`
}

// standing is what each entry may change.
type standing struct {
	// Sequence is the length of the journal that it was made from, which shows whether a stored copy is up to date.
	Sequence  int          `json:"sequence"`
	Steps     int          `json:"steps,omitzero"`
	ElapsedMS int64        `json:"elapsed_ms,omitzero"`
	Totals    store.Totals `json:"totals,omitzero"`
	Reason    Reason       `json:"reason,omitzero"`
	Detail    string       `json:"detail,omitzero"`
	Error     *agx.Error   `json:"error,omitzero"`
	RetryAt   time.Time    `json:"retry_at,omitzero"`
	WakeAt    time.Time    `json:"wake_at,omitzero"`
	Forks     []string     `json:"forks,omitempty"`
	Signals   []string     `json:"signals,omitempty"`
	Agent     string       `json:"agent,omitzero"`
	Unread    int          `json:"unread,omitzero"`
	Answer    string       `json:"answer,omitzero"`
	Waiting   []Waiting    `json:"waiting,omitempty"`
	// FirstIDs maps the ids of the waiting calls that were asked about again to those that their attempts have.
	FirstIDs map[string]string `json:"first_ids,omitempty"`
	Holds    storage.Holds     `json:"holds,omitzero"`
}

func newRunFrom(row *storage.Run, status Status, conversation string, d details, s standing) *Run {
	return &Run{
		ID:           row.ID,
		Team:         row.Team,
		TeamVersion:  row.TeamVersion,
		Status:       status,
		Conversation: conversation,
		Owner:        row.Owner,
		CreatedAt:    storage.Time(row.Created),
		UpdatedAt:    storage.Time(row.Updated),
		Managed:      row.Managed,
		Imported:     row.Imported,

		Title:    d.Title,
		Values:   d.Values,
		Source:   d.Source,
		Position: d.Position,
		ForkOf:   d.ForkOf,
		Workflow: d.Workflow,

		Sequence:  s.Sequence,
		Steps:     s.Steps,
		ElapsedMS: s.ElapsedMS,
		Totals:    s.Totals,
		Reason:    s.Reason,
		Detail:    s.Detail,
		Error:     s.Error,
		RetryAt:   s.RetryAt,
		WakeAt:    s.WakeAt,
		Signals:   s.Signals,
		Forks:     s.Forks,
		Agent:     s.Agent,
		Unread:    s.Unread,
		Answer:    s.Answer,
		Waiting:   s.Waiting,
	}
}

// describe returns a state as users see it.
func (s *state) describe(row *storage.Run, status Status, conversation string) *Run {
	run := newRunFrom(row, status, conversation, s.details(), s.standing(row.ID))
	run.Messages = s.lead().messages
	return run
}

func (s *state) details() details {
	return details{
		Title:    storage.Title(s.prompt.Text()),
		Values:   s.started.Values,
		Source:   s.source(),
		Position: s.started.History,
		ForkOf:   s.started.CopiedFrom,
		Workflow: s.started.Workflow,
	}
}

// source returns the team file as the run has it, or nil. Its limits are stored apart, and are put back.
func (s *state) source() *Source {
	if s.definition.file == "" {
		return nil
	}
	text := s.definition.text
	if s.started.TeamLimits != (Limits{}) {
		limits, _ := s.started.TeamLimits.MarshalJSON() // numbers always encode
		text = text.With("limits", limits)
	}
	return &Source{File: s.definition.file, Definition: json.RawMessage(text)}
}

func (s *state) standing(runID string) standing {
	now := standing{Sequence: s.length, Steps: s.steps, Totals: s.totals, Agent: s.lead().agent, Unread: len(s.unread())}
	now.ElapsedMS = s.elapsed.Milliseconds()
	if why := cmp.Or(s.ended, s.delay); why != nil {
		now.Reason = why.Reason
		now.Detail = why.Detail
		now.Error = why.Error
		now.RetryAt = why.RetryAt
	}
	if s.ended == nil && s.unknown != "" {
		now.Detail = "its journal has " + s.unknown + ", so it needs a newer version of AGX"
	}
	if answer := s.lead().answer; s.endedAs(StatusCompleted) && answer != nil {
		now.Answer = answer.words()
	}

	now.Forks = s.forks
	now.Holds = storage.Holds{Successor: s.successor(), Halfway: s.hasWorkflowToKeep()}
	now.Signals = slices.Sorted(maps.Keys(s.signals))

	if s.endedAs(StatusCancelled) || (s.endedAs(StatusCompleted) && s.lead().isWorkflow()) {
		now.Detail = s.describeDoubts()
		return now
	}
	if s.ended == nil {
		now.WakeAt = s.wakeAt()
	}
	now.FirstIDs = map[string]string{}
	for _, c := range s.waitingCalls() {
		now.Waiting = append(now.Waiting, c.waiting.waiting(runID))
		if c.id != c.firstID {
			now.FirstIDs[c.id] = c.firstID
		}
	}
	return now
}

// describeDoubts names the calls of a run that has ended for good which have no known outcome, or returns "".
func (s *state) describeDoubts() string {
	var names []string
	for id, c := range s.calls {
		if id == c.id && (c.inDoubt || c.mayHaveRun()) && !c.kind.AsksModel() {
			names = append(names, c.describe())
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "the outcome is unknown of " + strings.Join(names, ", ")
}

func (c *toolCall) describe() string { return fmt.Sprintf("%s (%s)", c.id, c.part.Name) }

// storedStanding returns the JSON for the run's row. It is nil if the state leaves out something that it does not know.
func (s *state) storedStanding(runID string) jsonx.Value {
	if s.unknown != "" {
		return nil
	}
	text, _ := jsonx.Marshal(s.standing(runID)) // with none, a list reads the journal
	return text
}

// saveForLists stores the details and the standing of the run's present state.
func (j journal) saveForLists(s *state) {
	details, standing := s.forLists(j.Row.ID)
	j.Tx.SaveRunSummary(j.Row, details, standing)
}

// forLists returns both as they are stored.
func (s *state) forLists(runID string) (details, standing jsonx.Value) {
	details, _ = jsonx.Marshal(s.details()) // with none, a list reads the journal
	return details, s.storedStanding(runID)
}

// describeFromRow is describe without the messages, and with no state. It returns nil if the row is not up to date.
func (j journal) describeFromRow() *Run {
	storedDetails, storedStanding := j.Tx.RunSummary(j.Row)
	var d details
	var s standing
	if jsonx.Unmarshal(storedDetails, &d) != nil || jsonx.Unmarshal(storedStanding, &s) != nil {
		return nil
	}
	if s.Sequence != j.Row.Length {
		return nil
	}
	return j.describeWith(d, s)
}

func (j journal) describe(s *state) *Run {
	run := j.describeWith(s.details(), s.standing(j.Row.ID))
	run.Messages = s.lead().messages
	return run
}

// describeWith adds what the journal cannot tell: that a queued run has no worker, and which attempts are running.
func (j journal) describeWith(d details, s standing) *Run {
	run := newRunFrom(j.Row, j.status(), j.Tx.ConversationID(j.Row.Conversation), d, s)
	if run.Status == StatusQueued && run.Detail == "" && j.Row.Managed && !j.Tx.HasWorker(j.Row) {
		run.Detail = "no worker has its team now"
	}
	if !slices.ContainsFunc(run.Waiting, func(w Waiting) bool { return w.WaitsFor == WaitOutcome }) {
		return run
	}
	live := j.Tx.LiveAttempts(j.Row)
	for i, w := range run.Waiting {
		run.Waiting[i].Running = w.WaitsFor == WaitOutcome && live[cmp.Or(s.FirstIDs[w.Call], w.Call)]
	}
	return run
}
