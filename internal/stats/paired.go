package stats

import (
	"math"
	"sort"
)

// Difference compares two models on the same cases.
type Difference struct {
	// Mean is the second model's rate less the first's, from -1 to 1.
	Mean float64
	// Interval is Bonett and Price's, taken over the cases' differences.
	Interval Interval
	// P is the two-sided p-value for equal rates, by Gaffke's test. When each case was tried once or its repeats agree,
	// that is McNemar's exact test. It is stricter than Interval, which can just leave out 0 while P is above 0.05.
	P float64
}

// Paired returns b less a, case by case. It panics unless they have the same length, but their numbers of trials may
// differ. With no cases the mean is 0, the interval [-1, 1] and P is 1.
//
// P is a normal approximation once the number of cases that got better, times the number that got worse, passes four
// million.
func Paired(a, b []Tally) Difference {
	a, b = triedByBoth(a, b)
	if len(a) == 0 {
		return Difference{Interval: Interval{-1, 1}, P: 1}
	}
	changes := differences(a, b)
	return Difference{Mean: meanShare(b) - meanShare(a), Interval: bonettPrice(changes), P: gaffke(changes)}
}

// CasesNeeded returns about how many cases, in all, would let Paired show a true difference of size with 80% power at
// the 5% level, if they varied as these pairs do and were repeated as often. It panics unless a and b have the same
// length. With no cases it assumes the most variation possible.
//
// The sign of size is ignored, and more than 1 is read as 1. The result is at most math.MaxInt32, which is also the
// answer for a size of 0 or NaN.
func CasesNeeded(a, b []Tally, size float64) int {
	changes := differences(triedByBoth(a, b))
	size = min(math.Abs(size), 1)
	if size == 0 || math.IsNaN(size) {
		return math.MaxInt32
	}
	// Pairs that hardly vary cannot differ by much. To differ by size, enough of them must change by a typical step.
	_, variance := padded(changes, -1, 1)
	variance = max(variance, size*(typicalStep(changes)-size))

	// This is Connor's formula for McNemar's test, with the case that Gaffke's test adds against the lead. That case
	// matters most with many repeats, where it outweighs the small changes.
	return sort.Search(math.MaxInt32, func(cases int) bool {
		n := float64(cases)
		leadToShow := 1 + zLevel*math.Sqrt(n*(variance+size*size)+1)
		likelyLead := n*size - zPower*math.Sqrt(n*variance)
		return likelyLead >= leadToShow
	})
}

// typicalStep returns how far a case moves when it does: 1 with single trials, and less with noisy repeats. It counts
// the two cases of the padding.
func typicalStep(changes []float64) float64 {
	squares := 2.0
	distance := 2.0
	for _, change := range changes {
		squares += change * change
		distance += math.Abs(change)
	}
	return squares / distance
}

// triedByBoth returns copies of a and b without the cases that either has not tried.
func triedByBoth(a, b []Tally) (keptA, keptB []Tally) {
	if len(a) != len(b) {
		panic("stats: the two models have different numbers of cases")
	}
	keptA = make([]Tally, 0, len(a))
	keptB = make([]Tally, 0, len(b))
	for i := range a {
		if a[i].tried() && b[i].tried() {
			keptA = append(keptA, a[i])
			keptB = append(keptB, b[i])
		}
	}
	return keptA, keptB
}

func differences(a, b []Tally) []float64 {
	changes := make([]float64, len(a))
	for i := range a {
		changes[i] = b[i].share() - a[i].share()
	}
	return changes
}

// bonettPrice returns the normal interval for the mean of the changes, with one more case won by each model.
func bonettPrice(changes []float64) Interval {
	centre, variance := padded(changes, -1, 1)
	margin := zLevel * math.Sqrt(variance/float64(len(changes)+2))
	return Interval{max(centre-margin, -1), min(centre+margin, 1)}
}
