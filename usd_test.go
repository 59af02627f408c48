package agx_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestDollarSumsDoNotDrift(t *testing.T) {
	var sum agx.USD
	for range 100_000 {
		sum = sum.Add(agx.Dollars(0.0001))
	}
	check.Equal(t, "sum", sum.String(), "10")
	check.Equal(t, "order", [3]int{sum.Compare(agx.Dollars(9.999999999999)), sum.Compare(agx.Dollars(10)), sum.Compare(agx.Dollars(10.000000000001))}, [3]int{1, 0, -1})
	check.Equal(t, "float", agx.Dollars(1.5).Float64(), 1.5)
}

func TestDollarsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"0.00175": "0.00175", "1.50": "1.5", "2e-7": "0.0000002", `"$0.50"`: "0.5", "0.9999999999999": "1", "0": "0", "null": "0",
	} {
		var usd agx.USD
		check.NoError(t, json.Unmarshal([]byte(text), &usd))
		check.Equal(t, text, asJSON(t, usd), want)
	}
}

func TestWhatIsNotAnAmountIsRefused(t *testing.T) {
	for _, text := range []string{"", "-1", "1/3", "0x10", "1,5", "NaN", "1e999999999", "1e30"} {
		if usd, err := agx.ParseUSD(text); err == nil {
			t.Errorf("%q was read as %v", text, usd)
		}
	}
	for _, amount := range []float64{-1, math.NaN(), math.Inf(1)} {
		check.Equal(t, "zero", agx.Dollars(amount).IsZero(), amount == 0)
	}
}
