package storage

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
)

// money is an amount as it is stored: two integers, which SQL can add up exactly. One integer of twelve decimal places
// would overflow at nine million dollars.
//
// An agx.USD gives its exact value, and takes one, only as decimal text. So both conversions go through that.
type money struct {
	// micros counts millionths of a dollar.
	micros int64
	// picos counts millionths of those. It is below a million, except in a sum.
	picos int64
}

const (
	million = 1_000_000
	// placesEach is the number of decimal places that each of the two integers holds.
	placesEach = 6
)

// moneyOf fails if the amount is too large to store, which takes trillions of dollars.
func moneyOf(usd agx.USD) (money, error) {
	if usd.IsZero() {
		return money{}, nil
	}
	dollars, fraction, _ := strings.Cut(usd.String(), ".")
	fraction += strings.Repeat("0", 2*placesEach-len(fraction))

	micros, err := strconv.ParseInt(dollars+fraction[:placesEach], 10, 64)
	if err != nil {
		return money{}, fmt.Errorf("storing $%s: %w", usd, err)
	}
	picos, err := strconv.ParseInt(fraction[placesEach:], 10, 64)
	if err != nil {
		return money{}, fmt.Errorf("storing $%s: %w", usd, err)
	}
	return money{micros: micros, picos: picos}, nil
}

// usd is the inverse of moneyOf, and also reads sums. It fails if the amount is negative or too large for an agx.USD.
func (m money) usd() (agx.USD, error) {
	if m == (money{}) {
		return agx.USD{}, nil
	}
	micros := m.micros + m.picos/million
	picos := m.picos % million

	usd, err := agx.ParseUSD(fmt.Sprintf("%d.%06d%06d", micros/million, micros%million, picos))
	if err != nil {
		return agx.USD{}, fmt.Errorf("reading a stored amount: %w", err)
	}
	return usd, nil
}

// toMoney is moneyOf, with the error kept by the transaction.
func (tx *Tx) toMoney(usd agx.USD) money {
	m, err := moneyOf(usd)
	tx.fail(err)
	return m
}

// toUSD is money.usd, with the error kept by the transaction.
func (tx *Tx) toUSD(m money) agx.USD {
	usd, err := m.usd()
	tx.fail(err)
	return usd
}
