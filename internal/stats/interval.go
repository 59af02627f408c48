package stats

import "math"

// The normal distribution's quantiles for a two-sided level of 5%, and for a power of 80%.
const (
	zLevel = 1.959963984540054
	zPower = 0.8416212335729143
)

// Interval is a 95% confidence interval: its lower bound, and then its upper. It holds its estimate, and never has zero
// width.
type Interval [2]float64

// reach returns how far out the padding lies, from above 0 to 1, which is as far as a value can go. It is exactly 1
// when every case's trials agree.
//
// The padding stands for a case that always passes or always fails. Where few cases do, padding at the very ends would
// outweigh all the variation that was seen, and repeats would narrow nothing. So its variance is scaled by the share of
// cases whose trials agree, with one more such case for each model. One flaky trial in a steady suite then changes
// little.
func reach(models ...[]Tally) float64 {
	var agreed, all float64
	for _, cases := range models {
		agreed++
		all += float64(len(cases) + 1)
		for _, c := range cases {
			if c.Passed <= 0 || c.Passed >= c.Trials {
				agreed++
			}
		}
	}
	return math.Sqrt(agreed / all)
}

// padded returns the mean and the variance of the values with two more, a low one and a high one. A small suite has
// often not met the rare case that is unlike the rest, and the two stand in for it.
func padded(values []float64, low, high float64) (mean, variance float64) {
	sum := low + high
	squares := low*low + high*high
	for _, v := range values {
		sum += v
		squares += v * v
	}
	n := float64(len(values) + 2)
	mean = sum / n
	return mean, squares/n - mean*mean
}
