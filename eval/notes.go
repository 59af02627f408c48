package eval

import (
	"fmt"
	"slices"
)

// wideInterval is the width of a rate's interval from which the rate says little.
const wideInterval = 0.2

// notes gathers Result.Notes.
type notes []string

// count adds a sentence that ends in a count, unless that is 0.
func (n *notes) count(what string, count int) {
	if count > 0 {
		*n = append(*n, fmt.Sprintf("%s: %d.", what, count))
	}
}

// notes takes a result that has all its figures.
func (s *sheet) notes(res *Result) []string {
	var n notes
	pending := 0
	for _, score := range res.Models {
		pending += score.Pending
	}
	n.count("The evaluation is unfinished. Trials that the figures leave out", pending)
	if len(res.Comparisons) == 0 { // a conclusion says so otherwise
		n.onWidth(res.Models[0])
	}
	if res.Totals.Simulated > 0 || slices.ContainsFunc(s.cases, CaseResult.isSimulated) {
		n = append(n, "Some answers were simulated or replayed, so their cost was not paid, and their latency is not real.")
	}
	if slices.ContainsFunc(s.cases, func(c CaseResult) bool { return c.Stored != nil && c.Stored.Simulated }) {
		n = append(n, "Some of the stored answers were simulated or replayed.")
	}
	n.count("Cases that the earlier evaluation has no answers to, as they are new or have changed", s.Unmatched)
	n.count("Cases that were answered, and that the suite no longer has", s.Dropped)
	if s.IsOutdated {
		n = append(n, "The suite's request, or the results of its tools, has changed since these answers were given.")
	}
	n.count("Trials that were made again after an error", s.Retried)
	n.onChecks(s)
	n.onJudge(s)
	n.onSample(s)
	n.onWarnings(s)
	return n
}

func (c CaseResult) isSimulated() bool {
	return slices.ContainsFunc(c.Trials, func(t Trial) bool { return t.Output.Simulated })
}

func (n *notes) onWidth(score Score) {
	low, high := score.Interval[0], score.Interval[1]
	if score.Cases > 0 && high-low > wideInterval {
		*n = append(*n, fmt.Sprintf("Too few cases to tell the rate: it may be from %.0f%% to %.0f%%.", 100*low, 100*high))
	}
}

func (n *notes) onChecks(s *sheet) {
	unchecked, wordForWord := 0, 0
	for _, c := range s.Suite.Cases {
		if len(s.checksOf(c))+len(s.judgedChecks(c)) == 0 {
			unchecked++
		}
		if c.Stored != nil && c.Stored.isProse() && !s.judgesStored(c) {
			wordForWord++
		}
	}
	n.count("Cases that have no check, so that any answer passes", unchecked)
	n.count("Stored texts that were compared word for word, since no judge was named", wordForWord)
}

func (n *notes) onJudge(s *sheet) {
	n.count(fmt.Sprintf("Checks that are the verdict of a model, %s, which may be wrong", s.Judge), s.judging.Verdicts)
	n.count("Comparisons that are errors, since the judge's verdict went by the order of the answers", s.judging.Swayed)
	isCandidate := slices.ContainsFunc(s.Entrants, func(who entrant) bool { return who.Model == s.Judge })
	if s.judging.Verdicts > 0 && (isCandidate || s.Suite.Judge == "") {
		*n = append(*n, "The judge is also a candidate, and models tend to favour their own answers.")
	}
}

func (n *notes) onSample(s *sheet) {
	sample := s.Suite.Sample
	if sample == nil {
		return
	}
	*n = append(*n, "The rate is of agreement with the stored answers, which a model may not reach even with its own.")
	n.count("Calls that were skipped because their requests were not kept", sample.NoRequest)
	n.count("Calls that were skipped because they need a hosted tool or a secret", sample.Unfit)
	if sample.Conversations < len(s.Suite.Cases) {
		n.count("Some cases share a conversation, so the intervals may be too narrow. Conversations", sample.Conversations)
	}
}

// onWarnings quotes one for each candidate, since a dropped setting or a missing result changes what was measured.
func (n *notes) onWarnings(s *sheet) {
	counts := map[string]int{}
	first := map[string]string{}
	for _, row := range s.cases {
		for _, trial := range row.Trials {
			if len(trial.Output.Warnings) == 0 {
				continue
			}
			counts[trial.Model]++
			if first[trial.Model] == "" {
				first[trial.Model] = trial.Output.Warnings[0]
			}
		}
	}
	for _, who := range s.Entrants {
		n.count(fmt.Sprintf("Trials of %s with a warning, such as %s", who.Name, quote(first[who.Name])), counts[who.Name])
	}
}
