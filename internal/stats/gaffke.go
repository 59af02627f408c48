package stats

import "math"

// gaffke returns the two-sided p-value for the hypothesis that changes, each from -1 to 1, have a mean of 0.
//
// Gaffke's test adds one case that goes wholly against the model in the lead, and gives every case a random weight from
// the exponential distribution. The one-sided p-value is the chance that the lead is then lost. When every change is
// -1, 0 or 1, that chance is the binomial tail of McNemar's exact test.
//
// It asks nothing of the changes but their mean, so it holds its level when the models' trials differ. The price is
// that the added case outweighs the small changes of many repeats. signFlip does not pay it, but calls equal models
// different too often at 1 trial against 5, where many small losses balance a few large gains that a suite may not have
// met.
func gaffke(changes []float64) float64 {
	var ahead, behind []float64
	var lead, squares float64
	for _, change := range changes {
		lead += change
		squares += change * change
		if change > 0 {
			ahead = append(ahead, change)
		} else if change < 0 {
			behind = append(behind, -change)
		}
	}
	if lead < 0 {
		ahead, behind = behind, ahead
	}
	if float64(len(ahead))*float64(len(behind)) > maxExactSteps {
		// The weights have a mean and a variance of 1, which gives those of the weighted lead.
		z := (math.Abs(lead) - 1) / math.Sqrt(squares+1)
		return min(math.Erfc(z/math.Sqrt2), 1)
	}
	return min(2*chanceOfLess(ahead, append(behind, 1)), 1)
}

// chanceOfLess returns the chance that a sum of independent exponential variables with the means xs is less than one
// with the means ys, of which there is at least one.
//
// Think of each sum as a series of waits, and of the two as a race. An exponential wait has no memory, so whatever came
// before, a wait of mean x ends before one of mean y with the chance y/(x+y). Every step is thus a weighted mean of two
// chances, which cannot overflow or cancel. The order of the waits does not matter.
func chanceOfLess(xs, ys []float64) float64 {
	// wins[j] is the chance that the xs taken so far end before ys[:j+1] do. With none taken, they have ended already.
	wins := make([]float64, len(ys))
	for j := range wins {
		wins[j] = 1
	}
	for _, x := range xs {
		chance := 0.0 // against no ys at all
		for j, y := range ys {
			xFirst := y / (x + y)
			chance = xFirst*wins[j] + (1-xFirst)*chance
			wins[j] = chance
		}
	}
	return wins[len(ys)-1]
}
