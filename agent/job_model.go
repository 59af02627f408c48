package agent

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/thought"
)

// outputCorrections is how often an answer that does not fit Agent.Output goes back to the model.
const outputCorrections = 2

// step is one request to a model on an agent's behalf.
type step struct {
	member  *member
	request *agx.Request
	// position is where in the conversation its calls are filed.
	position int
}

// modelWork prepares a thread's next step: a transcript or a piece of a summary if one is due, and otherwise its turn.
func (d *driver) modelWork(m *member, t *thread, history []agx.Message) work {
	s := step{member: m, position: len(d.history) + len(d.state.lead().messages)}
	if audio := d.nextAudio(); audio != nil {
		s.request = &agx.Request{Model: d.team.Transcriber, File: audio, Metadata: d.metadata}
		return func() report { return d.transcribe(s) }
	}

	// A reset only withdraws live text, so a stream that breaks can always be tried again.
	s.request = &agx.Request{Model: m.Model, Fallback: m.Fallback, RetryMidStream: true, Metadata: d.metadata}
	if cut := t.nextCut(history, m.window); cut > 0 {
		next := t.nextPiece(history, cut, m.window)
		s.request.Messages = next.request
		return func() report { return d.summarize(s, next) }
	}

	s.request.StreamCallback = d.events.liveCallback(m)
	next := turn{
		history:     t.withSummary(history),
		called:      d.state.originsFor(t.agent),
		canShrink:   t.cutAfterOverflow(history, m.window) > 0 || t.largestResult(history).size > minExcerpt*shrinkFactor,
		afterEmpty:  t.emptyTurns > 0,
		hasExcerpts: len(t.excerpts) > 0,
	}
	return func() report { return d.takeTurn(s, next) }
}

// turn is what the job of an agent's turn needs to know of its thread.
type turn struct {
	history []agx.Message
	called  origins
	// canShrink says that there are old turns that could be summarised, or a result that could be shortened.
	canShrink bool
	// afterEmpty says that the agent is being asked again, because its last turn was empty.
	afterEmpty bool
	// hasExcerpts says that the agent needs the tool that reads the rest of a result.
	hasExcerpts bool
}

func (m *member) fillTurn(req *agx.Request, t turn) {
	req.Messages = slices.Concat(m.system, t.history)
	req.Tools = slices.Clone(m.offered) // a hook may change it in place
	if t.hasExcerpts {
		req.Tools = append(req.Tools, readerTool(m.readerName()))
	}
	req.Cache = &agx.Cache{}
	req.MaxTokens = m.MaxTokens
	req.Temperature = m.Temperature
	req.Reasoning = m.Reasoning
	req.Schema = m.Output
	if len(m.Output) > 0 {
		req.Corrections = outputCorrections
	}
}

// takeTurn asks for the agent's next message.
func (d *driver) takeTurn(s step, t turn) report {
	m, err := s.member.upToDate(d.modelCtx, d.team, t.called)
	if err != nil {
		return report{ending: failedIn(ReasonSetup, err.Error())}
	}
	m.fillTurn(s.request, t)

	res, r := d.ask(s)
	d.events.flush()
	r.member = m
	switch {
	case res == nil:
		if t.canShrink && r.fact.isOverflow() {
			r.ending = nil // the next step makes room
		}
	case isEmpty(res):
		r.fact.Empty = true
		r.fact.Detail = "the turn was empty"
	default:
		m.recordReply(r.fact, res, t)
	}
	return r
}

// isEmpty reports whether a model ended its turn, of its own accord, with no answer and no tool call.
func isEmpty(res *agx.Response) bool {
	stop := res.Object.StopReason
	if res.Object.Status != agx.StatusCompleted || stop == agx.StopRefusal || stop == agx.StopPause {
		return false
	}
	reply := res.Messages[0]
	hasMoreThanText := slices.ContainsFunc(reply.Content, func(p agx.Part) bool {
		return p.Type == agx.PartToolCall || p.Type == agx.PartImage || p.Type == agx.PartFile
	})
	return !hasMoreThanText && textx.Blank(withoutThought(reply.Text()))
}

// withoutThought returns what follows a <think> block, which a server with no reasoning parser leaves in the text.
func withoutThought(text string) string {
	trimmed := []byte(strings.TrimSpace(text))
	if _, opens := thought.Opening(trimmed); opens != thought.Yes {
		return text
	}
	_, answer, _ := thought.Split(trimmed)
	return string(answer)
}

func (m *member) recordReply(fact *entry, res *agx.Response, t turn) {
	fact.Type = entryModelReplied
	fact.Message = &res.Messages[0]
	fact.Origins = m.originsOf(fact.Message)
	fact.StopReason = res.Object.StopReason
	fact.Incomplete = res.Object.Status != agx.StatusCompleted
	if fact.stoppedShort() { // the run may go on, if a supervisor gets the reply or if it has calls
		fact.Detail = "the reply stopped with " + fact.whyShort()
	}

	fact.Warnings = slices.Concat(m.takeWarnings(), fact.Warnings)
	if t.afterEmpty {
		const message = "the agent's last turn was empty, so it was asked again"
		fact.Warnings = append(fact.Warnings, agx.Warning{Code: agx.WarnTurnAdded, Message: message})
	}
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
		r.fact.Type = entryUserMessage
		r.fact.Message = &res.Messages[0]
	}
	return r
}

func (r *report) failWithBadOutput(message string) {
	r.fact.Error = &agx.Error{Kind: agx.KindBadOutput, Message: message}
	r.ending = failedInModel(r.fact.Error)
}

// ask makes a step's request, between the hooks. The response is nil if that failed, and otherwise has a message.
// The report always has a fact, with what the step cost. Its type is entryModelFailed until the caller sets another.
func (d *driver) ask(s step) (*agx.Response, report) {
	hooks := &d.runner.hooks
	about := Step{Run: d.runID, Agent: s.member.name, Values: d.values}
	fact := &entry{Type: entryModelFailed, Agent: s.member.name}
	calls := d.newCallLog(s)
	ctx := calls.into(d.modelCtx)
	defer calls.closeInto(fact)

	if hooks.BeforeModel != nil {
		if err := guarded(func() error { return hooks.BeforeModel(ctx, about, s.request) }); err != nil {
			return nil, d.refusedByHook(fact, err)
		}
	}
	var res *agx.Response
	err := guarded(func() (err error) {
		res, err = d.runner.client.Do(d.runner.db().MarkRecorded(ctx), s.request)
		return err
	})
	if err != nil {
		fact.Error = agx.AsError(err)
		return nil, d.withoutReply(fact, failedInModel(fact.Error))
	}

	usage, priced := calls.noteAnswer(res)
	fact.Usage = &usage
	fact.Warnings = res.Warnings
	fact.Withheld = s.member.withheld(s.request, res)
	if hooks.AfterModel != nil {
		if err := guarded(func() error { return hooks.AfterModel(ctx, about, res) }); err != nil {
			return nil, d.refusedByHook(fact, err)
		}
	}
	if len(res.Messages) == 0 { // a hook or middleware may have left none
		res.Messages = []agx.Message{{Role: agx.RoleAssistant}}
	}

	r := report{fact: fact}
	if !priced && res.Cost == nil && !d.limits.USD.IsZero() {
		r.ending = stoppedBy(ReasonUnpriced, "a reply's cost is unknown, so the dollar limit cannot hold")
	}
	return res, r
}

// withheld returns the names of the agent's tools that a reply calls, although a hook took them out of the request.
func (m *member) withheld(req *agx.Request, res *agx.Response) []string {
	var names []string
	for _, call := range res.ToolCalls() {
		isCalled := func(tool agx.Tool) bool { return tool.Name == call.Name }
		wasOffered := req.ToolChoice != "none" && slices.ContainsFunc(req.Tools, isCalled)
		if !wasOffered && slices.ContainsFunc(m.offered, isCalled) {
			names = append(names, call.Name)
		}
	}
	return names
}

func (d *driver) refusedByHook(fact *entry, err error) report {
	fact.Detail = err.Error()
	return d.withoutReply(fact, stoppedBy(ReasonGuard, fact.Detail))
}

// withoutReply reports a step that failed. If the driver itself interrupted it,
// that says nothing of the model or the hook, and the driver knows what comes next.
func (d *driver) withoutReply(fact, ending *entry) report {
	if d.modelCtx.Err() != nil {
		return report{fact: fact}
	}
	return report{fact: fact, ending: ending}
}
