package stats

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var suites = flag.Int("suites", 0, "how many suites to simulate for each setting, in place of a quick few")

// A world says how cases differ in difficulty.
type world struct {
	name string
	// chances draws a case, and returns each model's chance to pass it. The mean of both chances is rate.
	chances func(random *rand.Rand, rate float64) (a, b float64)
}

// In these worlds the two models could change places.
var worlds = []world{
	{"cases alike", func(_ *rand.Rand, rate float64) (a, b float64) {
		return rate, rate
	}},
	{"easy and hard cases", func(random *rand.Rand, rate float64) (a, b float64) {
		chance := difficulty(random, rate)
		return chance, chance
	}},
	{"each model has its own hard cases", func(random *rand.Rand, rate float64) (a, b float64) {
		return difficulty(random, rate), difficulty(random, rate)
	}},
}

// steadier has two models with the same rate that are not alike: the first always passes a case or always fails it.
var steadier = world{"a steady model and a noisy one", func(random *rand.Rand, rate float64) (a, b float64) {
	return float64(try(random, rate, 1).Passed), rate
}}

// difficulty draws a chance from the beta distribution with the mean rate and a second parameter of 1.
func difficulty(random *rand.Rand, rate float64) float64 {
	return math.Pow(random.Float64(), (1-rate)/rate)
}

func try(random *rand.Rand, chance float64, trials int) Tally {
	tally := Tally{Trials: trials}
	for range trials {
		if random.Float64() < chance {
			tally.Passed++
		}
	}
	return tally
}

// A setting is one kind of suite.
type setting struct {
	world  world
	cases  int
	rate   float64
	trials [2]int
}

// draw simulates a suite in which b's true rate is less than a's by loss.
func (s setting) draw(random *rand.Rand, loss float64) (a, b []Tally) {
	a = make([]Tally, s.cases)
	b = make([]Tally, s.cases)
	for i := range s.cases {
		chanceA, chanceB := s.world.chances(random, s.rate)
		a[i] = try(random, chanceA, s.trials[0])
		b[i] = try(random, chanceB*(1-loss/s.rate), s.trials[1])
	}
	return a, b
}

// An outcome counts simulated suites, and those in which each thing happened.
type outcome struct {
	suites, rateCovered, differenceCovered, calledDifferent, found float64
}

func count(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}

func covers(interval Interval, truth float64) bool {
	return interval[0] <= truth && truth <= interval[1]
}

// simulate draws suites of equal models for the rate and for P, and suites of unequal ones for the difference and
// the power.
func (s setting) simulate(random *rand.Rand, suites int) outcome {
	const loss = 0.1
	o := outcome{suites: float64(suites)}
	for range suites {
		a, b := s.draw(random, 0)
		_, interval := Rate(b)
		o.rateCovered += count(covers(interval, s.rate))
		o.calledDifferent += count(Paired(a, b).P < 0.05)
		d := Paired(s.draw(random, loss))
		o.differenceCovered += count(covers(d.Interval, -loss))
		o.found += count(d.P < 0.05)
	}
	return o
}

func (o *outcome) add(other outcome) {
	o.suites += other.suites
	o.rateCovered += other.rateCovered
	o.differenceCovered += other.differenceCovered
	o.calledDifferent += other.calledDifferent
	o.found += other.found
}

func (o outcome) String() string {
	return fmt.Sprintf("rate covered %.3f, difference covered %.3f, called different %.3f, 10 points found %.3f",
		o.rateCovered/o.suites, o.differenceCovered/o.suites, o.calledDifferent/o.suites, o.found/o.suites)
}

// check holds the outcome to the bounds of coverage and to the level of 5%, give or take the simulation's own error.
func (o outcome) check(t *testing.T, what string, least, most float64) {
	t.Helper()
	slack := 3 * math.Sqrt(0.05*0.95/o.suites)
	rate := o.rateCovered / o.suites
	difference := o.differenceCovered / o.suites
	different := o.calledDifferent / o.suites
	t.Logf("%s: %v", what, o)
	between(t, what+": the rate's coverage", rate, least-slack, most+slack)
	between(t, what+": the difference's coverage", difference, least-slack, most+slack)
	between(t, what+": the share called different", different, 0, 0.05+slack)
}

// The quick run has few suites for each setting, so it also checks their sums. For a figure on each setting, run
//
//	go test ./internal/stats -v -run Simulated -suites 2000
func TestSimulatedCoverageAndLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(20, 1))
	var all outcome
	for _, trials := range [][2]int{{1, 1}, {3, 3}, {10, 10}, {1, 5}} {
		kinds := worlds
		if trials[0] == 1 { // P is Gaffke's, which asks only for equal rates
			kinds = append(slices.Clone(worlds), steadier)
		}
		var sum outcome
		for _, cases := range []int{10, 30, 100, 400} {
			for _, rate := range []float64{0.5, 0.8, 0.97} {
				for _, w := range kinds {
					s := setting{world: w, cases: cases, rate: rate, trials: trials}
					o := s.simulate(random, max(*suites, 2+700/cases))
					if *suites > 0 {
						// Counts are whole numbers, so no interval of this width covers 95% at every rate.
						o.check(t, fmt.Sprintf("%v trials, %d cases, rate %v, %s", trials, cases, rate, w.name), 0.92, 1)
					}
					sum.add(o)
				}
			}
		}
		sum.check(t, fmt.Sprint(trials, " trials"), 0.95, 1)
		all.add(sum)
	}
	between(t, "the share of all equal models called different", all.calledDifferent/all.suites, 0, 0.05)
}

// Intervals that were always too wide, and a test that never found anything, would pass the test above.
func TestSimulatedRepeatsAreNotTooCautious(t *testing.T) {
	random := rand.New(rand.NewPCG(20, 2))
	tests := []struct {
		trials int
		power  float64
	}{{1, 0.05}, {3, 0.22}, {10, 0.72}}
	for _, test := range tests {
		s := setting{world: worlds[0], cases: 30, rate: 0.8, trials: [2]int{test.trials, test.trials}}
		o := s.simulate(random, max(*suites, 1000))
		what := fmt.Sprint(test.trials, " trials")
		o.check(t, what, 0.95, 0.965)
		between(t, what+": the power", o.found/o.suites, test.power, 1)
	}
}

// The sign-flip test does not promise its level here, and misses it by most when a suite is likely to have none of the
// cases that the steady model fails. The bounds keep that from growing, and show that it fades with more cases.
func TestSimulatedSteadierModelWithTheSameRate(t *testing.T) {
	tests := []struct {
		cases      int
		rate, most float64
	}{
		{30, 0.5, 0.06}, {30, 0.8, 0.07}, {100, 0.8, 0.06}, {30, 0.97, 0.36}, {100, 0.97, 0.13}, {400, 0.97, 0.07},
	}
	random := rand.New(rand.NewPCG(20, 4))
	for _, test := range tests {
		s := setting{world: steadier, cases: test.cases, rate: test.rate, trials: [2]int{10, 10}}
		o := s.simulate(random, max(*suites, 6000/test.cases))
		what := fmt.Sprintf("%d cases, rate %v", test.cases, test.rate)
		t.Logf("%s: %v", what, o)
		slack := 3 * math.Sqrt(test.most*(1-test.most)/o.suites)
		between(t, what+": the share called different", o.calledDifferent/o.suites, 0, test.most+slack)
	}
}

func TestSimulatedCasesNeededGiveThePower(t *testing.T) {
	const loss = 0.15
	const runs = 400
	random := rand.New(rand.NewPCG(20, 3))
	for _, trials := range [][2]int{{1, 1}, {3, 3}, {10, 10}, {1, 5}} {
		s := setting{world: worlds[1], cases: 2000, rate: 0.8, trials: trials}
		a, b := s.draw(random, loss)
		s.cases = CasesNeeded(a, b, loss)
		var found float64
		for range runs {
			found += count(Paired(s.draw(random, loss)).P < 0.05)
		}
		t.Logf("%v trials: %d cases, power %.3f", trials, s.cases, found/runs)
		// The formula errs by a few cases too many, which shows most where few are needed.
		between(t, fmt.Sprint("the power with ", trials, " trials"), found/runs, 0.7, 0.95)
	}
}
