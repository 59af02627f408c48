package agent

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/store"
)

// state is all that is known of a run. It follows from the journal alone, by applying each entry
// in turn, so starting and resuming a run are the same code. Nothing else ever changes it.
type state struct {
	// length is the number of entries that were applied.
	length  int
	started entry
	// key is the id of the API key that started it or last sent it a message. Its calls are under that one's limits.
	key string
	// nextValues are its values, or the last that came with a message, for a run that Send starts after it.
	nextValues map[string]string
	// prompt is the first message that was sent to it.
	prompt agx.Message
	// definition is the team's, as of the last start or resume.
	definition definition
	// limits are those that were set for this run, over the team's.
	limits Limits
	// caller is the last span that the journal holds, and so the parent of further work.
	caller runtrace.Caller

	elapsed time.Duration
	steps   int
	totals  store.Totals
	// stepsBefore is how many it had taken when it last read a message while a call waited. The limit counts from there,
	// as it would have in a new run, so that a user who talks through a long wait does not stop this one.
	stepsBefore int

	// own is the crew of the run's own team, and threads has those of every crew, in the order that they began.
	own     *crew
	threads []*thread
	// inbox holds what the lead has yet to read, oldest first.
	inbox []*mail
	// guarded says that the team has input guards. refusal is the last message that they refused.
	guarded bool
	refusal *entry
	// recordings holds the user's audio that has no transcript yet.
	recordings []agx.Part
	// choices holds what Agent.ForRun has chosen, under the team's present definition.
	choices map[threadID]*entry
	// calls holds every tool call of the run, under each id that it has had.
	calls map[string]*toolCall
	// signals holds those whose waits have not begun, oldest first, by the ids of their steps.
	signals map[string][]*entry
	// forks holds the ids of the runs that were made from it, oldest first.
	forks []string
	// decided is the last decision on any of them.
	decided *entry
	// fatal is the result with which a tool has asked to end the run, until it is resumed.
	fatal *entry
	// ended is the entry that ended the run, or nil if it has been resumed since.
	ended *entry
	// delay is the entry that queued the run for later, or nil if it has been resumed since.
	delay *entry
	// failingSince is the time of the first delay since the run last got on, or zero.
	failingSince time.Time
	// setupFailures counts the times that it has failed for its setup since its last step.
	setupFailures int
	// unknown describes the first entry that this program does not understand, if there is one.
	unknown string

	// inConversation is how many of the lead's messages have been added to the conversation.
	inConversation int
}

// fold computes a run's state from its journal.
func fold(entries []*entry) *state {
	s := &state{
		own:     newCrew(nil),
		calls:   map[string]*toolCall{},
		signals: map[string][]*entry{},
		choices: map[threadID]*entry{},
	}
	for _, e := range entries {
		s.apply(e)
	}
	return s
}

// lead returns the thread of the agent that answers the user.
func (s *state) lead() *thread {
	if s.own.lead == nil { // an imported journal may be anything
		return s.threadIn(s.own, "")
	}
	return s.own.lead
}

func (s *state) endedAs(status Status) bool { return s.ended != nil && s.ended.Status == status }

// isFinished reports whether the user has the answer, with nothing left to read or to wait for.
func (s *state) isFinished() bool {
	return s.lead().answer != nil && len(s.inbox) == 0 && len(s.lead().aside) == 0 && s.fatal == nil
}

// apply brings the state up to date with the journal's next entry.
func (s *state) apply(e *entry) {
	s.length++
	s.elapsed = max(s.elapsed, time.Duration(e.ElapsedMS)*time.Millisecond)
	s.totals = s.totals.Add(e.Totals)
	for c := s.crewOf(e.Parent); c != s.own; c = c.outer() {
		c.totals = c.totals.Add(e.Totals)
	}
	if e.Key != "" {
		s.key = e.Key
	}
	if e.Key == noKey {
		s.key = ""
	}
	s.caller = cmp.Or(e.Trace, s.caller)
	if s.unknown == "" {
		s.unknown = e.Unknown()
	}
	if len(e.Values) > 0 && e.Type != entryTeamStarted {
		s.nextValues = e.Values
	}
	if s.prompt.Role == "" && e.Message != nil && (e.Type == entryUserMessage || e.Type == entryMessageSent) {
		s.prompt = *e.Message
	}

	switch e.Type {
	case entryStarted:
		s.applyStart(e)
	case entryResumed:
		s.applyResume(e)
	case entryUserMessage:
		s.applyUserMessage(e)
	case entryModelReplied:
		s.applyReply(e)
	case entryModelFailed:
		s.applyFailure(e)
	case entryCheckpoint:
		s.applyCheckpoint(e)
	case entryShortened:
		s.applyExcerpts(e)
	case entryRouted, entryTeamStarted, entryToolStarted, entryToolWithdrawn, entryToolFinished,
		entryWaiting, entryDecided, entryTimerSet:
		s.applyToCall(e)
	case entrySignalled:
		s.applySignal(e)
	case entryForked:
		s.forks = append(s.forks, e.To)
	case entryReturned:
		s.applyReturn(e)
	case entryMessageSent, entryMessagePassed, entryMessageRefused, entryMessageRead, entryResultRead:
		s.applyToInbox(e)
	case entryHandedOff:
		s.applyToCall(e)
		s.crewOf(e.Parent).handTo(e.To)
	case entryHalted:
		s.thread(e).answer = e
	case entryChosen:
		s.choices[e.threadID()] = e
	case entryDelayed:
		s.delay = e
		s.failingSince = cmp.Or(s.failingSince, e.At)
	case entryEnded:
		s.applyEnd(e)
	}
}

func (s *state) applyStart(e *entry) {
	s.started = *e
	s.definition = definition{text: e.Definition, file: e.File}
	s.limits = e.Limits
	s.guarded = e.Guarded != nil && *e.Guarded

	for agent, recalled := range e.Memories {
		s.own.memories[agent] = recalled.memory()
	}
	leads := recollection{Summary: e.Summary, Cut: e.Cut, Read: e.Read, Excerpts: e.Excerpts, Tokens: e.Tokens}
	s.own.memories[e.Agent] = leads.memory()
	s.thread(e).beginAs(e)

	for i := range e.Unread {
		s.inbox = append(s.inbox, &mail{id: e.ID + "." + strconv.Itoa(i), message: e.Unread[i]})
	}
}

func (s *state) applyResume(e *entry) {
	s.delay = nil
	s.limits = e.Limits.or(s.limits)
	if e.Definition != nil {
		s.definition = definition{text: e.Definition, file: e.File}
		clear(s.choices)
	}
	if e.Guarded != nil {
		s.guarded = *e.Guarded
	}
	if s.ended == nil {
		return
	}

	// A person has chosen to go on, so what stopped the run must not stop it again at once.
	s.ended = nil
	s.fatal = nil
	for _, t := range s.threads {
		t.forgetRepeats()
		t.emptyTurns = min(t.emptyTurns, maxEmptyTurns-1)
		if t == s.lead() && t.answer != nil && t.answer.stoppedShort() {
			t.answer = nil
		}
	}
}

func (s *state) applyUserMessage(e *entry) {
	if e.Message == nil || s.thread(e) != s.lead() {
		return
	}
	if len(s.recordings) == 0 {
		s.hear(*e.Message)
		return
	}

	// It is the transcript of the first, and only adds to the message that is being answered.
	s.recordings = s.recordings[1:]
	current := s.lead().current
	s.hear(*e.Message)
	s.lead().current = current
}

// hear gives the lead a message of the user's.
func (s *state) hear(message agx.Message) {
	s.own.hear(message)
	for _, part := range message.Content {
		if isAudio(part) {
			s.recordings = append(s.recordings, part)
		}
	}
	s.failingSince = time.Time{}
	if s.ended == nil {
		// The transaction that stores a run's first message adds it to the conversation. The rest follow at its end.
		s.inConversation = max(s.inConversation, 1)
	}
}

// countStep counts a step of a thread's for the run, and for each crew that the thread is within.
func (s *state) countStep(t *thread) {
	s.steps++
	s.setupFailures = 0
	for c := t.crew; c != s.own; c = c.outer() {
		c.steps++
	}
}

func (s *state) applyReply(e *entry) {
	t := s.thread(e)
	s.countStep(t)
	s.failingSince = time.Time{}
	if e.Message == nil {
		return
	}
	t.messages = append(t.messages, *e.Message)
	t.overflowed = false
	t.emptyTurns = 0
	if t == s.lead() {
		s.recordings = nil
	}
	maps.Copy(t.called, e.Origins)
	// The usage of a turn with hosted work adds up all the provider's inner calls, and so is no measure of the history.
	if e.Usage != nil && !slices.ContainsFunc(e.Message.Content, isHostedWork) {
		t.tokens = max(e.Usage.PromptTokens()+e.Usage.OutputTokens, e.HitTokens)
	}
	for _, part := range e.Message.Content {
		if part.Type == agx.PartToolCall {
			s.openCall(t, part, e)
		}
	}
	if e.StopReason == agx.StopPause {
		t.pauses++
		t.saidInPauses += e.Message.Text()
		return
	}
	e.saidBefore = t.saidInPauses
	t.pauses = 0
	t.saidInPauses = ""
	if len(t.open) == 0 {
		t.answer = e
	}
}

// maxEmptyTurns is how many empty turns in a row stop a run.
const maxEmptyTurns = 2

// askAgain follows an empty turn, since the same prompt tends to get the same silence. It stays in the thread,
// because the reasoning of the next reply may be signed together with it.
const askAgain = "Your last reply was empty. Please give your answer now, or call a tool if there is more to do."

func (s *state) applyFailure(e *entry) {
	if e.Late {
		return
	}
	t := s.thread(e)
	if e.isOverflow() && e.ForSummary {
		t.piecesRefused++
	}
	if !e.ForSummary {
		t.overflowed = e.isOverflow()
	}
	if !e.Empty {
		return
	}
	s.countStep(t)
	t.emptyTurns++
	if t.emptyTurns == 1 {
		again := agx.User(askAgain)
		again.Agent = t.agent
		t.messages = append(t.messages, again)
	}
}

func (s *state) applyCheckpoint(e *entry) {
	t := s.thread(e)
	s.failingSince = time.Time{}
	if e.Read != nil && e.Read.Message < e.Cut {
		t.unfinished = e
		return
	}
	s.countStep(t)
	t.unfinished = nil
	t.checkpoint = e
	t.messagesAtCheckpoint = len(t.messages)
	t.currentAtCheckpoint = t.current
	t.tokens = 0
	t.overflowed = false
}

func (s *state) applyExcerpts(e *entry) {
	t := s.thread(e)
	maps.Copy(t.excerpts, e.Excerpts)
	t.tokens = 0
	t.overflowed = false
}

func (s *state) applyEnd(e *entry) {
	s.ended = e
	s.delay = nil
	s.failingSince = time.Time{}
	if e.Reason == ReasonSetup {
		s.setupFailures++
	}
	s.readAtEnd(e.Status != StatusCancelled)
	s.inConversation = len(s.lead().messages) // the same transaction added them
}
