package storage

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestMoneyKeepsEveryPlace(t *testing.T) {
	for text, want := range map[string]money{
		"0":                         {},
		"0.000000000001":            {picos: 1},
		"2.5":                       {micros: 2_500_000},
		"999999999999.000001999999": {micros: 999_999_999_999_000_001, picos: 999_999},
	} {
		usd, err := agx.ParseUSD(text)
		check.NoError(t, err)
		stored, err := moneyOf(usd)
		check.NoError(t, err)
		check.Equal(t, "$"+text+" as it is stored", stored, want)

		read, err := stored.usd()
		check.NoError(t, err)
		check.Equal(t, "$"+text+" as it is read", read.String(), text)
	}
}

func TestSumOfPicosCarries(t *testing.T) {
	usd, err := money{micros: 999_999, picos: 2_000_003}.usd()
	check.NoError(t, err)
	check.Equal(t, "the sum", usd.String(), "1.000001000003")
}

func TestMoneyOutOfRangeIsAnError(t *testing.T) {
	var huge agx.USD
	for range 10 {
		huge = huge.Add(agx.Dollars(1e12))
	}
	_, err := moneyOf(huge)
	check.ErrorIs(t, err, strconv.ErrRange)

	for _, stored := range []money{{micros: -1}, {micros: 9e18}} {
		_, err := stored.usd()
		check.Contains(t, fmt.Sprint(err), "reading a stored amount")
	}
}
