package sample

import (
	"math/big"
	"sort"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// Numbers are exact fractions throughout. In floating point, 1.05 would not be a multiple of 0.07.

// exact returns a number without rounding, or nil for anything else.
func exact(n *tree.Node) *big.Rat {
	if n.Kind() != tree.Number {
		return nil
	}
	r, _ := new(big.Rat).SetString(n.JSON()) // nil if the exponent is vast
	return r
}

// number returns the literal of a number that keeps to the bounds.
//
// It tries a few starting points in order of how natural they look, each rounded down to a multiple of the step. If
// none is allowed, as when a bound is exclusive, it tries them again one stride up, and then one stride down.
func number(f facets, integer bool, variant int) string {
	step := stepOf(f, integer)
	low, high := f.bounds()
	stride := strideFor(step, low, high)

	for _, nudge := range []int{0, 1, -1} {
		for _, start := range startingPoints(low, high) {
			base := moved(roundDown(start, step), stride, nudge)
			if f.allow(base) {
				return decimal(f.vary(base, stride, variant))
			}
		}
	}
	return "42"
}

// startingPoints prefers 42.5, which rounds to 42, then the middle of the range, then its edge.
func startingPoints(low, high *big.Rat) []*big.Rat {
	favourite := big.NewRat(85, 2)
	switch {
	case low != nil && high != nil:
		middle := new(big.Rat).Add(low, high)
		middle.Quo(middle, big.NewRat(2, 1))
		return []*big.Rat{favourite, middle, low}
	case low != nil:
		return []*big.Rat{favourite, low}
	case high != nil:
		return []*big.Rat{favourite, high}
	}
	return []*big.Rat{favourite}
}

// stepOf returns the number that a value must be a multiple of, or nil.
func stepOf(f facets, integer bool) *big.Rat {
	var step *big.Rat
	if integer {
		step = big.NewRat(1, 1)
	}
	for _, keyword := range f.all("multipleOf") {
		if factor := exact(keyword); factor != nil && factor.Sign() > 0 {
			step = leastCommonMultiple(step, factor)
		}
	}
	return step
}

// leastCommonMultiple returns b if a is nil. With a/b as p/q in lowest terms, a times q equals b times p.
func leastCommonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil {
		return b
	}
	q := new(big.Rat).Quo(a, b).Denom()
	return new(big.Rat).Mul(a, new(big.Rat).SetInt(q))
}

// strideFor returns the distance between variants: the step, or else 1, or a tenth of a range that is too narrow.
func strideFor(step, low, high *big.Rat) *big.Rat {
	if step != nil {
		return step
	}
	one := big.NewRat(1, 1)
	if low == nil || high == nil {
		return one
	}

	tenth := new(big.Rat).Sub(high, low)
	tenth.Quo(tenth, big.NewRat(10, 1))
	if tenth.Cmp(one) < 0 {
		return tenth
	}
	return one
}

// vary counts strides up from base for as long as the bounds allow, and the remaining ones down from it.
func (f facets) vary(base, stride *big.Rat, variant int) *big.Rat {
	roomAbove := sort.Search(variant, func(n int) bool { return !f.allow(moved(base, stride, n+1)) })
	if roomAbove == variant {
		return moved(base, stride, variant)
	}
	if below := moved(base, stride, roomAbove-variant); f.allow(below) {
		return below
	}
	return base
}

func moved(v, stride *big.Rat, strides int) *big.Rat {
	distance := new(big.Rat).Mul(stride, big.NewRat(int64(strides), 1))
	return distance.Add(distance, v)
}

func roundDown(v, step *big.Rat) *big.Rat {
	if step == nil {
		return v
	}
	steps := new(big.Rat).Quo(v, step)
	whole := new(big.Int).Div(steps.Num(), steps.Denom())
	return new(big.Rat).Mul(new(big.Rat).SetInt(whole), step)
}

// bounds returns the tightest bounds, exclusive or not. Either may be nil.
func (f facets) bounds() (low, high *big.Rat) {
	for _, keyword := range append(f.all("minimum"), f.all("exclusiveMinimum")...) {
		if v := exact(keyword); v != nil && (low == nil || v.Cmp(low) > 0) {
			low = v
		}
	}
	for _, keyword := range append(f.all("maximum"), f.all("exclusiveMaximum")...) {
		if v := exact(keyword); v != nil && (high == nil || v.Cmp(high) < 0) {
			high = v
		}
	}
	return low, high
}

func (f facets) allow(v *big.Rat) bool {
	for _, schema := range f {
		if !inBounds(schema, v) {
			return false
		}
	}
	return true
}

// inBounds reports whether v keeps to the numeric keywords of schema.
func inBounds(schema *tree.Node, v *big.Rat) bool {
	if bound := exact(schema.Get("minimum")); bound != nil && v.Cmp(bound) < 0 {
		return false
	}
	if bound := exact(schema.Get("maximum")); bound != nil && v.Cmp(bound) > 0 {
		return false
	}
	if bound := exact(schema.Get("exclusiveMinimum")); bound != nil && v.Cmp(bound) <= 0 {
		return false
	}
	if bound := exact(schema.Get("exclusiveMaximum")); bound != nil && v.Cmp(bound) >= 0 {
		return false
	}

	step := exact(schema.Get("multipleOf"))
	if step == nil || step.Sign() <= 0 {
		return true
	}
	return new(big.Rat).Quo(v, step).IsInt()
}

// decimal spells a number with all of its digits. Each one here is a finite decimal, since the bounds were.
func decimal(v *big.Rat) string {
	if v.IsInt() {
		return v.Num().String()
	}
	digits, _ := v.FloatPrec()
	return strings.TrimRight(v.FloatString(digits), "0")
}
