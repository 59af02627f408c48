package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/asker"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/textx"
)

// step is one request to a model on an agent's behalf.
type step struct {
	// ctx ends if the user interrupts.
	ctx     context.Context
	thread  threadID
	member  *member
	request *agx.Request
	// position is where in the conversation its calls are filed.
	position  int
	isSummary bool
	// standsAlone says that it is a workflow's own, and goes on from no earlier request.
	standsAlone bool
}

// modelWork prepares a thread's next step: a transcript or a piece of a summary if one is due, and otherwise its turn.
func (d *driver) modelWork(m *member, t *thread, history []agx.Message) work {
	if d.stepCtx == nil || d.stepCtx.Err() != nil {
		d.stepCtx, d.interrupt = context.WithCancel(d.modelCtx)
	}
	s := step{ctx: d.stepCtx, thread: t.id(), member: m, position: len(d.history) + len(d.state.lead().messages)}
	if t.crew.isInWorkflow() {
		s.ctx = d.modelCtx
	}
	if audio := d.nextAudio(t); audio != nil {
		s.request = &agx.Request{Model: d.team.Transcriber, File: audio, Metadata: d.metadata}
		return uncachingRefused(s, d.transcribe)
	}

	s.request = &agx.Request{
		Model:           m.Model,
		Fallback:        m.Fallback,
		Affinity:        d.conversation, // the start of the history changes with each summary
		ServiceTier:     m.ServiceTier,
		ProviderOptions: m.ProviderOptions,
		Metadata:        d.metadata,
		RetryMidStream:  true, // a reset only withdraws live text, so a stream that breaks can always be tried again
	}
	if cut := t.nextCut(history, m.window); cut > 0 {
		next := t.nextPiece(history, cut, m.window)
		s.request.Messages = next.request
		s.isSummary = true
		return uncachingRefused(s, func(s step) report { return d.summarize(s, next) })
	}

	next := d.nextTurn(m, t, history)
	return uncachingRefused(s, func(s step) report { return d.takeTurn(s, next) })
}

// summarize has the summary so far extended by a piece of the agent's history.
func (d *driver) summarize(s step, p piece) report {
	res, r := d.ask(s)
	switch {
	case res == nil:
		r.fact.ForSummary = true
		if p.canShrink && r.fact.isOverflow() {
			r.ending = nil // the next piece is smaller
		}
	case textx.Blank(withoutThought(res.Text())) || res.Object.StopReason == agx.StopRefusal:
		// Going on with no summary, the agent would have forgotten what it did, and would do it again.
		r.failWithBadOutput("the model gave no summary of the earlier turns")
	case res.Object.Status == agx.StatusIncomplete:
		r.failWithBadOutput("the summary of the earlier turns was cut short")
	default:
		r.fact.Type = entryCheckpoint
		r.fact.Summary = withoutThought(res.Text())
		r.fact.Cut = p.cut
		r.fact.Read = &p.end
	}
	return r
}

// transcribe turns a recording in the prompt into one more message of the user's.
func (d *driver) transcribe(s step) report {
	res, r := d.ask(s)
	switch {
	case res == nil:
	case res.Object.Status == agx.StatusIncomplete:
		r.failWithBadOutput("the transcript of the recording was cut short")
	default:
		d.recordTranscript(s, res.Messages[0], &r)
	}
	return r
}

// recordTranscript passes the words through the input guards, which have so far seen only the recording.
func (d *driver) recordTranscript(s step, transcript agx.Message, r *report) {
	v := d.check(d.modelCtx, d.team.InputGuards, s.thread, transcript)
	if v.ending != nil {
		r.ending = unlessCutOff(d.modelCtx, v.ending)
		return
	}
	if v.refusal != "" {
		transcript = agx.User("[The recording was refused, and its words are left out.]")
		r.fact.Detail = v.refusal
	}
	r.fact.Type = entryUserMessage
	r.fact.Message = &transcript
}

func (r *report) failWithBadOutput(message string) {
	r.fact.Error = &agx.Error{Kind: agx.KindBadOutput, Message: message}
	r.ending = failedInModel(r.fact.Error)
}

// ask makes a step's request, between the hooks. The response is nil if that failed, and otherwise has a message.
// The report always has a fact, with what the step cost. Its type is entryModelFailed until the caller sets another.
func (d *driver) ask(s step) (*agx.Response, report) {
	hooks := &d.runner.hooks
	about := d.stepOf(s.thread)
	fact := &entry{Type: entryModelFailed, Agent: s.thread.agent, Parent: s.thread.parent}
	calls := d.newCallLog(s)
	ctx := asker.With(calls.into(d.underKey(s.ctx)), s.thread.agent)
	ctx, cached := replycache.Follow(ctx)
	defer calls.closeInto(fact)

	if hooks.BeforeModel != nil {
		if err := guarded(func() error { return hooks.BeforeModel(ctx, about, s.request) }); err != nil {
			return nil, refusedByHook(ctx, fact, err)
		}
	}
	var res *agx.Response
	err := guarded(func() (err error) {
		res, err = d.runner.client.Do(d.runner.db().MarkRecorded(ctx), s.request)
		return err
	})

	r := report{fact: fact}
	switch {
	case err == nil:
		fact.HitTokens = cached.Last().Tokens // before a hook makes calls of its own
		r.ending = d.noteReply(s, calls, res, fact)
	case s.ctx.Err() != nil && d.modelCtx.Err() == nil:
		fact.Reason = ReasonInterrupted
		res = wordsSoFar(s.request, err)
		if res == nil {
			fact.Detail = "the user interrupted it"
			return nil, r
		}
		ctx = calls.into(d.modelCtx)
	default:
		fact.Error = agx.AsError(err)
		return nil, withoutReply(ctx, fact, failedInModel(fact.Error))
	}

	if hooks.AfterModel != nil {
		if err := guarded(func() error { return hooks.AfterModel(ctx, about, res) }); err != nil {
			return nil, refusedByHook(ctx, fact, err)
		}
	}
	if len(res.Messages) == 0 { // a hook or middleware may have left none
		res.Messages = []agx.Message{{Role: agx.RoleAssistant}}
	}
	return res, r
}

// noteReply adds to a step's entry what is known of its response. It returns an ending if the run cannot go on after.
func (d *driver) noteReply(s step, calls *callLog, res *agx.Response, fact *entry) *entry {
	usage, priced := calls.noteAnswer(res)
	fact.Usage = &usage
	fact.Warnings = res.Warnings
	fact.Withheld = withheld(s.request, res)
	if !priced && res.Cost == nil && !d.limits.USD.IsZero() {
		return stoppedBy(ReasonUnpriced, "a reply's cost is unknown, so the dollar limit cannot hold")
	}
	return nil
}

// wordsSoFar returns the text that a turn had streamed when it was interrupted, as a reply of its own, or nil.
func wordsSoFar(req *agx.Request, err error) *agx.Response {
	partial := agx.AsError(err).Partial
	if req.StreamCallback == nil || partial == nil || textx.Blank(partial.Text()) {
		return nil
	}
	reply := agx.Assistant(partial.Text())
	reply.ID = messageID(partial)
	return &agx.Response{Messages: []agx.Message{reply}, Object: agx.ResponseObject{Status: agx.StatusIncomplete}}
}

// withheld returns the names of the tools that a reply calls, although its request did not offer them.
func withheld(req *agx.Request, res *agx.Response) []string {
	var names []string
	for _, call := range res.ToolCalls() {
		isCalled := func(tool agx.Tool) bool { return tool.Name == call.Name }
		if strings.EqualFold(req.ToolChoice, "none") || !slices.ContainsFunc(req.Tools, isCalled) {
			names = append(names, call.Name)
		}
	}
	return names
}

func refusedByHook(ctx context.Context, fact *entry, err error) report {
	fact.Detail = err.Error()
	return withoutReply(ctx, fact, stoppedBy(ReasonGuard, fact.Detail))
}

// withoutReply reports a job that failed. If the driver itself ended its context,
// that says nothing of the model or the hook, and the driver knows what comes next.
func withoutReply(ctx context.Context, fact, ending *entry) report {
	return report{fact: fact, ending: unlessCutOff(ctx, ending)}
}

func unlessCutOff(ctx context.Context, ending *entry) *entry {
	if ctx.Err() != nil {
		return nil
	}
	return ending
}
