package agent

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
)

// toolCall is a tool call, and how far it has come. It is opened by a model's reply, and closed by its first result:
//
//	opened   ──> started, waiting (for approval, or for an external result), or result (the call is not valid)
//	started  ──> result, waiting (for an external result, or for word of an unknown outcome), or opened (withdrawn)
//	waiting  ──> started (approved, or retried), or result (denied, supplied, failed, or the tool's own came late)
type toolCall struct {
	// id is unique in the run. The part has the model's own, which may not be.
	id string
	// firstID is its id from before it was asked about again. Its tool and its attempts know it by that.
	firstID string
	thread  *thread
	// agent made the call. The thread may have another by now.
	agent string
	part  agx.Part
	// origin is that of the tool that the model was offered under this name, if it had one.
	origin string
	// arguments are the model's, unless a person has edited them.
	arguments json.RawMessage
	edited    bool
	// cut says that the reply ended before the call was whole.
	cut bool
	// withheld says that the model was not offered the tool.
	withheld bool
	// isRepeat says that the model made it while it had yet to see the result of the same call, which was set aside.
	isRepeat bool

	approved bool
	// asked is the last entry that waited for its approval, and definition the team's when it last did so or started.
	asked      *entry
	definition definition
	// decided is the last decision on it.
	decided *entry
	// started says that an attempt has started and has no known outcome.
	started bool
	// retried says that a person gave up on such an attempt, which may have taken effect all the same.
	retried  bool
	attempts int
	// firstRun is set if its first attempt was made by the run that this one is a fork of.
	firstRun string
	external bool
	// route is set once a supervisor's call has given out its task.
	route *Route
	// crew is set once a call of a team has given that its task.
	crew *crew
	// answers holds what the user has told the tool, in order.
	answers []answer
	// answerIsUnchecked says that the last of them has not passed the input guards.
	answerIsUnchecked bool

	// waiting is the entry that waits for a decision, until one comes.
	waiting *entry
	result  *agx.Part
	// closedBy is the entry with that result.
	closedBy *entry
	// inDoubt says that the result is only word that the call may or may not have run.
	inDoubt bool

	stepState
}

func (s *state) openCall(t *thread, part agx.Part, reply *entry) {
	id := s.freeIDIn(t.crew, cmp.Or(part.CallID, "call")) // some servers use an id again in a later turn
	c := &toolCall{
		id:        id,
		firstID:   id,
		thread:    t,
		agent:     t.agent,
		isRepeat:  s.awaitsResultOf(t, part),
		part:      part,
		arguments: json.RawMessage(cmp.Or(part.Arguments, "{}")),
		origin:    reply.Origins[part.Name],
		cut:       reply.stoppedShort(),
		withheld:  slices.Contains(reply.Withheld, part.Name),
	}
	s.calls[c.id] = c
	t.open = append(t.open, c)
	t.hasCalled = true
}

// freeID returns the wanted id, with a suffix if a call of the run has had that.
func (s *state) freeID(wanted string) string {
	for s.calls[wanted] != nil {
		wanted += "-" + strconv.Itoa(len(s.calls))
	}
	return wanted
}

// freeIDIn is freeID for a new call. Within a workflow the suffix follows from the crew's own calls alone, so that it
// is the same in a fork.
func (s *state) freeIDIn(c *crew, name string) string {
	prefix := c.idPrefix()
	if prefix == "" {
		return s.freeID(name)
	}
	id := prefix + name
	for n := 2; s.calls[id] != nil; n++ {
		id = prefix + name + "-" + strconv.Itoa(n)
	}
	return id
}

// renameIfAskedAgain gives a new id to an entry that waits for the same decision as its call has had before. Under the
// old one, a repeat of that decision would settle this wait unseen.
func (s *state) renameIfAskedAgain(e *entry) {
	c := s.calls[e.Call]
	if e.Type != entryWaiting || c == nil || e.Reopens || c.kind == flow.KindWait {
		return
	}
	isQuestion := e.WaitsFor == WaitAnswer && len(c.answers) > 0
	isDecision := (e.WaitsFor == WaitApproval && c.asked != nil) || (e.WaitsFor == WaitOutcome && c.retried)
	if isQuestion || isDecision {
		e.Replaces = c.id
		e.Call = s.freeID(c.firstID)
	}
	if e.Replaces != "" && c.isStep() { // a later step may have a name with any suffix, but none is within this one
		e.Call = s.freeID(c.firstID + "/again")
	}
	if isDecision {
		e.Detail += "; the tool knows the call as " + c.firstID
	}
}

// getsOnWith reports whether an entry shows that an outage is over. Each try at a model that is down starts its step
// again, which does not.
func (c *toolCall) getsOnWith(e *entry) bool {
	isTry := e.Type == entryToolStarted || e.Type == entryToolWithdrawn
	if c.kind == flow.KindFunction && isTry {
		return e.Totals.Calls > e.Totals.Failed
	}
	return !c.kind.AsksModel() || e.Result != nil
}

func (s *state) applyToCall(e *entry) {
	if e.Step != "" {
		s.openStep(e)
	}
	c := s.calls[cmp.Or(e.Replaces, e.Call)]
	if c != nil && c.isStep() && e.Reopens {
		c.reopen()
	}
	if c == nil || c.result != nil { // the first result stands
		return
	}
	if c.getsOnWith(e) {
		s.failingSince = time.Time{}
	}
	if c.isStep() {
		s.applyToStep(c, e)
	}
	switch e.Type {
	case entryRouted:
		c.route = cmp.Or(e.Route, &Route{})
		for _, agent := range c.route.Next {
			s.threadIn(c.thread.crew, c.thread.crew.prefix()+agent).assign(c.route.Instructions)
		}
	case entryTeamStarted:
		s.startCrew(c, e)
	case entryToolStarted:
		c.started = true
		c.attempts++
		c.firstRun = cmp.Or(c.firstRun, e.CopiedFrom)
		c.external = e.External
		c.definition = s.definition
	case entryToolWithdrawn:
		if c.started && e.Attempt == c.attempts {
			c.started = false
			c.waiting = nil
		}
		if c.canAskAgain() {
			c.waiting = nil
		}
	case entryWaiting:
		c.waiting = e
		if e.Replaces != "" {
			c.id = e.Call
			s.calls[c.id] = c
		}
		if e.WaitsFor == WaitApproval {
			c.approved = false
			c.asked = e
			c.definition = s.definition
		}
		if e.WaitsFor == WaitAnswer { // the attempt has ended, and the answer starts another
			c.started = false
		}
	case entryDecided:
		// A decision with no result lets the call run, whether it is an approval or a retry.
		s.decided = e
		c.decided = e
		c.waiting = nil
		c.started = false
		c.retried = c.retried || e.Action == Retry
		c.approved = c.approved || e.Action != Answer
		if e.Action == Answer {
			c.answers = append(c.answers, answer{Question: e.Question, Text: e.Text})
			c.answerIsUnchecked = true
		}
		if e.Arguments != nil {
			c.arguments = e.Arguments
			c.edited = true
		}
	}
	if e.Result != nil {
		c.inDoubt = e.InDoubt
		c.closedBy = e
		s.close(c, *e.Result)
	}
	if e.Result != nil && e.Fatal && s.ended == nil {
		s.fatal = e
	}
}

func (s *state) startCrew(c *toolCall, e *entry) {
	c.crew = newCrew(c)
	c.crew.began = s.elapsed
	c.crew.values = e.Values
	s.threadIn(c.crew, e.To).beginAs(e)
	c.crew.hear(e.task())
}

// task takes a team_started. Only a step's may have files, and so has a whole message.
func (e *entry) task() agx.Message {
	if e.Message != nil {
		return *e.Message
	}
	return agx.User(e.Text)
}

// mayHaveRun reports whether a call has no result, although an attempt may have taken effect.
func (c *toolCall) mayHaveRun() bool {
	return c.result == nil && (c.started || c.retried || c.failedInDoubt)
}

func (s *state) close(c *toolCall, result agx.Part) {
	result.CallID = c.part.CallID
	if c.edited {
		result.Output = "[A person changed the arguments to " + string(c.arguments) + "]\n" + result.Output
	}
	c.result = &result
	c.waiting = nil

	if c.crew != nil && c.crew.isInWorkflow() {
		s.dropThreadsOf(c.crew)
	}

	switch {
	case c.isStep():
		s.closeStep(c)
	case c.isAside():
		s.deliverLate(c)
	case !slices.ContainsFunc(c.thread.open, (*toolCall).isOpen):
		c.thread.closeRound()
	}
}

func (c *toolCall) isOpen() bool  { return c.result == nil }
func (c *toolCall) isAside() bool { return slices.Contains(c.thread.aside, c) }

// hasBegun reports whether anything has come of the call: a start, a task for other agents, or a wait for a person.
func (c *toolCall) hasBegun() bool {
	return c.attempts > 0 || c.asked != nil || c.waiting != nil || c.isDelegated()
}

// isDelegated reports whether the call's result is the answer of other agents, who have their task.
func (c *toolCall) isDelegated() bool { return c.route != nil || c.crew != nil }

// closeRound gives the thread all of a reply's results as one message, in the order of the calls, and sets aside the
// calls that have none. With no call open, the agent has the next turn.
func (t *thread) closeRound() {
	results := agx.Message{Role: agx.RoleTool}
	round := fnv.New64a()
	for _, c := range t.open {
		if c.isOpen() {
			results.Content = append(results.Content, c.notDoneYet())
			t.aside = append(t.aside, c)
			continue
		}
		results.Content = append(results.Content, *c.result)
		c.writeFingerprint(round)
	}
	t.messages = append(t.messages, results)
	t.rounds = append(t.rounds, round.Sum64())
	t.open = nil
}

// writeFingerprint writes what makes a call a repeat of another. The same routing is one however the
// answers are worded. The same tool call with another result is not: that is polling.
func (c *toolCall) writeFingerprint(hash io.Writer) {
	if c.route != nil {
		_, _ = io.WriteString(hash, strings.Join(c.route.Next, " ")+"\x00"+c.route.Instructions)
		return
	}
	_, _ = io.WriteString(hash, c.part.Name+"\x00"+c.part.Arguments+"\x00"+c.result.Output)
	for _, attachment := range c.result.Content {
		_, _ = io.WriteString(hash, attachment.ImageURL+attachment.FileURL)
	}
}

// openCalls lists the thread's calls that have no result, oldest first.
func (t *thread) openCalls() []*toolCall {
	return slices.DeleteFunc(slices.Concat(t.aside, t.open), func(c *toolCall) bool { return !c.isOpen() })
}

// openCalls lists those of all threads.
func (s *state) openCalls() []*toolCall {
	var open []*toolCall
	for _, t := range s.threads {
		open = append(open, t.openCalls()...)
	}
	return open
}

// waitingCalls lists the calls that wait for a person or for a result from outside.
func (s *state) waitingCalls() []*toolCall {
	return slices.DeleteFunc(s.openCalls(), func(c *toolCall) bool { return c.waiting == nil })
}

// isAboutClosedCall reports whether an entry comes too late, because its call already has a result.
func (s *state) isAboutClosedCall(e *entry) bool {
	c := s.calls[e.Call]
	return c != nil && c.result != nil
}

// acceptsLate reports whether a tool's report that arrives outside the lease still counts. The error of an attempt
// that was since retried does not: told of it, the model would make the call again, while the retry may succeed.
func (s *state) acceptsLate(e *entry) bool {
	c := s.calls[e.Call]
	if c == nil || c.result != nil {
		return false
	}
	switch e.Type {
	case entryToolFinished:
		return e.Attempt == c.attempts || !e.Result.IsError
	case entryToolWithdrawn, entryTimerSet:
		return e.Attempt == c.attempts && c.started
	case entryWaiting: // an external tool has started its work after all, or a tool has a question
		return (e.WaitsFor == WaitResult || e.WaitsFor == WaitAnswer) && e.Attempt == c.attempts && c.started
	}
	return false
}
