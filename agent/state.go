package agent

import (
	"cmp"
	"maps"
	"slices"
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
	// definition is the team's, as of the last start or resume.
	definition definition
	// limits are those that were set for this run, over the team's.
	limits Limits
	// caller is the last span that the journal holds, and so the parent of further work.
	caller runtrace.Caller

	elapsed time.Duration
	steps   int
	totals  store.Totals

	// threads has one for each agent that has had a task. The first, the lead, answers the user.
	threads []*thread
	// calls holds every tool call of the run, under each id that it has had.
	calls map[string]*toolCall
	// decided is the last decision on any of them.
	decided *entry
	// ended is the entry that ended the run, or nil if it has been resumed since.
	ended *entry
	// delay is the entry that queued the run for later, or nil if it has been resumed since.
	delay *entry
	// failingSince is the time of the first delay since the run last got on, or zero.
	failingSince time.Time
	// unknown describes the first entry that this program does not understand, if there is one.
	unknown string

	// fromUser is how many of the lead's messages are the user's: the prompt, and the transcripts of its audio.
	fromUser int
	// inConversation is how many of the lead's messages have been added to the conversation.
	inConversation int
}

// thread is one agent's side of a run.
type thread struct {
	agent    string
	messages []agx.Message
	// open holds the tool calls of its last reply, until all of them have results.
	open []*toolCall
	// answer is its last reply, if that called no tool and it has had no task since.
	answer *entry
	// rounds holds a hash of each finished round of tool calls, to notice loops.
	rounds []uint64
	// called holds the origins of the tools that it has called.
	called origins
	// emptyTurns counts its empty turns since its last reply.
	emptyTurns int

	// tokens is the size of its last prompt and reply. overflowed says that the provider refused the next as too long.
	tokens     int
	overflowed bool
	// checkpoint is its latest summary, and messagesAtCheckpoint is how many messages it had then.
	checkpoint           *entry
	messagesAtCheckpoint int
	// unfinished is a summary that has more pieces to read, and piecesRefused counts the pieces that were too long.
	unfinished    *entry
	piecesRefused int
	// excerpts holds the results of which it is shown only a part.
	excerpts excerpts
}

// hasNextTurn reports whether the agent is to be asked for its next message.
func (t *thread) hasNextTurn() bool {
	return len(t.open) == 0 && len(t.messages) > 0 && t.answer == nil
}

// fold computes a run's state from its journal.
func fold(entries []*entry) *state {
	s := &state{calls: map[string]*toolCall{}}
	for _, e := range entries {
		s.apply(e)
	}
	if len(s.threads) == 0 { // an imported journal may be anything
		s.thread("")
	}
	return s
}

func (s *state) lead() *thread { return s.threads[0] }

func (s *state) endedAs(status Status) bool { return s.ended != nil && s.ended.Status == status }

// thread returns an agent's thread, which it adds the first time.
func (s *state) thread(agent string) *thread {
	if i := slices.IndexFunc(s.threads, func(t *thread) bool { return t.agent == agent }); i >= 0 {
		return s.threads[i]
	}
	t := &thread{agent: agent, called: origins{}, excerpts: excerpts{}}
	s.threads = append(s.threads, t)
	return t
}

// originsFor returns a copy of the origins of the tools that an agent has called.
func (s *state) originsFor(agent string) origins {
	for _, t := range s.threads {
		if t.agent == agent {
			return maps.Clone(t.called)
		}
	}
	return nil
}

// apply brings the state up to date with the journal's next entry.
func (s *state) apply(e *entry) {
	s.length++
	s.elapsed = max(s.elapsed, time.Duration(e.ElapsedMS)*time.Millisecond)
	s.totals = s.totals.Add(e.Totals)
	s.caller = cmp.Or(e.Trace, s.caller)
	if s.unknown == "" {
		s.unknown = e.Unknown()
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
	case entryRouted, entryToolStarted, entryToolWithdrawn, entryToolFinished, entryWaiting, entryDecided:
		s.applyToCall(e)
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

	lead := s.thread(e.Agent)
	lead.tokens = e.Tokens
	maps.Copy(lead.excerpts, e.Excerpts)
	if e.Summary != "" {
		lead.checkpoint = e
	}
}

func (s *state) applyResume(e *entry) {
	s.delay = nil
	s.limits = e.Limits.or(s.limits)
	if e.Definition != nil {
		s.definition = definition{text: e.Definition, file: e.File}
	}
	if s.ended == nil {
		return
	}

	// A person has chosen to go on, so what stopped the run must not stop it again at once.
	s.ended = nil
	for i, t := range s.threads {
		t.rounds = nil
		t.emptyTurns = min(t.emptyTurns, maxEmptyTurns-1)
		if i == 0 && t.answer != nil && t.answer.stoppedShort() {
			t.answer = nil
		}
	}
}

func (s *state) applyUserMessage(e *entry) {
	t := s.thread(e.Agent)
	if e.Message == nil || t != s.lead() {
		return
	}
	t.messages = append(t.messages, *e.Message)
	s.fromUser++
	s.failingSince = time.Time{}
	s.inConversation = max(s.inConversation, 1) // the prompt was added when the run started
}

func (s *state) applyReply(e *entry) {
	t := s.thread(e.Agent)
	s.steps++
	s.failingSince = time.Time{}
	if e.Message == nil {
		return
	}
	t.messages = append(t.messages, *e.Message)
	t.overflowed = false
	t.emptyTurns = 0
	maps.Copy(t.called, e.Origins)
	if e.Usage != nil {
		t.tokens = e.Usage.PromptTokens() + e.Usage.OutputTokens
	}
	for _, part := range e.Message.Content {
		if part.Type == agx.PartToolCall {
			s.openCall(t, part, e)
		}
	}
	if len(t.open) == 0 && e.StopReason != agx.StopPause {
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
	t := s.thread(e.Agent)
	if e.isOverflow() && e.ForSummary {
		t.piecesRefused++
	}
	if !e.ForSummary {
		t.overflowed = e.isOverflow()
	}
	if !e.Empty {
		return
	}
	s.steps++
	t.emptyTurns++
	if t.emptyTurns == 1 {
		t.messages = append(t.messages, agx.User(askAgain))
	}
}

func (s *state) applyCheckpoint(e *entry) {
	t := s.thread(e.Agent)
	s.failingSince = time.Time{}
	if e.Read != nil && e.Read.Message < e.Cut {
		t.unfinished = e
		return
	}
	s.steps++
	t.unfinished = nil
	t.checkpoint = e
	t.messagesAtCheckpoint = len(t.messages)
	t.tokens = 0
	t.overflowed = false
}

func (s *state) applyExcerpts(e *entry) {
	t := s.thread(e.Agent)
	maps.Copy(t.excerpts, e.Excerpts)
	t.tokens = 0
	t.overflowed = false
}

func (s *state) applyEnd(e *entry) {
	s.ended = e
	s.delay = nil
	s.failingSince = time.Time{}
	if len(s.threads) > 0 {
		s.inConversation = len(s.lead().messages) // the same transaction added them
	}
}

// longestLoop is the most rounds in a pattern that isLooping looks for.
const longestLoop = 4

// isLooping reports whether the thread's last rounds are one pattern, repeated so many times.
func (t *thread) isLooping(repeats int) bool {
	for period := 1; period <= longestLoop && repeats <= len(t.rounds)/period; period++ {
		// A list has a period if it equals itself when shifted by that much.
		recent := t.rounds[len(t.rounds)-period*repeats:]
		if slices.Equal(recent[period:], recent[:len(recent)-period]) {
			return true
		}
	}
	return false
}
