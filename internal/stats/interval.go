package stats

// The normal distribution's quantiles for a two-sided level of 5%, and for a power of 80%.
const (
	zLevel = 1.959963984540054
	zPower = 0.8416212335729143
)

// Interval is a 95% confidence interval: its lower bound, and then its upper. It holds its estimate, and never has zero
// width.
type Interval [2]float64

// padded returns the mean and the variance of the values with two more, at the lowest and the highest that a value can
// be. A small suite has often not met the rare case that is unlike the rest, and the two stand in for it.
func padded(values []float64, lowest, highest float64) (mean, variance float64) {
	sum := lowest + highest
	squares := lowest*lowest + highest*highest
	for _, v := range values {
		sum += v
		squares += v * v
	}
	n := float64(len(values) + 2)
	mean = sum / n
	return mean, squares/n - mean*mean
}
