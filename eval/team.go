package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A team's trial is a run of its own, so that a real tool is no more repeated after a crash than in any other run.

// spentByTeams adds up the calls of an evaluation's runs.
func (r *Runner) spentByTeams(ctx context.Context, t *batchrun.Table) (store.Totals, error) {
	rec, err := batchrun.ReadRecord[record](ctx, t)
	if err != nil || !rec.HasTeam {
		return store.Totals{}, err
	}
	const clocksMayDiffer = time.Hour
	since := storage.Time(t.Conversation.Created).Add(-clocksMayDiffer)
	report, err := r.store.Usage(ctx, store.UsageQuery{Team: storage.TrialTeam(t.RunID), Since: since})
	if err != nil {
		return store.Totals{}, err
	}
	return report.Total, nil
}

// forTeam returns the turns before a case's question, which begin with the suite's, and the run's input.
func (e *evaluation) forTeam(c Case) (history []agx.Message, in agent.Input, err error) {
	req, err := e.requestFor(c, Candidate{})
	if err != nil {
		return nil, in, err
	}
	history = req.Messages
	in = agent.Input{Files: req.Files, Values: c.Values}
	if c.Prompt == "" && (c.Request == nil || len(c.Request.Messages) == 0) { // its question is a file
		return history, in, nil
	}

	last := history[len(history)-1]
	if last.Role != agx.RoleUser {
		return nil, in, errs.Invalid("prompt", "a team needs one, or messages that end with the user's")
	}
	in.Prompt = last.Text()
	for _, part := range last.Content {
		if url := cmp.Or(part.ImageURL, part.FileURL); url != "" {
			in.Files = append(in.Files, agx.File{URL: url, Name: part.Name, Detail: part.Detail})
		}
	}
	return history[:len(history)-1], in, nil
}

// teamTrial is one run of a team on a case.
type teamTrial struct {
	runs *agent.Runner
	// key is the run's idempotency key, by which it is found again.
	key          string
	evaluationID string
	history      []agx.Message
	input        agent.Input
	standIns     *standIns
}

func (a *attempt) askTeam(ctx context.Context, s *batchrun.Sender, id trialID) answer {
	c := a.Suite.Cases[id.Case]
	who := a.Entrants[id.Entrant]
	history, in, err := a.forTeam(c)
	if err != nil {
		return answer{Error: agx.AsError(err)}
	}
	t := &teamTrial{evaluationID: a.pass.Table.RunID, history: history, input: in}
	t.key = fmt.Sprintf("%s/%d/%d/%d", storage.TrialTeam(t.evaluationID), id.Case, id.Entrant, id.Repeat)
	t.standIns = newStandIns(&a.plan, c, who)

	team := t.standIns.team(who.Team)
	team.Name = storage.TrialTeam(t.evaluationID)
	owned := a.runner.store.As(a.pass.Table.Conversation.Owner)
	// Only an agent's own turn can be refused and taken again. A workflow, a tool or a guard would keep the refusal as
	// its outcome, so those are let finish, and none is begun once the limit is reached.
	if s.IsSpent() {
		return answer{Error: agx.AsError(batchrun.ErrHeldBack)}
	}
	isWorkflow := hasWorkflow(who.Team)
	mustFinish := func(ctx context.Context) bool { return isWorkflow || agent.ClientFrom(ctx) != nil }
	client := s.Limit(a.runner.client, mustFinish)
	runs, err := agent.NewRunner(agent.Options{Client: client, Store: owned, Teams: []*agent.Team{team}})
	if err != nil {
		return answer{Error: agx.AsError(err)}
	}
	t.runs = runs

	// The run can be left at any step, so it need not use up the grace that a lone request gets.
	runCtx, leave := context.WithCancel(ctx)
	defer leave()
	stopWatching := context.AfterFunc(a.pass.Allowed.Stopping, leave)
	defer stopWatching()
	run, err := t.carryOut(runCtx)

	isAnswered := run != nil && run.Status == agent.StatusCompleted
	switch {
	case !isAnswered && (runCtx.Err() != nil || s.IsHeldBack() || a.wasCancelledWith(ctx, run)):
		return answer{Error: agx.AsError(batchrun.ErrHeldBack)}
	case run == nil || (err != nil && !errors.Is(err, agent.ErrUnfinished)):
		return answer{Error: agx.AsError(err)}
	}
	return t.answerOf(ctx, run)
}

// wasCancelledWith reports whether a trial's run, which may be nil, has been cancelled together with its evaluation.
// The run can hear of that before the pass does.
func (a *attempt) wasCancelledWith(ctx context.Context, run *agent.Run) bool {
	if run == nil || run.Status != agent.StatusCancelled {
		return false
	}
	whole, err := a.runner.runs.Get(ctx, a.pass.Table.RunID)
	return err != nil || whole.Status == agent.StatusCancelled
}

// carryOut starts the run, or goes on with the one that an earlier pass has left.
func (t *teamTrial) carryOut(ctx context.Context) (*agent.Run, error) {
	id, err := batchrun.RunByKey(ctx, t.runs.Store(), t.key)
	if err != nil {
		return nil, err
	}
	if id == "" {
		return t.start(ctx)
	}
	run, err := t.runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}

	err = eachEvent(ctx, t.runs, run, t.standIns.recall)
	if err != nil || run.Status == agent.StatusStopped { // a limit or a guard has had its say
		return run, err
	}
	return resumeOnceFree(ctx, t.runs, run.ID, agent.Limits{})
}

func (t *teamTrial) start(ctx context.Context) (*agent.Run, error) {
	in := t.input
	if len(t.history) > 0 {
		conversation, err := t.runs.Store().Create(ctx, t.history...)
		if err != nil {
			return nil, err
		}
		in.Conversation = conversation
	}
	in.IdempotencyKey = t.key
	in.Metadata = map[string]string{TeamName: t.evaluationID}
	return t.runs.Run(ctx, in)
}

// answerOf takes a run that has ended or waits.
func (t *teamTrial) answerOf(ctx context.Context, run *agent.Run) answer {
	got := answer{Output: Output{Text: run.Answer, Run: run.ID}}
	got.Output.charge(run.Totals, time.Duration(run.ElapsedMS)*time.Millisecond)
	steps, err := stepsOf(ctx, t.runs, run)
	got.Output.Calls = steps.Calls
	got.Output.Warnings = slices.Concat(t.standIns.warnings(), steps.Warnings)
	if err != nil {
		got.Error = agx.AsError(errs.Store(err))
		return got
	}

	switch {
	case run.Status == agent.StatusCompleted:
	case run.Status == agent.StatusStopped && run.Reason != agent.ReasonUnpriced:
		got.Stopped = fmt.Sprintf("the run stopped (%s): %s", run.Reason, run.Detail)
	case run.Status == agent.StatusWaiting:
		message := "a call of " + run.Waiting[0].Tool + " would wait for a person; give the case a result for that tool"
		got.Error = &agx.Error{Kind: agx.KindUnsupported, Message: message}
		_, _ = t.runs.Cancel(ctx, run.ID) // or it would stand among those that wait; nobody can go on with it either way
	case run.Error != nil:
		got.Error = run.Error
	default:
		message := strings.TrimSuffix(fmt.Sprintf("the run is %s: %s", run.Status, run.Detail), ": ")
		got.Error = &agx.Error{Kind: agx.KindInternal, Message: message}
	}
	return got
}

// stepsOf returns the calls and the warnings of all the run's agents. A supervisor's routes are no calls of tools.
func stepsOf(ctx context.Context, runs *agent.Runner, run *agent.Run) (Output, error) {
	var out Output
	hasRouted := false
	err := eachEvent(ctx, runs, run, func(ev agent.Event) {
		hasRouted = hasRouted || ev.Name == agent.RouteStarted
		if ev.Name != agent.ModelReplied || ev.Response == nil {
			return
		}
		turn := outputOf(ev.Response)
		out.Calls = append(out.Calls, turn.Calls...)
		out.Warnings = append(out.Warnings, turn.Warnings...)
	})
	out.Calls = slices.DeleteFunc(out.Calls, func(call ToolCall) bool { return hasRouted && call.Name == "route" })
	slices.Sort(out.Warnings) // each turn repeats those about the settings
	out.Warnings = slices.Compact(out.Warnings)
	return out, err
}
