package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestNoCasesSayNothing(t *testing.T) {
	for _, cases := range [][]Tally{nil, {{0, 0}, {3, -1}}} {
		rate, interval := Rate(cases)
		check.Equal(t, "the rate", rate, 0)
		check.Equal(t, "its interval", interval, Interval{0, 1})
		check.Equal(t, "the difference", Paired(cases, cases), Difference{Interval: Interval{-1, 1}, P: 1})
	}
	check.Equal(t, "the adjusted values", Holm(nil), []float64{})
}

func TestAPairIsLeftOutWhenOneSideWasNotTried(t *testing.T) {
	a := []Tally{{1, 1}, {0, 0}, {0, 1}, {1, 1}}
	b := []Tally{{0, 0}, {5, 5}, {4, 5}, {5, 5}}
	check.Equal(t, "the difference", Paired(a, b), Paired(a[2:], b[2:]))
}

func TestUnequalLengthsPanic(t *testing.T) {
	defer func() {
		check.Equal(t, "the panic", recover(), any("stats: the two models have different numbers of cases"))
	}()
	Paired(steady(1, 1, 0), steady(1, 2, 0))
}

func TestEqualRatesDifferByExactlyZero(t *testing.T) {
	got := Paired(tallies(10, 1, 2, 3), tallies(5, 3, 0, 0))
	check.Equal(t, "the mean", got.Mean, 0)
	check.Equal(t, "P", got.P, 1)
}

func TestACaseCountsOnceHoweverOftenItIsTried(t *testing.T) {
	rate, _ := Rate([]Tally{{1, 1}, {0, 100}, {1, 4}})
	near(t, "the rate", rate, 1.25/3, 1e-15)
}

// An interval that closed up here would tell a user that two models are the same, on no more evidence.
func TestOneFlakyTrialHardlyNarrowsAnInterval(t *testing.T) {
	a := steady(10, 30, 0)
	b := append(steady(10, 29, 0), Tally{9, 10})
	near(t, "the difference's upper bound", Paired(a, b).Interval[1], Paired(a, a).Interval[1], 0.005)
	_, flaky := Rate(b)
	_, agreed := Rate(a)
	near(t, "the rate's lower bound", flaky[0], agreed[0], 0.02)
}

func TestOddSizesAndPValues(t *testing.T) {
	a, b := steadyPairs(1, 1, 2, 12, 40)
	for _, size := range []float64{0, math.NaN(), 1e-9, math.SmallestNonzeroFloat64} {
		check.Equal(t, "the cases for no size", CasesNeeded(a, b, size), math.MaxInt32)
	}
	check.Equal(t, "the cases for a loss", CasesNeeded(a, b, -0.1), CasesNeeded(a, b, 0.1))
	check.Equal(t, "the cases for too large a size", CasesNeeded(a, b, math.Inf(1)), CasesNeeded(a, b, 1))
	check.Equal(t, "the adjusted values", Holm([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0.125}), []float64{1, 1, 0, 0.375})
}

func TestAnyTalliesGiveSoundResults(t *testing.T) {
	counts := []int{math.MinInt, -1, 0, 1, 1, 2, 3, 7, 100, math.MaxInt - 1, math.MaxInt}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []Tally {
		cases := make([]Tally, n)
		for i := range cases {
			cases[i] = Tally{counts[random.IntN(len(counts))], counts[random.IntN(len(counts))]}
		}
		return cases
	}
	for range 2000 {
		n := random.IntN(12)
		checkSound(t, draw(n), draw(n))
	}
	// Equal trials take the other test.
	for range 200 {
		n := random.IntN(30)
		a := draw(n)
		b := draw(n)
		trials := []int{2, 10, 100, maxScale, math.MaxInt}[random.IntN(5)]
		for i := range a {
			a[i].Trials = trials
			b[i].Trials = trials
		}
		checkSound(t, a, b)
	}
	checkSound(t, steady(100, 100000, 0), steady(100, 0, 100000))
}

func checkSound(t *testing.T, a, b []Tally) {
	t.Helper()
	rate, interval := Rate(a)
	between(t, "the lower bound", interval[0], 0, rate)
	between(t, "the upper bound", interval[1], rate, 1)
	between(t, "the width", interval[1]-interval[0], 1e-6, 1)

	d := Paired(a, b)
	between(t, "the difference's lower bound", d.Interval[0], -1, d.Mean)
	between(t, "the difference's upper bound", d.Interval[1], d.Mean, 1)
	between(t, "the difference's width", d.Interval[1]-d.Interval[0], 1e-6, 2)
	between(t, "P", d.P, 0, 1)
	if d.P < 0.05 && covers(d.Interval, 0) {
		t.Errorf("P is %v, but the interval %v holds 0", d.P, d.Interval)
	}
	between(t, "the cases needed", float64(CasesNeeded(a, b, 0.1)), fewestCases, 1000)
}

// BenchmarkPaired measures 100,000 cases, with few enough gains and losses for either exact test, and with more.
func BenchmarkPaired(b *testing.B) {
	measure := func(name string, first, second []Tally) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Paired(first, second)
			}
		})
	}
	for name, each := range map[string]int{"exact": 1400, "approximate": 50000} {
		first, second := steadyPairs(100, 100, each, each, 100000)
		measure("Gaffke/"+name, first, second)
		first = slices.Repeat(tallies(100, 50), 100000)
		second = slices.Concat(slices.Repeat(tallies(100, 49, 51), each), first[2*each:])
		measure("sign-flip/"+name, first, second)
	}
}
