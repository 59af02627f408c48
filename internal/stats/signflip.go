package stats

import "math"

// maxScale bounds the common denominator of the changes, so that their sums are whole numbers that cannot overflow.
const maxScale = 1_000_000

// flipScale returns the least common multiple of the cases' numbers of trials, which makes every change a whole number.
// It reports false where Gaffke's test applies instead: when the models' trials differ in some case, when the multiple
// passes maxScale, and when all repeats agree. In the last both tests are McNemar's, and Gaffke's takes fewer steps.
func flipScale(a, b []Tally) (scale int, ok bool) {
	scale = 1
	for i := range a {
		trials := a[i].Trials
		factor := trials / gcd(scale, trials)
		if trials != b[i].Trials || factor > maxScale/scale {
			return 0, false
		}
		scale *= factor
	}
	return scale, reach(a, b) < 1
}

func gcd(x, y int) int {
	if y == 0 {
		return x
	}
	return gcd(y, x%y)
}

// signFlip returns the two-sided p-value of the permutation test on changes that are multiples of 1/scale.
//
// If two models are alike and were tried equally often, each change was as likely to have had the other sign. The
// one-sided p-value is the chance that random signs leave the model behind with no more gains than it has.
func signFlip(changes []float64, scale int) float64 {
	var sizes []int
	var lead, total, squares float64
	for _, change := range changes {
		whole := math.Round(change * float64(scale))
		if whole == 0 {
			continue
		}
		sizes = append(sizes, int(math.Abs(whole)))
		lead += whole
		total += math.Abs(whole)
		squares += whole * whole
	}
	behind := (total - math.Abs(lead)) / 2
	if float64(len(sizes))*behind > maxExactSteps {
		// A flip moves the lead by a multiple of 2, so the correction for continuity is 1.
		z := (math.Abs(lead) - 1) / math.Sqrt(squares)
		return min(math.Erfc(z/math.Sqrt2), 1)
	}
	return min(2*chanceOfAtMost(sizes, int(behind)), 1)
}

// chanceOfAtMost returns the chance that the sizes, each kept on the toss of a coin, add up to at most limit. It works
// with chances, because counts of the ways would overflow.
func chanceOfAtMost(sizes []int, limit int) float64 {
	// within[sum] is the chance that those kept so far add up to at most sum.
	within := make([]float64, limit+1)
	for sum := range within {
		within[sum] = 1
	}
	for _, size := range sizes {
		for sum := limit; sum >= 0; sum-- {
			if sum >= size {
				within[sum] += within[sum-size]
			}
			within[sum] /= 2
		}
	}
	return within[limit]
}
