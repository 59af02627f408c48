package agent

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// state is a fold over a journal, so starting and resuming a run are the same code.
type state struct {
	length     int
	started    entry
	definition jsonx.Value
	file       string
	limits     Limits // set for this run, over the team's
	elapsed    time.Duration
	steps      int
	totals     store.Totals
	threads    []*thread // the first answers the user
	calls      map[string]*call
	ended      *entry
	// asked is how many of the first thread's messages are the user's: the prompt, and transcripts of its audio.
	asked int
	// flushed is how many of the first thread's messages are in the conversation.
	flushed int
}

// thread is one agent's side of a run.
type thread struct {
	agent    string
	messages []agx.Message
	open     []*call // of its last reply, until all have results
	answer   *entry  // its last reply, if that called no tool and it has had no task since
	// turns holds a hash of each finished round of calls, to notice loops.
	turns []uint64
	// size is the tokens of its last prompt and reply; overflowed says that the provider refused the next.
	size       int
	overflowed bool
	checkpoint *entry
	// plainBefore is how many messages it had at the checkpoint. Their reasoning is bound to the old history.
	plainBefore int
}

// call is a tool call and how far it has come.
type call struct {
	id        string
	thread    *thread
	part      agx.Part
	arguments json.RawMessage
	// cut says that the reply ended before the call was whole.
	cut, edited, approved bool
	// begun says that an attempt has started and has no known outcome.
	begun, external bool
	attempts        int
	route           *Route
	waiting         *entry
	result          *agx.Part
}

func fold(entries []*entry) *state {
	s := &state{calls: map[string]*call{}}
	for _, e := range entries {
		s.apply(e)
	}
	if len(s.threads) == 0 { // an imported journal may be anything
		s.thread("")
	}
	return s
}

func (s *state) lead() *thread { return s.threads[0] }

func (s *state) thread(agent string) *thread {
	if i := slices.IndexFunc(s.threads, func(t *thread) bool { return t.agent == agent }); i >= 0 {
		return s.threads[i]
	}
	s.threads = append(s.threads, &thread{agent: agent})
	return s.threads[len(s.threads)-1]
}

func (s *state) apply(e *entry) {
	s.length++
	s.elapsed, s.totals = max(s.elapsed, time.Duration(e.ElapsedMS)*time.Millisecond), s.totals.Add(e.Totals)
	switch e.Type {
	case entryStarted:
		s.started, s.definition, s.file, s.limits = *e, e.Definition, e.File, e.Limits
		s.thread(e.Agent)
	case entryResumed:
		s.resume(e)
	case entryUserMessage:
		if t := s.thread(e.Agent); e.Message != nil && t == s.lead() {
			t.messages, s.flushed = append(t.messages, *e.Message), max(s.flushed, 1) // the first is stored with the start
			s.asked++
		}
	case entryModelReplied:
		s.reply(s.thread(e.Agent), e)
	case entryModelFailed:
		s.thread(e.Agent).overflowed = e.Error != nil && e.Error.Kind == agx.KindContextLength
	case entryCheckpoint:
		t := s.thread(e.Agent)
		s.steps++
		t.checkpoint, t.plainBefore, t.size, t.overflowed = e, len(t.messages), 0, false
	case entryEnded:
		if s.ended = e; len(s.threads) > 0 {
			s.flushed = len(s.lead().messages)
		}
	default:
		if c := s.calls[e.Call]; c != nil && c.result == nil { // the first result stands
			s.advance(c, e)
		}
	}
}

func (s *state) resume(e *entry) {
	if s.limits = e.Limits.or(s.limits); e.Definition != nil {
		s.definition, s.file = e.Definition, e.File
	}
	if s.ended == nil {
		return
	}
	s.ended = nil
	for i, t := range s.threads { // a person chose to go on
		if t.turns = nil; i == 0 && t.answer != nil && t.answer.stoppedShort() {
			t.answer = nil
		}
	}
}

func (s *state) reply(t *thread, e *entry) {
	if s.steps++; e.Message == nil {
		return
	}
	if t.messages, t.overflowed = append(t.messages, *e.Message), false; e.Usage != nil {
		t.size = e.Usage.PromptTokens() + e.Usage.OutputTokens
	}
	for _, p := range e.Message.Content {
		if p.Type != agx.PartToolCall {
			continue
		}
		c := &call{id: cmp.Or(p.CallID, "call"), thread: t, part: p, arguments: json.RawMessage(cmp.Or(p.Arguments, "{}")), cut: e.stoppedShort()}
		for s.calls[c.id] != nil { // some servers use an id again in a later turn
			c.id += "-" + strconv.Itoa(len(s.calls))
		}
		s.calls[c.id], t.open = c, append(t.open, c)
	}
	if len(t.open) == 0 && e.StopReason != agx.StopPause {
		t.answer = e
	}
}

func (s *state) advance(c *call, e *entry) {
	switch e.Type {
	case entryRouted:
		c.route = cmp.Or(e.Route, &Route{})
		for _, agent := range c.route.Next {
			t := s.thread(agent)
			t.messages, t.answer = append(t.messages, agx.User("Your task, from the supervisor:\n"+c.route.Instructions)), nil
			t.turns = nil // a new task may well take the same steps as the last
		}
	case entryToolStarted:
		c.begun, c.external = true, e.External
		c.attempts++
	case entryWaiting:
		c.waiting = e
	case entryDecided:
		if c.waiting, c.begun, c.approved = nil, false, true; e.Arguments != nil {
			c.arguments, c.edited = e.Arguments, true
		}
	}
	if e.Result != nil {
		c.finish(*e.Result)
	}
}

func (c *call) finish(result agx.Part) {
	if result.CallID = c.part.CallID; c.edited {
		result.Output = "[A person changed the arguments to " + string(c.arguments) + "]\n" + result.Output
	}
	c.result, c.waiting = &result, nil
	t := c.thread
	if slices.ContainsFunc(t.open, func(c *call) bool { return c.result == nil }) {
		return
	}
	results, turn := agx.Message{Role: agx.RoleTool}, fnv.New64a()
	for _, c := range t.open {
		results.Content = append(results.Content, *c.result)
		if c.route != nil { // the same routing is a repeat however the answers are worded
			turn.Write([]byte(strings.Join(c.route.Next, " ") + "\x00" + c.route.Instructions))
		} else { // the same call with another result is polling
			turn.Write([]byte(c.part.Name + "\x00" + c.part.Arguments + "\x00" + c.result.Output))
			for _, p := range c.result.Content {
				turn.Write([]byte(p.ImageURL + p.FileURL))
			}
		}
	}
	t.messages, t.open, t.turns = append(t.messages, results), nil, append(t.turns, turn.Sum64())
}

// settled reports whether an entry is about a call that already has its result.
func (s *state) settled(e *entry) bool {
	c := s.calls[e.Call]
	return c != nil && c.result != nil
}

// takesLate reports whether a result from outside the lease settles its call. The error of
// an attempt that was since retried does not: told of it, the model would make the call again.
func (s *state) takesLate(e *entry) bool {
	c := s.calls[e.Call]
	return e.Type == entryToolFinished && c != nil && c.result == nil && (e.attempt == c.attempts || !e.Result.IsError)
}

// loops reports whether the thread's last rounds are one pattern, of up to four rounds, repeated.
func (t *thread) loops(repeats int) bool {
	for period := 1; period <= 4 && repeats <= len(t.turns)/period; period++ {
		if recent := t.turns[len(t.turns)-period*repeats:]; slices.Equal(recent[period:], recent[:len(recent)-period]) {
			return true
		}
	}
	return false
}

// waitingCalls lists the calls that wait for a person or for a result from outside.
func (s *state) waitingCalls() []*call {
	var waiting []*call
	for _, t := range s.threads {
		for _, c := range t.open {
			if c.waiting != nil {
				waiting = append(waiting, c)
			}
		}
	}
	return waiting
}
