package agx

import (
	"cmp"
	"fmt"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

const (
	decimalPlaces  = 12
	picosPerDollar = 1_000_000_000_000
	// dollarBits bounds an amount that is parsed at about a million million dollars, which leaves room to add and scale.
	dollarBits = 40
)

// USD is an exact amount of US dollars, to twelve decimal places, that is never negative. So a price for a million
// tokens multiplies out exactly, and totals do not drift. The zero value is $0. As JSON it is a number.
type USD struct {
	dollars uint64
	picos   uint64 // always less than picosPerDollar, so that == compares amounts
}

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

// ParseUSD reads a decimal number, such as "0.00175" or "1.75e-3", and rounds it
// to twelve places. It refuses a negative one, and one with a currency sign.
func ParseUSD(text string) (USD, error) {
	usd, ok := parseDecimal(text)
	if !ok {
		return USD{}, fmt.Errorf("%q is not an amount of dollars, such as 0.50", text)
	}
	return usd, nil
}

func parseDecimal(text string) (USD, bool) {
	// big.Rat also reads fractions and other bases, and would work out an exponent of any size.
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) >= 400 || len(exponent) >= 4 || strings.Trim(text, "0123456789.eE+-") != "" {
		return USD{}, false
	}
	amount, ok := new(big.Rat).SetString(text)
	if !ok || amount.Sign() < 0 {
		return USD{}, false
	}
	whole, fraction, _ := strings.Cut(amount.FloatString(decimalPlaces), ".")
	dollars, err := strconv.ParseUint(whole, 10, dollarBits)
	if err != nil {
		return USD{}, false
	}
	picos, _ := strconv.ParseUint(fraction, 10, 64) // these are twelve digits
	return USD{dollars: dollars, picos: picos}, true
}

// Add returns the exact sum.
func (u USD) Add(v USD) USD {
	picos := u.picos + v.picos
	return USD{dollars: u.dollars + v.dollars + picos/picosPerDollar, picos: picos % picosPerDollar}
}

// scale returns u × n ÷ d, rounded to twelve places, for d up to 1,000,000.
func (u USD) scale(n int, d uint64) USD {
	factor := uint64(min(max(n, 0), 1<<40))

	// Multiply. The picos' product may need 128 bits, and carries whole dollars.
	high, low := bits.Mul64(u.picos, factor)
	carried, picos := bits.Div64(high, low, picosPerDollar)
	dollars := u.dollars*factor + carried

	// Divide. The dollars that are left over join the picos, which the bound on d keeps within 64 bits.
	picos += dollars % d * picosPerDollar
	return USD{dollars: dollars / d}.Add(USD{picos: (picos + d/2) / d})
}

// Compare returns -1, 0 or 1 as u is less than, equal to or more than v.
func (u USD) Compare(v USD) int {
	return cmp.Or(cmp.Compare(u.dollars, v.dollars), cmp.Compare(u.picos, v.picos))
}

// Equal reports whether the amounts are the same, as == does. It is there for test libraries.
func (u USD) Equal(v USD) bool { return u == v }

// IsZero reports whether the amount is 0.
func (u USD) IsZero() bool { return u == USD{} }

// Float64 returns about the same amount, for charts and metrics. Do sums with Add.
func (u USD) Float64() float64 { return float64(u.dollars) + float64(u.picos)/picosPerDollar }

// String returns the amount with no trailing zeros and no currency sign, as in "0.00175".
func (u USD) String() string {
	whole := strconv.FormatUint(u.dollars, 10)
	if u.picos == 0 {
		return whole
	}
	fraction := strconv.FormatUint(picosPerDollar+u.picos, 10)[1:] // the added 1 keeps the leading zeros
	return whole + "." + strings.TrimRight(fraction, "0")
}

// MarshalJSON writes the amount as a number, with its exact digits.
func (u USD) MarshalJSON() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalJSON reads a number, or a string that holds one, with or without a dollar sign. A null changes nothing.
func (u *USD) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	amount, err := ParseUSD(strings.TrimPrefix(strings.Trim(string(data), `"`), "$"))
	*u = amount
	return err
}
