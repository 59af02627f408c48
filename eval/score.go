package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/stats"
)

// sheet is an evaluation's trials with their outcomes, on their way to a result.
type sheet struct {
	*evaluation
	cases []CaseResult
	// tallies has one for each entrant and case, in that order. It has no trials unless the entrant has finished the case.
	tallies [][]stats.Tally
	judging Judging
}

// score fills in a result from Models on.
func (e *evaluation) score(res *Result) {
	s := &sheet{evaluation: e, judging: Judging{Model: e.Judge}}
	for index, c := range e.Suite.Cases {
		row := CaseResult{Name: c.Name, Prompt: c.question(), Stored: c.Stored}
		for _, id := range e.trialsOf(index) {
			trial := s.trialOf(id)
			row.Trials = append(row.Trials, trial)
			row.Regressed = row.Regressed || (trial.fallsShortOfStored() && e.Entrants[id.Entrant].Baseline == "")
		}
		s.cases = append(s.cases, row)
	}
	for _, who := range e.Entrants {
		score, tallies := s.scoreOf(who)
		res.Models = append(res.Models, score)
		s.tallies = append(s.tallies, tallies)
	}
	res.Comparisons = append(res.Comparisons, s.compareAll(res.Models)...)

	for _, v := range e.verdicts {
		if v != nil {
			s.judging.Totals = s.judging.Totals.Add(v.Totals)
		}
	}
	if len(e.verdicts) > 0 {
		res.Judge = &s.judging
	}
	res.Stored = s.storedExpense()
	res.Sample = e.Suite.Sample
	res.Notes = s.notes(res)
	slices.SortStableFunc(s.cases, func(a, b CaseResult) int { return cmp.Compare(a.rank(), b.rank()) })
	res.Cases = s.cases
}

// trialOf also counts the judge's verdicts.
func (s *sheet) trialOf(id trialID) Trial {
	trial := Trial{Model: s.Entrants[id.Entrant].Name, Repeat: id.Repeat + 1, Outcome: Pending}
	a := s.answers[id]
	if a == nil {
		return trial
	}
	trial.Output = a.Output
	trial.Error = a.Error
	if a.Error != nil {
		trial.Outcome = Errored
		return trial
	}

	trial.Checks = slices.Clone(a.Findings)
	if a.isGiven() {
		trial.Checks = append(trial.Checks, s.rulings(id)...)
	}
	trial.Outcome = outcomeOf(trial.Checks)
	return trial
}

func (s *sheet) rulings(id trialID) (findings []Finding) {
	for _, check := range s.judgedChecks(s.Suite.Cases[id.Case]) {
		found, isSwayed := s.ruling(id, check)
		findings = append(findings, found)
		if found.Judge != "" && (found.Outcome == Passed || found.Outcome == Failed) {
			s.judging.Verdicts++
		}
		if isSwayed {
			s.judging.Swayed++
		}
	}
	return findings
}

// outcomeOf is pending while any finding is, even beside a failure. A result so far would otherwise count only
// failures.
func outcomeOf(findings []Finding) Outcome {
	for _, outcome := range []Outcome{Pending, Failed, Errored} {
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Outcome == outcome }) {
			return outcome
		}
	}
	return Passed
}

func (t Trial) fallsShortOfStored() bool {
	return slices.ContainsFunc(t.Checks, func(f Finding) bool { return f.Check == checkStored && f.Outcome == Failed })
}

// rank gives the order of Result.Cases.
func (c CaseResult) rank() int {
	switch {
	case c.Regressed:
		return 0
	case slices.ContainsFunc(c.Trials, func(t Trial) bool { return t.Outcome == Failed || t.Outcome == Errored }):
		return 1
	}
	return 2
}

func (s *sheet) scoreOf(who entrant) (Score, []stats.Tally) {
	score := Score{Model: who.Name, Repeat: who.Repeat, Baseline: who.Baseline}
	tallies := make([]stats.Tally, len(s.cases))
	var spent expenses
	everyTime := 0
	for index, row := range s.cases {
		trials := row.trialsBy(who.Name)
		counts := map[Outcome]int{}
		for _, trial := range trials {
			counts[trial.Outcome]++
		}
		if counts[Pending] > 0 || len(trials) == 0 {
			score.Pending += len(trials)
			continue
		}

		score.Cases++
		score.Passed += counts[Passed]
		score.Failed += counts[Failed]
		score.Errors += counts[Errored]
		tallies[index] = stats.Tally{Passed: counts[Passed], Trials: len(trials)}
		if counts[Passed] == len(trials) {
			everyTime++
		} else if counts[Passed] > 0 {
			score.Flaky = append(score.Flaky, row.Name)
		}
		for _, trial := range trials {
			spent.add(trial.Output, trial.Error == nil)
		}
	}

	score.Rate, score.Interval = stats.Rate(tallies)
	score.EveryTime = float64(everyTime) / float64(max(score.Cases, 1))
	score.Expense = spent.sum()
	return score, tallies
}

func (s *sheet) storedExpense() *Expense {
	var spent expenses
	for _, c := range s.Suite.Cases {
		if c.Stored != nil {
			spent.add(*c.Stored, true)
		}
	}
	if spent.trials == 0 {
		return nil
	}
	return new(spent.sum())
}

// expenses gathers an Expense.
type expenses struct {
	trials, unpriced int
	usd              agx.USD
	seconds          []float64
}

// add leaves out the latency of an error, since a quick refusal would flatter it.
func (x *expenses) add(out Output, isAnswer bool) {
	x.trials++
	x.usd = x.usd.Add(out.USD)
	if out.Unpriced {
		x.unpriced++
	}
	if isAnswer {
		x.seconds = append(x.seconds, out.Seconds)
	}
}

func (x *expenses) sum() Expense {
	total := Expense{USD: x.usd, Unpriced: x.unpriced}
	total.USDPerTrial = agx.Dollars(x.usd.Float64() / float64(max(x.trials, 1)))
	if count := len(x.seconds); count > 0 {
		slices.Sort(x.seconds)
		total.MedianSeconds = (x.seconds[(count-1)/2] + x.seconds[count/2]) / 2
		total.P95Seconds = x.seconds[int(math.Ceil(0.95*float64(count)))-1]
	}
	return total
}
