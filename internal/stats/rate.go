package stats

import (
	"math"
	"slices"
)

// Rate returns the mean of the cases' shares of passes, and its interval. With no cases they are 0 and [0, 1].
//
// The interval is Wilson's, at an effective sample size. That is the number of cases when each was tried once or its
// repeats agree. It grows towards the number of trials as more of the variation lies within cases than between them.
func Rate(cases []Tally) (rate float64, interval Interval) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Tally) bool { return !c.tried() })
	if len(cases) == 0 {
		return 0, Interval{0, 1}
	}
	rate = meanShare(cases)
	return rate, wilson(rate, effectiveSize(cases, rate))
}

// effectiveSize returns how many independent trials would give a rate as precise as that of the cases.
func effectiveSize(cases []Tally, rate float64) float64 {
	shares := make([]float64, len(cases))
	var trials, within float64
	for i, c := range cases {
		share := c.share()
		shares[i] = share
		trials += float64(c.Trials)
		within += share * (1 - share)
	}
	// One trial's variance is the sum of that between cases and that within them, and only the first is left in a case's
	// share. The two cases of the padding have none within.
	n := float64(len(cases))
	far := reach(cases)
	_, between := padded(shares, rate-far*rate, rate+far*(1-rate))
	within /= n + 2
	return min(n*(1+within/between), trials)
}

// wilson returns the score interval of a rate that was seen in n trials.
func wilson(rate, n float64) Interval {
	const z2 = zLevel * zLevel
	centre := (n*rate + z2/2) / (n + z2)
	margin := zLevel * math.Sqrt(n*rate*(1-rate)+z2/4) / (n + z2)
	interval := Interval{max(centre-margin, 0), min(centre+margin, 1)}
	// Rounding can leave a bound just short of a rate of 0 or 1, which it should equal.
	return Interval{min(interval[0], rate), max(interval[1], rate)}
}
