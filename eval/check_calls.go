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
	return differences(jsonx.Value(c.Arguments), jsonx.Value(got.Arguments), rule)
}

// sameCalls holds the calls that were made to each of some lists. With only, each call must be one that a list wants.
func sameCalls(lists [][]ToolCall, got []ToolCall, rule keyRule, only bool) error {
	var found faults
	meant := map[int]bool{}
	for _, want := range lists {
		p := newPairing(want, got, rule)
		found = append(found, p.placeAll()...)
		for index := range p.takenBy {
			meant[index] = true
		}
	}
	for index, call := range got {
		if only && !meant[index] {
			found = append(found, "a call of "+call.Name+" was not expected")
		}
	}
	return slices.Compact(found).err()
}

// pairing gives wanted calls to those that were made. Giving each the first that fits would not do: one that takes any
// arguments could use up the only call that fits another.
type pairing struct {
	want, got []ToolCall
	rule      keyRule
	// fits lists, for each wanted call, the indexes of those that it would take.
	fits [][]int
	// takenBy maps the index of a call that was made to that of the wanted one which has it.
	takenBy map[int]int
}

func newPairing(want, got []ToolCall, rule keyRule) *pairing {
	p := &pairing{want: want, got: got, rule: rule, fits: make([][]int, len(want)), takenBy: map[int]int{}}
	for w, wanted := range want {
		for g, call := range got {
			if call.Name == wanted.Name && len(wanted.differencesFrom(call, rule)) == 0 {
				p.fits[w] = append(p.fits[w], g)
			}
		}
	}
	return p
}

// placeAll needs a call of its own for each that is wanted, in any order. One that finds none then takes a spare call
// of the same tool, if there is one, to say how that differs.
func (p *pairing) placeAll() (found faults) {
	var unmet []int
	for index := range p.want {
		isPlaced := p.place(index, map[int]bool{})
		if !isPlaced {
			unmet = append(unmet, index)
		}
	}
	for _, index := range unmet {
		wanted := p.want[index]
		near := p.spareCallOf(wanted.Name)
		if near < 0 {
			found = append(found, "a call of "+wanted.Name+" is missing")
			continue
		}
		p.takenBy[near] = index
		wrong := wanted.differencesFrom(p.got[near], p.rule)
		found = append(found, fmt.Sprintf("in the call of %s, %v", wanted.Name, wrong.err()))
	}
	return found
}

// spareCallOf returns the index of a call that nothing has taken, or -1.
func (p *pairing) spareCallOf(tool string) int {
	for index, call := range p.got {
		if _, isTaken := p.takenBy[index]; !isTaken && call.Name == tool {
			return index
		}
	}
	return -1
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
