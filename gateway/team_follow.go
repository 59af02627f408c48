package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// No event says that a run has come to rest without ending, as when it waits for a person. So it is also looked at:
// often while one of its calls waits, and otherwise now and then, which also notices a key that was revoked.
const (
	lookWhileWaiting = 100 * time.Millisecond
	lookOtherwise    = 3 * time.Second
	// saveTimeout bounds the write that lets the client's next message find the run.
	saveTimeout = 10 * time.Second
)

// follow tells the client what the team says, until the run has ended or can do nothing for now. The run goes on if the
// client hangs up.
func (t *teamTurn) follow(run *agent.Run, out *reply) (*agx.Response, error) {
	ctx, cancel := t.x.UntilDrain()
	defer cancel()
	stopWatching := context.AfterFunc(t.x.CallerCtx(), cancel)
	defer stopWatching()

	words := &teller{out: out, streams: t.in.Read.Stream}
	words.tellWhole(t.unheardAnswer())
	// However the turn ends, the client may keep what it was told, and its next message must then find the run.
	defer func() { t.saveReply(ctx, run, words.said.String()) }()

	rested, err := t.awaitRest(ctx, run, words)
	switch {
	case err != nil && t.x.Front.IsDraining() && t.x.CallerCtx().Err() == nil:
		rested = run
		words.tellWhole(stillWorking(run, "This server is restarting."))
	case err != nil:
		return nil, err
	case rested.Status == agent.StatusFailed:
		return nil, t.failureOf(rested)
	default:
		words.tellLast(t.lastWords(rested))
		words.tellWhole(t.standing(rested))
	}
	return t.responseOf(rested, words.said.String()), nil
}

func (t *teamTurn) saveReply(ctx context.Context, run *agent.Run, said string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	if err := t.recall.SaveRunReply(ctx, t.user(), referableID(t.in), run.Conversation, run.ID, said); err != nil {
		t.x.LogError("storing a team's reply", err) // the next message then quotes the history to a new run
	}
}

// unheardAnswer returns what the previous run has answered since the client last heard from it, as after an approval.
func (t *teamTurn) unheardAnswer() string {
	if t.previous == nil {
		return ""
	}
	heard := strings.TrimSpace(t.earlier[len(t.earlier)-1].Text())
	if strings.HasSuffix(heard, strings.TrimSpace(t.previous.Answer)) {
		return ""
	}
	return t.previous.Answer
}

// awaitRest returns the run as it stands when it has come to rest.
func (t *teamTurn) awaitRest(ctx context.Context, run *agent.Run, words *teller) (*agent.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	defer follower.Wait()
	defer cancel()
	events := make(chan agent.Event)
	ended := make(chan error, 1)
	follower.Go(func() { ended <- t.forwardEvents(ctx, run, events) })

	heard := run.Sequence
	pause := lookOtherwise
	if len(run.Waiting) > 0 {
		pause = lookWhileWaiting
	}
	look := time.NewTicker(pause)
	defer look.Stop()
	for {
		select {
		case ev := <-events:
			heard = max(heard, ev.Sequence)
			words.hear(&ev)
			if ev.Name == agent.RunWaiting || ev.Name == agent.RunDelayed {
				look.Reset(lookWhileWaiting)
			}
		case err := <-ended:
			if err != nil {
				return nil, err
			}
			return t.runner.Get(ctx, run.ID)
		case <-look.C:
			now, isResting, err := t.lookAt(ctx, run.ID, heard)
			if err != nil || isResting {
				return now, err
			}
			if len(now.Waiting) == 0 {
				look.Reset(lookOtherwise)
			}
		}
	}
}

func (t *teamTurn) forwardEvents(ctx context.Context, run *agent.Run, events chan<- agent.Event) (err error) {
	defer httpapi.RecoverInto(&err)
	for ev, err := range t.runner.Events(ctx, run.ID, run.Sequence) {
		if err != nil {
			return err
		}
		select {
		case events <- ev:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// lookAt reports whether a run can do nothing for now, and the client has had all its events up to heard.
func (t *teamTurn) lookAt(ctx context.Context, id string, heard int) (run *agent.Run, isResting bool, err error) {
	if err := t.x.RecheckKey(ctx); err != nil && ctx.Err() == nil {
		return nil, false, err
	}
	run, err = t.runner.Get(ctx, id)
	if err != nil || run.Sequence > heard {
		return run, false, err
	}
	if run.Status != agent.StatusQueued && run.Status != agent.StatusInterrupted {
		return run, run.Status == agent.StatusWaiting, nil
	}
	const worthWaiting = 30 * time.Second
	hasWorker, err := t.runner.HasWorker(ctx, id)
	return run, !hasWorker || time.Until(run.RetryAt) > worthWaiting, err
}

// lastWords returns the answer, or else what the agent has said to the user's newest message in this turn.
func (t *teamTurn) lastWords(run *agent.Run) string {
	if run.Status == agent.StatusCompleted || run.Unread > 0 {
		return run.Answer
	}
	// The answer to a question, or a message that a guard refuses, adds no message at which the search would stop.
	// But a run that is as it was has had these words before, and the repeat gets what the first request got.
	from := 0
	if t.previous != nil && t.previous.ID == run.ID && t.previous.Sequence < run.Sequence {
		from = min(len(t.previous.Messages), len(run.Messages))
	}
	for _, m := range slices.Backward(run.Messages[from:]) {
		if m.Role == agx.RoleUser {
			break
		}
		if m.Role == agx.RoleAssistant && m.Text() != "" {
			return m.Text()
		}
	}
	return ""
}

// standing says in words why a run has no answer, or returns "".
func (t *teamTurn) standing(run *agent.Run) string {
	switch run.Status {
	case agent.StatusCompleted:
		return ""
	case agent.StatusWaiting:
		return waitsInWords(run)
	case agent.StatusCancelled:
		return fmt.Sprintf("The work was cancelled (run %s).", run.ID)
	case agent.StatusStopped:
		return fmt.Sprintf("The team stopped before it had an answer: %s (run %s).", t.reasonOf(run), run.ID)
	}
	if run.RetryAt.IsZero() {
		return stillWorking(run, "No worker has this team at present.")
	}
	return stillWorking(run, "A model is failing, and will be tried again.")
}

// reasonOf keeps the details from an end user, since they may quote what a guard has refused.
func (t *teamTurn) reasonOf(run *agent.Run) string {
	if run.Detail != "" && t.x.Key.Has(access.ScopeCall) {
		return run.Detail
	}
	return strings.ReplaceAll(string(run.Reason), "_", " ")
}

func stillWorking(run *agent.Run, cause string) string {
	return fmt.Sprintf("%s The work is kept (run %s); write again later for the answer.", cause, run.ID)
}

func waitsInWords(run *agent.Run) string {
	var lines []string
	for _, call := range run.Waiting {
		switch call.WaitsFor {
		case agent.WaitAnswer:
			lines = append(lines, call.Question)
		case agent.WaitApproval:
			lines = append(lines, fmt.Sprintf("The call of %s waits for a person's approval (run %s, call %s). "+
				"Write again once it is decided.", call.Tool, run.ID, call.Call))
		default:
			lines = append(lines, fmt.Sprintf("The call of %s waits for its result (run %s, call %s). "+
				"Write again once it has one.", call.Tool, run.ID, call.Call))
		}
	}
	return strings.Join(lines, "\n\n")
}

// failureOf shows no more of a failure than the server's routes for runs do. An end user gets only the words of their
// own key's limits, since a provider's may quote the team's prompt.
func (t *teamTurn) failureOf(run *agent.Run) error {
	message := "the team failed: " + run.Detail
	switch {
	case run.Error != nil && run.Error.Code == access.Code:
		return run.Error
	case !t.x.Key.Has(access.ScopeCall) || (run.Error == nil && run.Detail == ""):
		message = "the team could not answer"
	case run.Reason == agent.ReasonSetup && !t.x.IsAdmin():
		message = httpapi.SetupFailed
	case run.Reason == agent.ReasonPanic:
		message = httpapi.ServerFailed
	case run.Error != nil:
		return run.Error
	}
	return &agx.Error{Kind: agx.KindServer, Message: message}
}

// responseOf counts the usage of this turn alone.
func (t *teamTurn) responseOf(run *agent.Run, said string) *agx.Response {
	var before store.Totals
	if t.previous != nil && t.previous.ID == run.ID {
		before = t.previous.Totals
	}
	after := run.Totals
	return &agx.Response{
		Messages: []agx.Message{agx.Assistant(said)},
		Object:   agx.ResponseObject{StopReason: agx.StopEnd},
		Usage: agx.Usage{
			InputTokens:              after.InputTokens - before.InputTokens,
			CacheCreationInputTokens: after.CacheCreationInputTokens - before.CacheCreationInputTokens,
			CacheReadInputTokens:     after.CacheReadInputTokens - before.CacheReadInputTokens,
			OutputTokens:             after.OutputTokens - before.OutputTokens,
			ReasoningOutputTokens:    after.ReasoningOutputTokens - before.ReasoningOutputTokens,
		},
	}
}
