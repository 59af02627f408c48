// Package stats holds the statistics of an evaluation: a model's rate of passes, the difference between two models on
// the same cases, and how far either can be trusted.
//
// The case is the unit throughout. The cases stand for a larger body of similar ones, and repeating a case tells more
// about that case only, so repeats that all agree give the same results as a single trial. Every function is
// deterministic, leaves its arguments unchanged, and returns finite numbers. Begin with rate.go, and then paired.go.
package stats

// Tally is one case's trials for one model.
type Tally struct {
	// Passed is how many of the trials passed. A count outside 0 to Trials is read as the nearer of the two.
	Passed int
	// Trials is how often the case was tried. A case with no trials is left out, and so is a pair that has one.
	Trials int
}

func (t Tally) tried() bool {
	return t.Trials > 0
}

func (t Tally) passes() float64 {
	return float64(min(max(t.Passed, 0), t.Trials))
}

func (t Tally) share() float64 {
	return t.passes() / float64(t.Trials)
}

// meanShare returns the mean of the shares of one or more tried cases. It adds passes rather than shares, so that with
// equal numbers of trials nothing is rounded before the last step, and two equal rates differ by exactly 0.
func meanShare(cases []Tally) float64 {
	trials := float64(cases[0].Trials)
	var passes float64
	for _, c := range cases {
		passes += c.passes() * (trials / float64(c.Trials))
	}
	return min(passes/(trials*float64(len(cases))), 1)
}
