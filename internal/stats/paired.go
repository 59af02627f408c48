package stats

import (
	"math"
	"sort"
)

// maxExactSteps bounds the work for an exact p-value, past which either test takes the normal approximation.
const maxExactSteps = 4_000_000

// fewestCases is the least number of cases with which P can be below 0.05.
const fewestCases = 6

// Difference compares two models on the same cases.
type Difference struct {
	// Mean is the second model's rate less the first's, from -1 to 1.
	Mean float64
	// Interval is Bonett and Price's, taken over the cases' differences. It never holds 0 while P is below 0.05, but can
	// leave out 0 while P is above.
	Interval Interval
	// P is the two-sided p-value. It is the exact sign-flip test's when both models were tried equally often in each
	// case, and otherwise that of Gaffke's test, which is far more cautious. When each case was tried once or its repeats
	// agree, both are McNemar's exact test.
	//
	// The sign-flip test asks whether the models could change places. If their rates are equal, but one fails a few cases
	// always and the other many now and then, P is below 0.05 too often until the suite has met several of those few.
	P float64
}

// Paired returns b less a, case by case. It panics unless they have the same length, but their numbers of trials may
// differ. With no cases the mean is 0, the interval [-1, 1] and P is 1.
//
// The sign-flip test takes a normal approximation once the number of cases that changed, times the passes gained or
// lost, whichever are fewer, is over four million: at about 2,500 noisy cases of 10 repeats, or 1,300 of 100. Gaffke's
// does once the number of cases that got better, times the number that got worse, is.
func Paired(a, b []Tally) Difference {
	a, b = triedByBoth(a, b)
	if len(a) == 0 {
		return Difference{Interval: Interval{-1, 1}, P: 1}
	}
	changes := differences(a, b)
	d := Difference{Mean: meanShare(b) - meanShare(a), Interval: bonettPrice(changes, reach(a, b))}
	if scale, ok := flipScale(a, b); ok {
		d.P = signFlip(changes, scale)
	} else {
		d.P = gaffke(changes)
	}
	d.Interval = d.agreeingInterval()
	return d
}

// agreeingInterval returns the interval, cut short of 0 if the test has ruled 0 out. The padding can hide a run of
// small changes that the exact test sees. The bound on that side is then the test's own (Miettinen's), which takes the
// standard error from P.
func (d Difference) agreeingInterval() Interval {
	if d.P >= 0.05 || d.Interval[0] > 0 || d.Interval[1] < 0 {
		return d.Interval
	}
	z := math.Sqrt2 * math.Erfcinv(d.P)
	bound := d.Mean * (1 - zLevel/z)
	if d.Mean > 0 {
		return Interval{bound, d.Interval[1]}
	}
	return Interval{d.Interval[0], bound}
}

// CasesNeeded returns about how many cases, in all, would let Paired show a true difference of size with 80% power at
// the 5% level, if they varied as these pairs do and were repeated as often. It panics unless a and b have the same
// length. With no cases it assumes the most variation possible.
//
// The sign of size is ignored, and more than 1 is read as 1. The result is at most math.MaxInt32, which is also the
// answer for a size of 0 or NaN.
func CasesNeeded(a, b []Tally, size float64) int {
	a, b = triedByBoth(a, b)
	size = min(math.Abs(size), 1)
	if size == 0 || math.IsNaN(size) {
		return math.MaxInt32
	}
	changes := differences(a, b)
	far := reach(a, b)
	// Pairs that hardly vary cannot differ by much. To differ by size, enough of them must change by a typical step.
	_, variance := padded(changes, -far, far)
	variance = max(variance, size*(typicalStep(changes, far)-size))

	// This is Connor's formula for McNemar's test, with a handicap against the lead: the whole case that Gaffke's test
	// adds, or one trial, since the sign-flip test counts a tie against the lead.
	handicap := 1.0
	if scale, ok := flipScale(a, b); ok {
		handicap /= float64(scale)
	}
	return sort.Search(math.MaxInt32, func(cases int) bool {
		n := float64(cases)
		leadToShow := handicap + zLevel*math.Sqrt(n*(variance+size*size)+handicap*handicap)
		likelyLead := n*size - zPower*math.Sqrt(n*variance)
		return cases >= fewestCases && likelyLead >= leadToShow
	})
}

// typicalStep returns how far a case moves when it does: 1 with single trials, and less with noisy repeats. It counts
// the two cases of the padding, which lie at -far and far.
func typicalStep(changes []float64, far float64) float64 {
	squares := 2 * far * far
	distance := 2 * far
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

// bonettPrice returns the normal interval for the mean of the changes, with two more, of -far and far.
func bonettPrice(changes []float64, far float64) Interval {
	centre, variance := padded(changes, -far, far)
	margin := zLevel * math.Sqrt(variance/float64(len(changes)+2))
	return Interval{max(centre-margin, -1), min(centre+margin, 1)}
}
