package agent

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// A message to a run that has ended either has that run go on, or starts the conversation's next one.

// hasCallsToKeep reports whether a run that has ended could go on, and has a call that waits, was approved, or has
// a result that its agent has yet to tell. The next run would give that call up.
func (j journal) hasCallsToKeep(s *state) bool {
	if s.hasWorkflowToKeep() && !j.Row.Imported {
		return j.checkNotLeftBehind(s) == nil
	}
	if s.ended == nil || s.endedAs(StatusCancelled) || s.ended.Reason == ReasonTool || j.Row.Imported {
		return false
	}
	if s.setupFailures >= 2 { // as when the call's agent is gone, so that the user would never be answered again
		return false
	}
	isPending := func(c *toolCall) bool { return c.waiting != nil || c.decided != nil }
	isUntold := func(m *mail) bool { return m.call != nil }
	hasCalls := slices.ContainsFunc(s.openCalls(), isPending) || slices.ContainsFunc(s.inbox, isUntold)
	return hasCalls && j.checkNotLeftBehind(s) == nil
}

// hasWorkflowToKeep reports whether a run that has ended could go on, and has called a workflow that is halfway.
// Only a cancellation gives that up, since it may have taken a payment and not yet sent the goods.
func (s *state) hasWorkflowToKeep() bool {
	couldGoOn := s.endedAs(StatusFailed) || s.endedAs(StatusStopped)
	return couldGoOn && !s.lead().isWorkflow() && s.hasWorkflow()
}

// reopenFor queues such a run again, unless it would only stop again.
func (j journal) reopenFor(s *state, forWorkers bool) error {
	switch reason := s.ended.Reason; reason {
	case ReasonSteps, ReasonTokens, ReasonUSD, ReasonTime, ReasonUnpriced:
		const format = "run %s has stopped (%s) with a call that is not done; resume it with a higher limit, or cancel it"
		return storage.Conflictf(format, j.Row.ID, reason)
	case ReasonStep, ReasonTool, ReasonPanic:
		if s.hasWorkflow() {
			return storage.HalfwayConflict(j.Row)
		}
	}
	resumed := stamped(&entry{Type: entryResumed})
	s.apply(resumed)
	j.Row.Managed = j.Row.Managed || forWorkers
	return j.queue(resumed)
}

// startNext queues the run that follows one that has ended.
func (r *Runner) startNext(
	ctx context.Context, last journal, s *state, c *storage.Conversation, m *Message, sent *entry,
) (*Run, error) {
	in := Input{Values: s.nextValues, Metadata: s.started.Metadata, Limits: s.started.Limits}
	in.NoReplyCache = m.NoReplyCache
	if len(m.Values) > 0 {
		in.Values = m.Values
	}

	var next *newRun
	switch team := r.teams[last.Row.Team]; {
	case team != nil:
		next = r.newRunOf(ctx, team, &in, sent.Message)
	case m.Managed && !last.Row.Managed: // no worker may ever come for it
		return nil, errs.Invalid("team", "there is no team %q here", last.Row.Team)
	case last.Row.Imported: // its definition names commands that nobody here has vouched for
		return nil, storage.Conflictf("the run was imported, so the next one must be started with its team")
	default:
		next = newRunLike(ctx, last, s, &in, sent.Message)
	}
	next.prompt.ID = sent.ID
	next.managed = last.Row.Managed || m.Managed
	next.queued = true
	if !access.HasCaller(ctx) { // or else a command could lift the limits of the key that the conversation is under
		next.started.Key = s.key
	}

	row, _, err := r.insert(last.Tx, next, c)
	if err != nil {
		return nil, err
	}
	j := journalOf(last.Tx, row)
	entries, err := j.All()
	return j.describe(fold(entries)), err
}

// newRunLike returns a run under the definition that the last one had. Whoever works on it has the team, and goes on
// under the present one.
func newRunLike(ctx context.Context, last journal, s *state, in *Input, prompt *agx.Message) *newRun {
	run := newRunUnder(ctx, s.definition, in, prompt)
	run.teamName = last.Row.Team
	run.started.Agent = s.lead().agent
	run.started.TeamLimits = s.started.TeamLimits
	if s.guarded {
		run.started.Guarded = new(true)
	}
	return run
}
