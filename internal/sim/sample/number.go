package sample

import (
	"math/big"
	"sort"
	"strings"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// exact returns a number without rounding, or nil for anything else.
func exact(n *tree.Node) *big.Rat {
	if n.Kind() != tree.Number {
		return nil
	}
	r, _ := new(big.Rat).SetString(n.JSON())
	return r
}

// inBounds reports whether v keeps to the numeric keywords of schema.
func inBounds(schema *tree.Node, v *big.Rat) bool {
	breaks := func(keyword string, bad func(order int) bool) bool {
		bound := exact(schema.Get(keyword))
		return bound != nil && bad(v.Cmp(bound))
	}
	if step := exact(schema.Get("multipleOf")); step != nil && step.Sign() > 0 && !new(big.Rat).Quo(v, step).IsInt() {
		return false
	}
	return !breaks("minimum", func(order int) bool { return order < 0 }) &&
		!breaks("maximum", func(order int) bool { return order > 0 }) &&
		!breaks("exclusiveMinimum", func(order int) bool { return order <= 0 }) &&
		!breaks("exclusiveMaximum", func(order int) bool { return order >= 0 })
}

// number prefers 42.5 or 42, then the middle of the range, then its edges.
func number(f facets, integer bool, variant int) string {
	step := grid(f, integer)
	low, high := f.bound(1, "minimum", "exclusiveMinimum"), f.bound(-1, "maximum", "exclusiveMaximum")
	anchors := []*big.Rat{big.NewRat(85, 2), low, high}
	stride := big.NewRat(1, 1)
	if low != nil && high != nil {
		middle := new(big.Rat).Add(low, high)
		anchors = []*big.Rat{anchors[0], middle.Quo(middle, big.NewRat(2, 1)), low}
		if width := new(big.Rat).Sub(high, low); width.Cmp(big.NewRat(10, 1)) < 0 {
			stride = width.Quo(width, big.NewRat(10, 1))
		}
	}
	if step != nil {
		stride = step
	}
	for _, nudge := range []int{0, 1, -1} {
		for _, anchor := range anchors {
			if anchor == nil {
				continue
			}
			if base := moved(roundDown(anchor, step), stride, nudge); f.allow(base) {
				return decimal(f.vary(base, stride, variant))
			}
		}
	}
	return "42"
}

// vary counts strides up from base for as long as the bounds allow, and then down.
func (f facets) vary(base, stride *big.Rat, variant int) *big.Rat {
	room := sort.Search(variant, func(n int) bool { return !f.allow(moved(base, stride, n+1)) })
	if room == variant {
		return moved(base, stride, variant)
	}
	if below := moved(base, stride, room-variant); f.allow(below) {
		return below
	}
	return base
}

func moved(v, stride *big.Rat, strides int) *big.Rat {
	distance := new(big.Rat).Mul(stride, big.NewRat(int64(strides), 1))
	return distance.Add(distance, v)
}

// grid returns the step that values must be a multiple of, or nil.
func grid(f facets, integer bool) *big.Rat {
	var step *big.Rat
	if integer {
		step = big.NewRat(1, 1)
	}
	for _, keyword := range f.all("multipleOf") {
		switch m := exact(keyword); {
		case m == nil || m.Sign() <= 0:
		case step == nil:
			step = m
		default: // the least common multiple
			step.Mul(step, new(big.Rat).SetInt(new(big.Rat).Quo(step, m).Denom()))
		}
	}
	return step
}

// bound returns the greatest (sign 1) or least (sign -1) value of the keywords.
func (f facets) bound(sign int, keywords ...string) *big.Rat {
	var tightest *big.Rat
	for _, keyword := range keywords {
		for _, n := range f.all(keyword) {
			if v := exact(n); v != nil && (tightest == nil || v.Cmp(tightest) == sign) {
				tightest = v
			}
		}
	}
	return tightest
}

func (f facets) allow(v *big.Rat) bool {
	for _, schema := range f {
		if !inBounds(schema, v) {
			return false
		}
	}
	return true
}

func roundDown(v, step *big.Rat) *big.Rat {
	if step == nil {
		return v
	}
	steps := new(big.Rat).Quo(v, step)
	whole := new(big.Rat).SetInt(new(big.Int).Div(steps.Num(), steps.Denom()))
	return whole.Mul(whole, step)
}

func decimal(v *big.Rat) string {
	if v.IsInt() {
		return v.Num().String()
	}
	digits, _ := v.FloatPrec()
	return strings.TrimRight(v.FloatString(digits), "0")
}
