package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// entryType says what a journal's entry records. The names are part of the stored format.
//
// A process ignores a key that it does not know, but refuses to work on a run that has a type,
// an action or a reason to wait that it does not know. So whatever changes what a run may do needs a new one of those.
type entryType string

const (
	entryStarted       entryType = "started"        // the team, the values and the limits
	entryResumed       entryType = "resumed"        // a process took the run up again, or queued it
	entryUserMessage   entryType = "user_message"   // the prompt, or a transcript of its audio
	entryModelReplied  entryType = "model_replied"  // an agent's turn
	entryModelFailed   entryType = "model_failed"   // a step that gave no turn, and what it cost
	entryRouted        entryType = "routed"         // the supervisor gave agents a task
	entryToolStarted   entryType = "tool_started"   // a tool is about to run
	entryToolWithdrawn entryType = "tool_withdrawn" // it did not run after all
	entryToolFinished  entryType = "tool_finished"  // a tool call has its result
	entryWaiting       entryType = "waiting"        // a tool call needs a decision
	entryDecided       entryType = "decided"        // it got one
	entryCheckpoint    entryType = "checkpoint"     // an agent's old turns were summarised
	entryShortened     entryType = "shortened"      // an agent is shown only part of some results
	entryDelayed       entryType = "delayed"        // the run waits for a failure to pass
	entryEnded         entryType = "ended"          // the run ended, until it is resumed

	entryMessageSent    entryType = "message_sent"    // a user's message came into the inbox
	entryMessagePassed  entryType = "message_passed"  // the input guards let it through
	entryMessageRefused entryType = "message_refused" // they did not, and it left the inbox
	entryMessageRead    entryType = "message_read"    // it joined the lead's thread
	entryResultRead     entryType = "result_read"     // so did the result of a call that was set aside
	entryHandedOff      entryType = "handed_off"      // another agent has the user
	entryTeamStarted    entryType = "team_started"    // a call gave a team its task
	entryHalted         entryType = "halted"          // an agent was stopped short of its answer, and the run goes on
	entryChosen         entryType = "chosen"          // what Agent.ForRun chose
	entryModelUsed      entryType = "model_used"      // a call through the run's client, and what it cost

	entryTimerSet  entryType = "timer_set" // a step sleeps, or has failed and will be tried again
	entrySignalled entryType = "signalled" // a wait has its value, whether or not it has begun
	entryReturned  entryType = "returned"  // a workflow's function has its result, or a child's its error
	entryForked    entryType = "forked"    // another run was made from this one
)

func (t entryType) known() bool { return eventNames[t] != "" }

// entry is one record of a run's journal. Each type uses only some of the fields.
type entry struct {
	// saidBefore is the text of the paused turns that a reply goes on from. The state sets it, and it is not stored.
	saidBefore string

	ID   string    `json:"id"`
	Type entryType `json:"type"`
	At   time.Time `json:"at"`
	// ElapsedMS is how long processes had worked on the run.
	ElapsedMS int64  `json:"elapsed_ms,omitzero"`
	Agent     string `json:"agent,omitzero"`
	// Parent is the first id of the call whose team the agent is in. It is empty for the run's own team.
	Parent string `json:"parent,omitzero"`
	// Inner marks a reply that is not to the user.
	Inner bool `json:"inner,omitzero"`
	// Trace is the span of the request that a started, resumed or decided came of, if it had one.
	Trace runtrace.Caller `json:"trace,omitzero"`

	// These are for started, and for resumed where they have changed.

	Definition jsonx.Value       `json:"definition,omitzero"`
	File       string            `json:"file,omitzero"`
	Values     map[string]string `json:"values,omitempty"`
	// Limits were set for this run, over TeamLimits.
	Limits     Limits `json:"limits,omitzero"`
	TeamLimits Limits `json:"team_limits,omitzero"`
	// History is how many messages the conversation had before the run.
	History int `json:"history,omitzero"`
	// Key is the id of the server's API key whose limits the run is under from here on. A message has one too.
	Key      string            `json:"key,omitzero"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// NoReplyCache keeps the run's calls away from the reply cache.
	NoReplyCache bool `json:"no_reply_cache,omitzero"`
	// Guarded says whether a message must pass the input guards before it is read.
	Guarded *bool `json:"guarded,omitzero"`
	// Unread holds the messages that the run before ended without having checked.
	Unread []agx.Message `json:"unread,omitempty"`
	// Memories holds what the run before knew of each agent but the one that this run begins with.
	Memories map[string]recollection `json:"memories,omitempty"`

	// These are for the entries about the inbox.

	// Of is the id of the message_sent that an entry is about.
	Of string `json:"of,omitzero"`
	// Interrupt says that the message cuts the requests to models that are under way.
	Interrupt bool `json:"interrupt,omitzero"`

	// To is the agent that gets the user, or the task of a team_started. On a forked it is the new run's id.
	To string `json:"to,omitzero"`
	// Instructions and Tools are those of a chosen.
	Instructions string   `json:"instructions,omitzero"`
	Tools        []string `json:"tools,omitempty"`

	// These are for the entries that come of a request to a model.

	Message    *agx.Message   `json:"message,omitzero"`
	StopReason agx.StopReason `json:"stop_reason,omitzero"`
	Incomplete bool           `json:"incomplete,omitzero"`
	// Origins says which tools the message's calls meant, for those that came from a server.
	Origins origins `json:"origins,omitempty"`
	// Withheld names the tools that the message calls although the model was not offered them.
	Withheld []string `json:"withheld,omitempty"`
	// Empty marks a model_failed for a turn that had neither an answer nor a tool call.
	Empty bool `json:"empty,omitzero"`
	// Usage is that of the call that answered, and so gives the size of the agent's history. Totals covers all the calls.
	Usage *agx.Usage `json:"usage,omitzero"`
	// HitTokens is the size of the prompt and the reply, if the reply cache answered, which leaves Usage empty.
	HitTokens int           `json:"hit_tokens,omitzero"`
	Totals    store.Totals  `json:"totals,omitzero"`
	Attempts  []Attempt     `json:"attempts,omitempty"`
	Warnings  []agx.Warning `json:"warnings,omitempty"`
	// Late marks a model_failed that only accounts for a call's cost, and says nothing of the agent's present step.
	Late bool `json:"late,omitzero"`
	// ForSummary marks a model_failed whose request was for a summary.
	ForSummary bool `json:"for_summary,omitzero"`

	// These are for checkpoint and shortened, and for a started that takes them over from the run before.

	// Summary stands for the first Cut messages of the agent's history, once it has Read that far. The first release
	// stored no Read, and its summaries may have left text out.
	Summary  string    `json:"summary,omitzero"`
	Cut      int       `json:"cut,omitzero"`
	Read     *bookmark `json:"read,omitzero"`
	Excerpts excerpts  `json:"excerpts,omitempty"`
	// Tokens is the size of the last prompt and reply of the run before.
	Tokens int `json:"tokens,omitzero"`

	// These are for the entries about a tool call.

	Call      string          `json:"call,omitzero"`
	Tool      string          `json:"tool,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Parameters is the tool's schema, kept so that edited arguments can be checked with no team at hand.
	Parameters json.RawMessage `json:"parameters,omitzero"`
	// Replaces is the call's earlier id, when it is asked about again under a new one.
	Replaces string `json:"replaces,omitzero"`
	// Flags and Version are the tool's, when a call waits for approval.
	Version  string     `json:"version,omitzero"`
	Flags    string     `json:"flags,omitzero"`
	External bool       `json:"external,omitzero"`
	Route    *Route     `json:"route,omitzero"`
	Result   *agx.Part  `json:"result,omitzero"`
	WaitsFor WaitReason `json:"waits_for,omitzero"`
	Action   Action     `json:"action,omitzero"`
	By       string     `json:"by,omitzero"`
	Detail   string     `json:"detail,omitzero"`
	// Question is what a tool asks the user, and Text the answer.
	Question string `json:"question,omitzero"`
	Text     string `json:"text,omitzero"`
	// Fatal marks a result with which its tool ends the run.
	Fatal bool `json:"fatal,omitzero"`
	// Attempt says which start of the call a result, a wait or a withdrawal is about.
	Attempt int `json:"attempt,omitzero"`
	// InDoubt marks a result which says that the call may or may not have run.
	InDoubt bool `json:"in_doubt,omitzero"`
	// IdempotencyKey is that of a decision.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	// GivenUp marks a result which only says that the run, or the call's workflow, ended first.
	GivenUp bool `json:"given_up,omitzero"`

	// These are for workflows.

	// Workflow marks a started or a team_started whose team is one.
	Workflow bool `json:"workflow,omitzero"`
	// Step and Kind are set if the call is a step. Step is its path within its own workflow.
	Step string    `json:"step,omitzero"`
	Kind flow.Kind `json:"kind,omitzero"`
	// Items is as in flow.Step.
	Items string `json:"items,omitzero"`
	// Follows is on a step's first entry. It has the paths of the new answers that the function had read by then.
	Follows []string `json:"follows,omitempty"`
	// WakeAt is the time of a timer_set, or the limit of a waiting.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// Schema is that of a result which a person may give, kept for the same reason as Parameters.
	Schema json.RawMessage `json:"schema,omitzero"`
	// CopiedFrom is set on what a fork has kept, and is the id of the run that wrote the entry first. On the fork's
	// started it is the run that was forked, and ForkedAt the step.
	CopiedFrom string `json:"copied_from,omitzero"`
	ForkedAt   string `json:"forked_at,omitzero"`
	// Reopens marks a waiting that takes back an answer, which has turned out not to fit its step's type.
	Reopens bool `json:"reopens,omitzero"`

	// These are for ended and delayed.

	Status  Status     `json:"status,omitzero"`
	Reason  Reason     `json:"reason,omitzero"`
	Error   *agx.Error `json:"error,omitzero"`
	RetryAt time.Time  `json:"retry_at,omitzero"`

	// calls are stored with the entry, in the table of calls.
	calls []loggedCall
	// mayPass says that an ending's cause may go away by itself. It is not stored.
	mayPass bool
	// isOfWorkflow says that an ending came of planning a workflow, and so may rest on intentions. It is not stored.
	isOfWorkflow bool
}

// noKey is the Key of a message whose sender has no limits.
const noKey = "none"

// stamped gives an entry its id and its time.
func stamped(e *entry) *entry {
	e.ID = ids.Ordered()
	e.At = storage.Time(storage.Now())
	return e
}

// stoppedBy and failedIn return the entry that ends a run short of an answer.
func stoppedBy(reason Reason, detail string) *entry {
	return &entry{Type: entryEnded, Status: StatusStopped, Reason: reason, Detail: detail}
}

func failedIn(reason Reason, detail string) *entry {
	return &entry{Type: entryEnded, Status: StatusFailed, Reason: reason, Detail: secret.Redact(detail)}
}

func failedInModel(err *agx.Error) *entry {
	return &entry{Type: entryEnded, Status: StatusFailed, Reason: ReasonModel, Error: err}
}

// threadID returns that of the thread which the entry is about.
func (e *entry) threadID() threadID { return threadID{parent: e.Parent, agent: e.Agent} }

// isOverflow reports whether a provider refused a step's prompt as too long.
func (e *entry) isOverflow() bool { return e.Error != nil && e.Error.Kind == agx.KindContextLength }

// stoppedShort reports whether a reply was cut or refused.
func (e *entry) stoppedShort() bool { return e.Incomplete || e.StopReason == agx.StopRefusal }

// whyShort returns the word for what stopped a reply short.
func (e *entry) whyShort() string {
	return cmp.Or(string(e.Reason), string(e.StopReason), string(agx.StatusIncomplete))
}

// decodeEntry reads only the id and the time of an entry whose type is unknown. Its other keys may mean anything.
func decodeEntry(body jsonx.Value) (*entry, error) {
	e := &entry{Type: entryType(body.Get("type").Text())}
	if e.Type.known() {
		return e, jsonx.Unmarshal(body, e)
	}
	e.ID = body.Get("id").Text()
	_ = e.At.UnmarshalJSON(body.Get("at")) // it is only for display
	return e, nil
}

// EntryID implements durable.Entry.
func (e *entry) EntryID() string { return e.ID }

// Supersedes implements durable.Entry. A tool call's first result stands.
func (e *entry) Supersedes(fact *entry) bool {
	return e.Result != nil && e.Call == cmp.Or(fact.Replaces, fact.Call)
}

// Unknown implements durable.Entry.
func (e *entry) Unknown() string {
	quote := func(word string) string { return fmt.Sprintf("%q", textx.Excerpt(word, 60)) }
	switch {
	case !e.Type.known():
		return "an entry of the unknown type " + quote(string(e.Type))
	case e.Type == entryDecided && !slices.Contains(actions, e.Action): // it would otherwise pass for an approval
		return "a decision with the unknown action " + quote(string(e.Action))
	case e.Step != "" && !slices.Contains(flow.Kinds, e.Kind):
		return "a step of the unknown kind " + quote(string(e.Kind))
	case e.Type == entryWaiting && actionsFor[e.WaitsFor] == nil:
		return "a call that waits for the unknown " + quote(string(e.WaitsFor))
	}
	return ""
}
