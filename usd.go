package agx

import (
	"cmp"
	"fmt"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

const picosPerDollar = 1_000_000_000_000

// USD is an exact amount of US dollars, to twelve decimal places, that is never
// negative. As JSON it is a number.
type USD struct{ dollars, picos uint64 }

// Dollars returns the amount that a literal such as 0.50 spells. Only 0 gives
// zero, which as a limit means none: a negative, tiny or invalid number gives the
// least amount, so that a budget that is overspent does not lift a limit.
func Dollars(amount float64) USD {
	usd, _ := ParseUSD(strconv.FormatFloat(min(amount, 1e12), 'f', -1, 64))
	if amount != 0 && usd.IsZero() {
		usd.picos = 1
	}
	return usd
}

// ParseUSD reads a decimal number, such as "0.00175".
func ParseUSD(text string) (USD, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) < 400 && len(exponent) < 4 && strings.Trim(text, "0123456789.eE+-") == "" {
		if amount, ok := new(big.Rat).SetString(text); ok && amount.Sign() >= 0 {
			whole, fraction, _ := strings.Cut(amount.FloatString(12), ".")
			dollars, err := strconv.ParseUint(whole, 10, 40)
			if picos, _ := strconv.ParseUint(fraction, 10, 64); err == nil {
				return USD{dollars, picos}, nil
			}
		}
	}
	return USD{}, fmt.Errorf("%q is not an amount of dollars, such as 0.50", text)
}

// Add returns the sum.
func (u USD) Add(v USD) USD {
	picos := u.picos + v.picos
	return USD{u.dollars + v.dollars + picos/picosPerDollar, picos % picosPerDollar}
}

// scale returns u × n ÷ d, rounded to twelve places, for d up to 1,000,000.
func (u USD) scale(n int, d uint64) USD {
	count := uint64(min(max(n, 0), 1<<40))
	high, low := bits.Mul64(u.picos, count)
	carried, picos := bits.Div64(high, low, picosPerDollar)
	dollars := u.dollars*count + carried
	return USD{dollars: dollars / d}.Add(USD{picos: (dollars%d*picosPerDollar + picos + d/2) / d})
}

// Compare returns -1, 0 or 1 as u is less than, equal to or more than v.
func (u USD) Compare(v USD) int {
	return cmp.Or(cmp.Compare(u.dollars, v.dollars), cmp.Compare(u.picos, v.picos))
}

// Equal reports whether the amounts are the same.
func (u USD) Equal(v USD) bool { return u == v }

// IsZero reports whether the amount is 0.
func (u USD) IsZero() bool { return u == USD{} }

// Float64 returns about the same amount, for charts and metrics.
func (u USD) Float64() float64 { return float64(u.dollars) + float64(u.picos)/picosPerDollar }

// String returns the amount with no trailing zeros and no currency sign.
func (u USD) String() string {
	whole := strconv.FormatUint(u.dollars, 10)
	if u.picos == 0 {
		return whole
	}
	return whole + "." + strings.TrimRight(strconv.FormatUint(picosPerDollar+u.picos, 10)[1:], "0")
}

// MarshalJSON implements [encoding/json.Marshaler].
func (u USD) MarshalJSON() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalJSON reads a number, or a string that holds one.
func (u *USD) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*u, err = ParseUSD(strings.TrimPrefix(strings.Trim(string(data), `"`), "$"))
	}
	return err
}
