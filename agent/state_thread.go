package agent

import (
	"maps"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// crew is a team at work in a run: the run's own, or one that an agent has called as a tool. All crews share the
// run's journal, and so its totals, its limits, its list of waiting calls and its end.
type crew struct {
	// call gave it its task. It is nil for the run's own.
	call *toolCall
	// lead is its first thread, which answers the user or that call. A hand-off gives this thread another agent.
	lead    *thread
	threads []*thread
	// said holds the indexes of those of the lead's messages that are the user's own.
	said []int
	// memories holds one for each agent.
	memories map[string]*memory
	// values are those that a workflow's step has given it, over its caller's.
	values map[string]string

	// These count for a called team's own limits, and include the crews within it. began is the run's elapsed time.
	steps  int
	totals store.Totals
	began  time.Duration
}

func newCrew(call *toolCall) *crew { return &crew{call: call, memories: map[string]*memory{}} }

// id is what entries have as their Parent.
func (c *crew) id() string {
	if c.call == nil {
		return ""
	}
	return c.call.firstID
}

// prefix begins the names of its agents. In a called team, a name is a path such as billing/audit/checker.
func (c *crew) prefix() string {
	if c.call == nil {
		return ""
	}
	return c.call.teamPrefix()
}

// teamPrefix is the prefix of the crew that the call starts.
func (c *toolCall) teamPrefix() string { return c.agent + "/" + c.part.Name + "/" }

// outer returns the crew that called this one, or nil for the run's own.
func (c *crew) outer() *crew {
	if c.call == nil {
		return nil
	}
	return c.call.thread.crew
}

// isWithin reports whether the crew is another, or works for that.
func (c *crew) isWithin(other *crew) bool {
	return c != nil && (c == other || c.outer().isWithin(other))
}

// depth returns how many crews it is within.
func (c *crew) depth() (depth int) {
	for outer := c.outer(); outer != nil; outer = outer.outer() {
		depth++
	}
	return depth
}

// isOver reports whether the call that it worked for has its result.
func (c *crew) isOver() bool { return c.call != nil && c.call.result != nil }

func (c *crew) memoryOf(agent string) *memory {
	if c.memories[agent] == nil {
		c.memories[agent] = recollection{}.memory()
	}
	return c.memories[agent]
}

// memoryAs is memoryOf for an agent that takes up a role. A lead's places are the conversation's, and a supervised
// agent's are its own thread's, so a memory is dropped if a deploy has changed which it is.
func (c *crew) memoryAs(agent string, isLead bool) *memory {
	wasLead := c.memoryOf(agent).earlier == 0
	if wasLead != isLead {
		delete(c.memories, agent)
	}
	return c.memoryOf(agent)
}

func (c *crew) hear(message agx.Message) {
	c.said = append(c.said, len(c.lead.messages))
	c.lead.begin(message)
}

func (c *crew) handTo(agent string) {
	t := c.lead
	if t == nil {
		return
	}
	t.agent = agent
	t.memory = c.memoryAs(agent, true)
	t.answer = nil
	t.hasCalled = false
	t.emptyTurns = 0
	t.handedTo = append(t.handedTo, agent)
}

// threadID tells threads apart. Two calls of the same team have agents of the same names.
type threadID struct{ parent, agent string }

func (i EventInfo) threadID() threadID { return threadID{parent: i.Parent, agent: i.Agent} }

// thread is one agent's side of a run. The lead's is that of whichever agent has the user.
type thread struct {
	crew  *crew
	agent string
	*memory

	messages []agx.Message
	// current is the index of the message or the task that it is answering.
	current int
	// tasks holds those that a supervisor has given it.
	tasks []task
	// open holds the tool calls of its last reply, until all of them have results or are set aside.
	open []*toolCall
	// aside holds the calls that have no result, although the thread has gone on to read a message.
	aside []*toolCall
	// answer is its last reply, if that called no tool and it has had no message since.
	answer *entry
	// emptyTurns counts its empty turns since its last reply.
	emptyTurns int
	// steps holds a workflow's, by their paths. It is nil for an agent's thread.
	steps map[string]*toolCall
	// newAnswers holds the paths of the steps whose results came from outside, and which no step has followed yet.
	newAnswers map[string]bool

	// These begin again with each message or task.

	// hasCalled says that its agent has called a tool.
	hasCalled bool
	// pauses counts its last replies, as far back as the provider has paused each.
	pauses int
	// saidInPauses is the text of those replies, which the next one goes on from.
	saidInPauses string
	// rounds holds a hash of each finished round of tool calls, and handedTo each hand-off, to notice loops.
	rounds   []uint64
	handedTo []string
}

// task is where a supervisor's task stands in an agent's messages, and how many of the user's the run had by then.
type task struct{ at, said int }

func (t *thread) id() threadID { return threadID{parent: t.crew.id(), agent: t.agent} }

// newEntry returns an entry about the thread.
func (t *thread) newEntry(kind entryType) *entry {
	return &entry{Type: kind, Agent: t.agent, Parent: t.crew.id()}
}

// hasNextTurn reports whether the agent is to be asked for its next message.
func (t *thread) hasNextTurn() bool {
	return len(t.open) == 0 && len(t.messages) > 0 && t.answer == nil && !t.isWorkflow()
}

// begin gives the thread a message or a task to answer.
func (t *thread) begin(message agx.Message) {
	t.current = len(t.messages)
	t.saidInPauses = ""
	t.messages = append(t.messages, message)
	t.answer = nil
	t.hasCalled = false
	t.forgetRepeats() // it may well take the same steps as the last
}

// assign gives an agent a task from the supervisor.
func (t *thread) assign(instructions string) {
	t.tasks = append(t.tasks, task{at: len(t.messages), said: len(t.crew.said)})
	t.begin(agx.User("Your task, from the supervisor:\n" + instructions))
}

func (t *thread) forgetRepeats() {
	t.pauses = 0
	t.rounds = nil
	t.handedTo = nil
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

// timesHanded returns how often its present agent has been handed the user since the user last wrote.
func (t *thread) timesHanded() (times int) {
	for _, agent := range t.handedTo {
		if agent == t.agent {
			times++
		}
	}
	return times
}

// memory is how much of its history an agent is shown. The conversation's next run takes it over as a recollection.
type memory struct {
	// called holds the origins of the tools that it has called.
	called origins
	// tokens is the size of its last prompt and reply. overflowed says that the provider refused the next as too long.
	tokens     int
	overflowed bool
	// checkpoint is its latest summary. The next two are its thread's length then, and the message that it was answering.
	checkpoint           *entry
	messagesAtCheckpoint int
	currentAtCheckpoint  int
	// unfinished is a summary that has more pieces to read, and piecesRefused counts the pieces that were too long.
	unfinished    *entry
	piecesRefused int
	// excerpts holds the results of which it is shown only a part.
	excerpts excerpts

	// For an agent under a supervisor, earlier is how many messages its thread has in the conversation's earlier runs,
	// and briefed is how many of the conversation's messages it has been shown the attachments of.
	earlier, briefed int
}

// recollection is what is stored of a memory. Its keys are those of an entry.
type recollection struct {
	Summary  string    `json:"summary,omitzero"`
	Cut      int       `json:"cut,omitzero"`
	Read     *bookmark `json:"read,omitzero"`
	Excerpts excerpts  `json:"excerpts,omitempty"`
	Tokens   int       `json:"tokens,omitzero"`
	Earlier  int       `json:"earlier,omitzero"`
	Briefed  int       `json:"briefed,omitzero"`
}

func (r recollection) memory() *memory {
	m := &memory{called: origins{}, excerpts: excerpts{}, tokens: r.Tokens, earlier: r.Earlier, briefed: r.Briefed}
	maps.Copy(m.excerpts, r.Excerpts)
	if r.Summary != "" {
		m.checkpoint = &entry{Summary: r.Summary, Cut: r.Cut, Read: r.Read}
	}
	return m
}

// crewOf takes an entry's Parent.
func (s *state) crewOf(parent string) *crew {
	if c := s.calls[parent]; c != nil && c.crew != nil {
		return c.crew
	}
	return s.own
}

// thread returns the thread that an entry is about.
func (s *state) thread(e *entry) *thread { return s.threadIn(s.crewOf(e.Parent), e.Agent) }

// threadIn returns an agent's thread, which it adds the first time.
func (s *state) threadIn(c *crew, agent string) *thread {
	if t := c.find(agent); t != nil {
		return t
	}
	t := &thread{crew: c, agent: agent, memory: c.memoryAs(agent, c.lead == nil)}
	if c.lead == nil {
		c.lead = t
	}
	c.threads = append(c.threads, t)
	s.threads = append(s.threads, t)
	return t
}

// find returns an agent's thread, or nil.
func (c *crew) find(agent string) *thread {
	if i := slices.IndexFunc(c.threads, func(t *thread) bool { return t.agent == agent }); i >= 0 {
		return c.threads[i]
	}
	return nil
}
