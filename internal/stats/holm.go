package stats

import (
	"cmp"
	"math"
	"slices"
)

// Holm returns the p-values adjusted for being several, in the same order, by Holm's method. The chance that any pair
// of equal models then gets one below 0.05 is at most 5%. A value outside 0 to 1 is read as the nearer, and NaN as 1.
func Holm(p []float64) []float64 {
	adjusted := make([]float64, len(p))
	order := make([]int, len(p))
	for i, value := range p {
		if math.IsNaN(value) {
			value = 1
		}
		adjusted[i] = value
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(adjusted[i], adjusted[j]) })

	var highest float64
	for rank, i := range order {
		highest = max(highest, adjusted[i]*float64(len(p)-rank))
		adjusted[i] = min(highest, 1)
	}
	return adjusted
}
