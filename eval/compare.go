package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/agx-framework/agx/internal/stats"
)

const (
	significance = 0.05
	// smallDifference is one that is not worth more cases to find.
	smallDifference = 0.05
)

// pairs returns the indexes of the entrants that are compared. A baseline's candidate meets the one that has its name,
// or if none has, all those that are new.
func (p *plan) pairs() (pairs [][2]int) {
	isKept := func(name string) bool {
		return slices.ContainsFunc(p.Entrants, func(who entrant) bool { return who.Counterpart == name })
	}
	for i, a := range p.Entrants {
		for j, b := range p.Entrants {
			if j <= i || b.Baseline != "" {
				continue
			}
			if a.Baseline == "" || a.Counterpart == b.Name || !p.hasEntrant(a.Counterpart) || !isKept(b.Name) {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	return pairs
}

// compareAll also marks the cases that have regressed.
func (s *sheet) compareAll(scores []Score) []Comparison {
	pairs := s.pairs()
	comparisons := make([]Comparison, len(pairs))
	unadjusted := make([]float64, len(pairs))
	for i, pair := range pairs {
		comparisons[i] = s.compare(pair[0], pair[1])
		unadjusted[i] = comparisons[i].P
	}
	for i, p := range stats.Holm(unadjusted) {
		c := &comparisons[i]
		c.Different = p < significance
		a, b := pairs[i][0], pairs[i][1]
		c.Conclusion = c.conclude(s.tallies[a], s.tallies[b]) + onErrors(scores[a], scores[b])
	}
	return comparisons
}

func (s *sheet) compare(a, b int) Comparison {
	found := stats.Paired(s.tallies[a], s.tallies[b])
	c := Comparison{A: s.Entrants[a].Name, B: s.Entrants[b].Name}
	c.Difference = found.Mean
	c.Interval = found.Interval
	c.P = found.P
	for index, before := range s.tallies[a] {
		after := s.tallies[b][index]
		if before.Trials == 0 || after.Trials == 0 {
			continue
		}
		c.Cases++
		switch change := after.Passed*before.Trials - before.Passed*after.Trials; {
		case change < 0:
			c.Regressions++
			s.cases[index].Regressed = true
		case change > 0:
			c.Improvements++
		}
	}
	return c
}

func (c *Comparison) conclude(a, b []stats.Tally) string {
	low, high := c.Interval[0], c.Interval[1]
	switch {
	case c.Cases == 0:
		return fmt.Sprintf("%s and %s have no finished case in common.", c.A, c.B)
	case c.Different:
		return fmt.Sprintf("%s is %s than %s.", c.B, inPoints(c.Difference), c.A)
	case low >= -smallDifference && high <= smallDifference:
		return fmt.Sprintf("%s and %s are within %.0f points of each other.", c.A, c.B, 100*smallDifference)
	}

	doubt := fmt.Sprintf("may be from %s to %s than %s", inPoints(low), inPoints(high), c.A)
	if low > 0 || high < 0 { // the test is stricter than the interval
		doubt = fmt.Sprintf("looks %s than %s, but that may be chance", inPoints(c.Difference), c.A)
	}
	sentence := fmt.Sprintf("Too few cases to tell: %s %s.", c.B, doubt)
	size := max(math.Abs(c.Difference), smallDifference)
	if needed := stats.CasesNeeded(a, b, size); needed > c.Cases {
		sentence += fmt.Sprintf(" About %d cases would show a difference of %.0f points.", needed, 100*size)
	}
	return sentence
}

// onErrors keeps an outage from passing for a worse model.
func onErrors(a, b Score) string {
	if a.Errors+b.Errors == 0 {
		return ""
	}
	return fmt.Sprintf(" That counts errors as failures: %d of %s, and %d of %s.", b.Errors, b.Model, a.Errors, a.Model)
}

// inPoints puts a difference of rates into words, in percentage points.
func inPoints(difference float64) string {
	direction := "better"
	if difference < 0 {
		direction = "worse"
	}
	points := 100 * math.Abs(difference)
	if points < 2 {
		return fmt.Sprintf("%.1f points %s", points, direction)
	}
	return fmt.Sprintf("%.0f points %s", points, direction)
}
