package agent

import (
	"context"
	"maps"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/storage"
)

// A run's first entry takes over what the run before knew: who has the user, each agent's memory, and any message that
// was left unchecked. It copies no history, so a conversation's space grows only with what is said. The threads of a
// supervisor's agents stay in the journals of their runs, and are read from there.

// followOn fills in a run's first entry from its conversation, and returns the messages that must come before the
// prompt: the results of calls that the last run left open.
func followOn(tx *storage.Tx, c *storage.Conversation, run *newRun, started *entry) []agx.Message {
	last := tx.LastRun(c)
	if last == nil { // it may be a fork
		if run.mayHandOff() {
			run.beginWith(lastSpeaker(tx, c), started)
		}
		return nil
	}
	j := journalOf(tx, last)
	entries, err := j.All()
	if err != nil || durable.CheckKnown(entries) != nil {
		return nil // the new run can do without
	}
	s := fold(entries)

	if last.Team == run.teamName {
		run.beginWith(s.lead().agent, started)
		started.remember(s.recallAll(c.Length))
	} else {
		started.remember(map[string]recollection{started.Agent: s.recall(s.lead().agent, c.Length)})
	}
	started.Unread = s.unread()

	stored, isLast := j.storedTurns(s)
	if !isLast {
		return nil
	}
	for _, call := range s.openCalls() {
		s.apply(call.givenUp())
	}
	s.readAtEnd(false)
	return s.lead().messages[stored:]
}

// lastSpeaker returns the agent that a conversation's last reply names, or "".
func lastSpeaker(tx *storage.Tx, c *storage.Conversation) string {
	const lookBack = 20
	for _, body := range slices.Backward(tx.Messages(c, max(c.Length-lookBack, 0), c.Length)) {
		if body.Get("role").Is(string(agx.RoleAssistant)) {
			return body.Get("team_agent").Text()
		}
	}
	return ""
}

// mayHandOff is also true if the runner lacks the team, and so cannot tell.
func (run *newRun) mayHandOff() bool { return run.team == nil || run.team.handsOff() }

// beginWith gives the user to the agent that had them, if the team still hands off to it.
func (run *newRun) beginWith(agent string, started *entry) {
	if run.team == nil || (run.team.handsOff() && run.team.member(agent) != nil) {
		started.Agent = agent
	}
}

// beginsWithStranger reports whether a thread is the lead, and has only taken over from the run before an agent that
// the team no longer has. A runner that lacked the team could not have known that.
func (s *state) beginsWithStranger(t *thread, team *Team) bool {
	return t == s.lead() && s.steps == 0 && s.started.History > 0 && team.member(t.agent) == nil
}

// recallAll returns what the next run is to know of each agent. Length is the conversation's.
func (s *state) recallAll(length int) map[string]recollection {
	recalled := map[string]recollection{}
	for agent := range s.own.memories {
		recalled[agent] = s.recall(agent, length)
	}
	return recalled
}

func (s *state) recall(agent string, length int) recollection {
	m := s.own.memoryOf(agent)
	r := recollection{Tokens: m.tokens, Excerpts: m.excerpts, Earlier: m.earlier, Briefed: m.briefed}
	if t := s.own.find(agent); t != nil && len(t.tasks) > 0 {
		r.Earlier += len(t.asLeft())
		if said := t.tasks[len(t.tasks)-1].said; said > 0 {
			r.Briefed = s.started.History + s.own.said[said-1] + 1
		}
	}
	if summary := m.checkpoint; summary != nil && summary.Read != nil && summary.Cut <= max(length, r.Earlier) {
		r.Summary = summary.Summary
		r.Cut = summary.Cut
		r.Read = summary.Read
	}
	return r
}

// asLeft returns the messages of a thread whose run has ended, with results for the calls that it left open.
func (t *thread) asLeft() []agx.Message {
	if len(t.open) == 0 {
		return t.messages
	}
	results := agx.Message{Role: agx.RoleTool}
	for _, c := range t.open {
		result := c.result
		if result == nil {
			result = c.givenUp().Result
		}
		results.Content = append(results.Content, *result)
	}
	return append(slices.Clip(t.messages), results)
}

// remember puts recollections in a run's first entry. Its own agent's has keys of the entry's.
func (e *entry) remember(recalled map[string]recollection) {
	own := recalled[e.Agent]
	if own.Earlier > 0 { // it was under a supervisor
		own = recollection{}
	}
	e.Summary = own.Summary
	e.Cut = own.Cut
	e.Read = own.Read
	e.Excerpts = own.Excerpts
	e.Tokens = own.Tokens
	delete(recalled, e.Agent)
	e.Memories = recalled
}

// firstNeeded returns the index of the first message that an agent may still be shown, or read a result from.
func (m *memory) firstNeeded() int {
	first := m.lastCut()
	for place := range m.excerpts {
		if message, _, ok := parsePlace(place); ok {
			first = min(first, message)
		}
	}
	return first
}

// maxEarlier bounds the length that an imported journal may claim for a thread.
const maxEarlier = 1 << 20

// loadEarlierThreads reads what each of a supervisor's agents did in the conversation's earlier runs. It goes back only
// as far as is needed, and leaves empty the messages that a summary stands for.
func (d *driver) loadEarlierThreads(ctx context.Context) error {
	d.earlierThreads = map[string][]agx.Message{}
	for agent, m := range d.state.own.memories {
		if m.earlier > 0 {
			d.earlierThreads[agent] = make([]agx.Message, min(m.earlier, maxEarlier))
		}
	}
	if len(d.earlierThreads) == 0 {
		return nil
	}

	return d.runner.db().Read(ctx, func(tx *storage.Tx) error {
		lacking := maps.Clone(d.earlierThreads)
		for row := tx.RunBefore(&d.row); row != nil && len(lacking) > 0; row = tx.RunBefore(row) {
			entries, err := journalOf(tx, row).All()
			if err != nil {
				return err
			}
			d.takeThreadsOf(fold(entries), lacking)
		}
		return nil
	})
}

// takeThreadsOf copies an earlier run's threads to their places in those that are lacking, and removes from that map
// the agents that need no older ones.
func (d *driver) takeThreadsOf(run *state, lacking map[string][]agx.Message) {
	before := d.history[:min(max(run.started.History, 0), len(d.history))]
	for agent, all := range lacking {
		from := min(max(run.own.memoryOf(agent).earlier, 0), len(all))
		if t := run.own.find(agent); t != nil && len(t.tasks) > 0 {
			t.messages = t.asLeft()
			copy(all[from:], t.withBriefings(before, d.team))
		}
		if from <= d.state.own.memoryOf(agent).firstNeeded() {
			delete(lacking, agent)
		}
	}
}
