package agent

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agx-framework/agx/internal/flow"
)

// A fork's journal begins with copies of the entries of the steps that it keeps, in their order. So a step or a team
// that was halfway goes on from there, and a fork of the fork finds the same steps side by side.

// forkPoint is the step from which a run is forked.
type forkPoint struct {
	state *state
	from  *toolCall
	// keeps says, for each step that has begun so far, whether the fork has it.
	keeps map[*toolCall]bool
	// hasEnded says that the entries so far include the outcome of from.
	hasEnded bool
}

// keptByFork returns the entries that give a new run the steps that it keeps of this one, whose id is source.
func (s *state) keptByFork(source string, entries []*entry, from *toolCall) (kept []*entry) {
	f := forkPoint{state: s, from: from, keeps: map[*toolCall]bool{}}
	for _, e := range entries {
		f.note(e)
		if f.keepsEntry(e) {
			kept = append(kept, e.copyFrom(source))
		}
	}
	return kept
}

// signalsForFork returns those that no wait has used, since their senders will not send them again. Some may have been
// passed on to the forks that were cancelled.
func (s *state) signalsForFork(source string, cancelled []cancelledFork) (kept []*entry) {
	type value struct{ step, text string }
	isKept := map[value]bool{}
	keep := func(run string, signals map[string][]*entry) {
		for _, step := range slices.Sorted(maps.Keys(signals)) {
			for _, signal := range signals[step] {
				if isKept[value{step, signal.Text}] {
					continue
				}
				isKept[value{step, signal.Text}] = true
				copied := signal.copyFrom(run)
				copied.IdempotencyKey = signal.IdempotencyKey // a repeat may be passed on to here
				kept = append(kept, copied)
			}
		}
	}

	keep(source, s.signals)
	for _, fork := range cancelled {
		keep(fork.Row.ID, fork.state.signals)
	}
	return kept
}

// note decides on a step at its first entry.
func (f *forkPoint) note(e *entry) {
	f.hasEnded = f.hasEnded || e == f.from.closedBy
	c := f.state.calls[e.Call]
	if _, isDecided := f.keeps[c]; isDecided || c == nil || e.Step == "" {
		return
	}
	mayDepend := f.hasEnded && f.from.thread.crew.isWithin(c.thread.crew) && !flow.InOtherItems(c.firstID, f.from.firstID)
	waitsAfresh := c.kind == flow.KindWait && f.isOpenAgain(c) // with a new limit, and a new word to OnWait
	f.keeps[c] = c != f.from && !mayDepend && !waitsAfresh
}

func (f *forkPoint) keepsEntry(e *entry) bool {
	within := f.state.crewOf(e.Parent).call
	about := within
	if c := f.state.calls[e.Call]; c != nil && (e.Step != "" || e.Parent != "") {
		about = c
	}

	switch {
	case about == nil || !f.keepsCall(about) || e.Type == entryModelUsed || e.Late:
		return false
	case e.Type == entryReturned:
		return !f.isOpenAgain(within)
	}
	return e != about.closedBy || !f.isOpenAgain(about)
}

func (f *forkPoint) keepsCall(c *toolCall) bool {
	return c == nil || ((!c.isStep() || f.keeps[c]) && f.keepsCall(c.thread.crew.call))
}

// isOpenAgain reports whether the fork leaves a call with no result. It does so if the fork's step is within the call,
// or if the call never had an outcome and nothing around it keeps one.
func (f *forkPoint) isOpenAgain(c *toolCall) bool {
	if c == nil || (c.crew != nil && f.from.thread.crew.isWithin(c.crew)) {
		return true
	}
	hasOutcome := c.result != nil && !c.closedBy.GivenUp
	return !hasOutcome && f.isOpenAgain(c.thread.crew.call)
}

// copyFrom returns an entry for a fork, without what was only the source's own: its cost, its time and its callers.
func (e *entry) copyFrom(source string) *entry {
	var blank entry
	copied := *e
	copied.CopiedFrom = cmp.Or(e.CopiedFrom, source)
	copied.ElapsedMS = 0
	copied.Totals = blank.Totals
	copied.Attempts = nil
	copied.Trace = blank.Trace
	copied.Key = ""
	copied.Fatal = false
	copied.IdempotencyKey = ""
	return stamped(&copied)
}
