package stats

import (
	"math"
	"math/rand/v2"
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
	between(t, "the cases needed", float64(CasesNeeded(a, b, 0.1)), 10, 1000)
}

// BenchmarkPaired measures 100,000 cases, with as many gains and losses as the exact test takes, and with more.
func BenchmarkPaired(b *testing.B) {
	for name, each := range map[string]int{"exact": 2000, "approximate": 50000} {
		first, second := steadyPairs(100, 100, each, each, 100000)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Paired(first, second)
			}
		})
	}
}
