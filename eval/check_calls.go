package eval

import (
	"fmt"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// differencesFrom says how the arguments of a call differ from these.
func (c ToolCall) differencesFrom(got ToolCall, rule keyRule) faults {
	if c.Arguments == nil {
		return nil
	}
	if got.Arguments == nil {
		return faults{"the arguments are not known"}
	}
	return differences(jsonx.Value(c.Arguments), jsonx.Value(got.Arguments), rule)
}

// sameCalls needs a call of its own for each that is wanted, in any order.
func sameCalls(want, got []ToolCall, rule keyRule, only bool) error {
	p := newPairing(want, got, rule)
	var unmet []ToolCall
	for index, call := range want {
		isPlaced := p.place(index, map[int]bool{})
		if !isPlaced {
			unmet = append(unmet, call)
		}
	}
	var spare []ToolCall
	for index, call := range got {
		if _, isTaken := p.takenBy[index]; !isTaken {
			spare = append(spare, call)
		}
	}

	var found faults
	for _, wanted := range unmet {
		near := slices.IndexFunc(spare, func(call ToolCall) bool { return call.Name == wanted.Name })
		if near < 0 {
			found = append(found, "a call of "+wanted.Name+" is missing")
			continue
		}
		wrong := wanted.differencesFrom(spare[near], rule)
		found = append(found, fmt.Sprintf("in the call of %s, %v", wanted.Name, wrong.err()))
		spare = slices.Delete(spare, near, near+1)
	}
	if only {
		for _, call := range spare {
			found = append(found, "a call of "+call.Name+" was not expected")
		}
	}
	return found.err()
}

// pairing gives wanted calls to those that were made. Giving each the first that fits would not do: one that takes any
// arguments could use up the only call that fits another.
type pairing struct {
	// fits lists, for each wanted call, the indexes of those that it would take.
	fits [][]int
	// takenBy maps the index of a call that was made to that of the wanted one which has it.
	takenBy map[int]int
}

func newPairing(want, got []ToolCall, rule keyRule) *pairing {
	p := &pairing{fits: make([][]int, len(want)), takenBy: map[int]int{}}
	for w, wanted := range want {
		for g, call := range got {
			if call.Name == wanted.Name && len(wanted.differencesFrom(call, rule)) == 0 {
				p.fits[w] = append(p.fits[w], g)
			}
		}
	}
	return p
}

// place finds a call for a wanted one, and moves others on to make room.
func (p *pairing) place(wanted int, tried map[int]bool) (isPlaced bool) {
	for _, call := range p.fits[wanted] {
		if tried[call] {
			continue
		}
		tried[call] = true
		holder, isTaken := p.takenBy[call]
		isFree := !isTaken
		if isTaken {
			isFree = p.place(holder, tried)
		}
		if isFree {
			p.takenBy[call] = wanted
			return true
		}
	}
	return false
}
