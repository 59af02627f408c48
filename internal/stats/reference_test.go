package stats

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// The reference values in this file come from SciPy 1.17.1 and statsmodels 0.15.0, by the calls that each test names.

// near reports a value that is further than tolerance from want, or is NaN.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	between(t, what, got, want-tolerance, want+tolerance)
}

func between(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if math.IsNaN(got) || got < low || got > high {
		t.Errorf("%s is %v, want from %v to %v", what, got, low, high)
	}
}

func nearInterval(t *testing.T, got, want Interval) {
	t.Helper()
	near(t, "the lower bound", got[0], want[0], 1e-9)
	near(t, "the upper bound", got[1], want[1], 1e-9)
}

// tallies returns a case for each count of passes.
func tallies(trials int, passes ...int) []Tally {
	var cases []Tally
	for _, passed := range passes {
		cases = append(cases, Tally{passed, trials})
	}
	return cases
}

// steady returns cases whose trials agree: first those that pass, and then those that fail.
func steady(trials, pass, fail int) []Tally {
	return slices.Concat(slices.Repeat(tallies(trials, trials), pass), slices.Repeat(tallies(trials, 0), fail))
}

// steadyPairs returns n cases whose trials agree, of which only b passes won, only a passes lost, and both pass the
// rest.
func steadyPairs(trialsA, trialsB, won, lost, n int) (a, b []Tally) {
	a = slices.Concat(steady(trialsA, lost, won), steady(trialsA, n-won-lost, 0))
	b = slices.Concat(steady(trialsB, 0, lost), steady(trialsB, n-lost, 0))
	return a, b
}

// scipy.stats.binomtest(passed, n).proportion_ci(method="wilson")
func TestRateIsWilsonsWhenRepeatsAgree(t *testing.T) {
	tests := []struct {
		passed, n int
		want      Interval
	}{
		{30, 40, Interval{0.5980603858, 0.8581288136}},
		{0, 1, Interval{0, 0.7934506856}},
		{1, 1, Interval{0.2065493144, 1}},
		{0, 10, Interval{0, 0.2775327999}},
		{10, 10, Interval{0.7224672001, 1}},
		{97, 100, Interval{0.9154806357, 0.9897454760}},
		{1, 400, Interval{0.0004414478, 0.0140232851}},
		{50000, 100000, Interval{0.4969010844, 0.5030989156}},
	}
	for _, test := range tests {
		for _, trials := range []int{1, 3, 100} {
			t.Run(fmt.Sprintf("%d of %d, %d times", test.passed, test.n, trials), func(t *testing.T) {
				rate, interval := Rate(steady(trials, test.passed, test.n-test.passed))
				check.Equal(t, "the rate", rate, float64(test.passed)/float64(test.n))
				nearInterval(t, interval, test.want)
			})
		}
	}
}

// Here and below, far is the square root of the share of tallies whose trials agree, with one more for each model. With
// e as the shares, rate * (1 - far) and rate + far * (1 - rate), n is the lesser of all trials and
// cases * (1 + sum(shares * (1 - shares)) / len(e) / e.var()) in
// statsmodels.stats.proportion.proportion_confint(rate * n, n, method="wilson").
func TestNoisyRepeatsNarrowARate(t *testing.T) {
	tests := []struct {
		name     string
		cases    []Tally
		rate     float64
		interval Interval
	}{
		{"3 trials", tallies(3, 3, 3, 2, 3, 1, 3, 0, 2, 3, 3, 2, 3), 28.0 / 36, Interval{0.5515959294, 0.9087448506}},
		{"10 trials", tallies(10, 9, 10, 6, 9, 10, 8, 9, 5), 0.825, Interval{0.6323807584, 0.9281592113}},
		{"to the number of trials at most", slices.Repeat(tallies(2, 1), 20), 0.5, Interval{0.3519952693, 0.6480047307}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			rate, interval := Rate(test.cases)
			check.Equal(t, "the rate", rate, test.rate)
			nearInterval(t, interval, test.interval)
		})
	}
}

// P is scipy.stats.binomtest(won, won + lost).pvalue. With e as the differences and a -1 and a 1, the interval is
// scipy.stats.norm.interval(0.95, e.mean(), scipy.stats.sem(e, ddof=0)), clipped.
func TestPairedIsMcNemarsWhenRepeatsAgree(t *testing.T) {
	tests := []struct {
		won, lost, n int
		interval     Interval
		p            float64
		approximate  bool
	}{
		{won: 2, lost: 12, n: 40, interval: Interval{-0.4103107115, -0.0658797647}, p: 0.01293945312},
		{n: 10, interval: Interval{-0.2309839707, 0.2309839707}, p: 1},
		{won: 1, n: 1, interval: Interval{-0.7335359281, 1}, p: 1},
		{won: 5, n: 10, interval: Interval{0.0545052104, 0.7788281229}, p: 0.0625},
		{won: 6, n: 6, interval: Interval{0.2916553925, 1}, p: 0.03125},
		{won: 7, lost: 7, n: 30, interval: Interval{-0.2449954981, 0.2449954981}, p: 1},
		{won: 25, lost: 10, n: 100, interval: Interval{0.0337142238, 0.2604034232}, p: 0.0166738478},
		{lost: 60, n: 400, interval: Interval{-0.1847631325, -0.1137443302}, p: 1.734723476e-18},
		{won: 1900, lost: 2050, n: 100000, interval: Interval{-0.0027320404, -0.0002678996}, p: 0.01774041915},
		{won: 20000, lost: 20500, n: 100000, interval: Interval{-0.0089441482, -0.0010556518}, p: 0.01315382511, approximate: true},
	}
	for _, test := range tests {
		for _, trials := range [][2]int{{1, 1}, {100, 100}, {1, 5}} {
			t.Run(fmt.Sprintf("%d to %d of %d, %v times", test.won, test.lost, test.n, trials), func(t *testing.T) {
				got := Paired(steadyPairs(trials[0], trials[1], test.won, test.lost, test.n))
				near(t, "the mean", got.Mean, float64(test.won-test.lost)/float64(test.n), 1e-15)
				nearInterval(t, got.Interval, test.interval)
				tolerance := 1e-9
				if test.approximate {
					tolerance = 1e-3
				}
				near(t, "P", got.P, test.p, test.p*tolerance)
			})
		}
	}
}

// The interval is as above, with -far and far for -1 and 1. With equal trials, P is
// scipy.stats.permutation_test((differences,), numpy.sum, permutation_type="samples", n_resamples=numpy.inf).pvalue.
// Otherwise, with e as the differences, signed so that their sum is positive, and a -1, it is
// 1 - 2 / pi * scipy.integrate.quad(lambda t: numpy.prod(1 / (1 - 1j * t * e)).imag / t, 0, inf)[0]
func TestPairedWithNoisyRepeats(t *testing.T) {
	tests := []struct {
		name string
		a, b []Tally
		want Difference
	}{
		{
			name: "3 trials",
			a:    tallies(3, 3, 3, 2, 3, 1, 3, 0, 2, 3, 3, 2, 3),
			b:    tallies(3, 1, 2, 2, 0, 0, 3, 1, 0, 2, 1, 0, 3),
			want: Difference{Mean: -13.0 / 36, Interval: Interval{-0.5564802879, -0.0625673312}, P: 0.01953125},
		},
		{
			name: "1 trial against 5",
			a:    steady(1, 9, 1),
			b:    tallies(5, 4, 4, 5, 3, 4, 5, 4, 4, 2, 3),
			want: Difference{Mean: -0.14, Interval: Interval{-0.3583400381, 0.1250067048}, P: 0.6834739331},
		},
		{
			name: "10 trials",
			a:    tallies(10, 2, 5, 0, 7, 3, 4, 1, 6),
			b:    tallies(10, 9, 10, 6, 9, 10, 8, 9, 5),
			want: Difference{Mean: 0.475, Interval: Interval{0.1358640384, 0.6241359616}, P: 0.015625},
		},
		{
			name: "trials that differ between cases only",
			a:    []Tally{{0, 2}, {1, 3}, {3, 4}, {1, 5}, {2, 6}, {4, 10}, {9, 10}, {2, 7}},
			b:    []Tally{{1, 2}, {3, 3}, {2, 4}, {4, 5}, {5, 6}, {7, 10}, {8, 10}, {6, 7}},
			want: Difference{Mean: 0.34851190476190474, Interval: Interval{0.0419397880, 0.5156792596}, P: 0.0390625},
		},
		{
			// The upper bound is mean * (1 - scipy.stats.norm.isf(0.025) / scipy.stats.norm.isf(P / 2)).
			name: "small losses that the padding would hide",
			a:    steady(10, 12, 0),
			b:    tallies(10, 9, 9, 8, 9, 9, 9, 8, 10, 10, 10, 10, 10),
			want: Difference{Mean: -0.075, Interval: Interval{-0.2376611714, -0.0141959833}, P: 0.015625},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := Paired(test.a, test.b)
			near(t, "the mean", got.Mean, test.want.Mean, 1e-15)
			nearInterval(t, got.Interval, test.want.Interval)
			near(t, "P", got.P, test.want.P, 1e-9)

			swapped := Paired(test.b, test.a)
			check.Equal(t, "the mean when swapped", swapped.Mean, -got.Mean)
			nearInterval(t, swapped.Interval, Interval{-got.Interval[1], -got.Interval[0]})
			check.Equal(t, "P when swapped", swapped.P, got.P)
		})
	}
}

// As many cases change by 1 pass as by 3. With n = won + lost and k = numpy.arange(n + 1), P is
// 2 * sum(scipy.stats.binom.pmf(k, n, 0.5) * scipy.stats.binom.cdf(4 * lost - 3 * k, n, 0.5)).
func TestSignFlipOfManyCases(t *testing.T) {
	tests := []struct {
		won, lost    int
		p, tolerance float64
	}{
		{520, 470, 0.045478981743231006, 1e-12},
		{25200, 24800, 0.023738534561485187, 1e-5}, // past the exact test's size
	}
	for _, test := range tests {
		b := slices.Concat(slices.Repeat(tallies(100, 51, 53), test.won), slices.Repeat(tallies(100, 49, 47), test.lost))
		a := slices.Repeat(tallies(100, 50), len(b))
		near(t, fmt.Sprint("P for ", len(b), " cases"), Paired(a, b).P, test.p, test.tolerance)
	}
}

// Each value is the least n at which McNemar's exact test has 80% power: the sum, over m cases that differ, of
// scipy.stats.binom.pmf(m, n, share that differ) times the two tails' binom.cdf at binom.ppf(0.025, m, 0.5) - 1.
func TestCasesNeededIsNearTheExactNumber(t *testing.T) {
	tests := []struct {
		won, lost int // of 1,000
		size      float64
		want      float64
	}{
		{150, 50, 0.1, 168},
		{125, 75, 0.05, 658},
		{100, 0, 0.1, 78},
		{400, 100, 0.3, 46},
		{60, 40, 0.02, 2043},
		{500, 0, 0.5, 15},
		// Models that have always agreed need as many as those that differ by just this size.
		{0, 0, 0.1, 78},
	}
	for _, test := range tests {
		a, b := steadyPairs(1, 1, test.won, test.lost, 1000)
		// The formula errs towards more cases, and most when every change goes one way.
		between(t, fmt.Sprint("the number for ", test), float64(CasesNeeded(a, b, test.size)), test.want, 1.35*test.want)
	}
}

// statsmodels.stats.multitest.multipletests(p, method="holm")
func TestHolm(t *testing.T) {
	p := []float64{0.04, 0.001, 0.03, 0.03, 0.6, 0.011, 0.7}
	before := slices.Clone(p)
	got := Holm(p)
	for i, want := range []float64{0.15, 0.007, 0.15, 0.15, 1, 0.066, 1} {
		near(t, fmt.Sprint("value ", i), got[i], want, 1e-15)
	}
	check.Equal(t, "the argument", p, before)
}
