package eval

import (
	"fmt"
	"slices"
	"strings"
)

// ruling returns the finding of a check that needs a judge, and whether the judge went by the order of the answers.
func (e *evaluation) ruling(trial trialID, check string) (found Finding, isSwayed bool) {
	if e.isMoot(verdictID{Trial: trial, Check: check, Order: ordersOf(check)[0]}) {
		return Finding{Check: check, Outcome: Passed, Detail: "the words are the same"}, false
	}
	found = Finding{Check: check, Outcome: Passed, Judge: judgeName(e.Judge)}
	var leanings []int
	var reasons []string
	for _, in := range ordersOf(check) {
		v := e.verdicts[verdictID{Trial: trial, Check: check, Order: in}]
		switch {
		case v == nil:
			found.Outcome = Pending
			return found, false
		case v.Error != nil:
			found.Outcome = Errored
			found.Detail = v.Error.Error()
			return found, false
		}
		leanings = append(leanings, v.leaning(in))
		reasons = append(reasons, v.inWords(in))
	}

	isSwayed = slices.Contains(leanings, 1) && slices.Contains(leanings, -1)
	switch {
	case isSwayed:
		found.Outcome = Errored
		reasons = slices.Insert(reasons, 0, "The judge cannot tell.")
	case slices.Contains(leanings, -1):
		found.Outcome = Failed
	}
	found.Detail = strings.Join(reasons, "\n")
	return found, isSwayed
}

// leaning is 1 for the new answer, -1 against it, and 0 for a tie.
func (v *verdict) leaning(in order) int {
	switch {
	case v.Word == wordTie:
		return 0
	case v.Word == wordPass, v.Word == wordFirst && in == newFirst, v.Word == wordSecond && in == newSecond:
		return 1
	}
	return -1
}

func (v *verdict) inWords(in order) string {
	if in == "" {
		return v.Reason
	}
	place := map[order]string{newFirst: "first", newSecond: "second"}[in]
	standing := map[int]string{-1: "worse", 0: "as good", 1: "better"}[v.leaning(in)]
	return fmt.Sprintf("Shown %s, it was %s: %s", place, standing, v.Reason)
}
