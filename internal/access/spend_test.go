package access

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// PricedCall returns a call at a dollar a token, whose prompt has ten and whose reply may have five. The guard's tests
// use it too, from outside the package, since they need a store and package store imports this one.
func PricedCall() agx.Call {
	rate := new(agx.Dollars(1e6))
	price := &agx.Price{Rates: agx.Rates{Input: rate, Output: rate}}
	return agx.Call{
		Target:  agx.Target{Provider: "p", Model: "m", Info: agx.ModelInfo{Price: price}},
		Request: &agx.Request{Messages: []agx.Message{agx.User(strings.Repeat("x", 40))}, MaxTokens: 5},
	}
}

func TestSpend(t *testing.T) {
	text := PricedCall()
	embedding := PricedCall()
	embedding.Request = &agx.Request{Input: []string{"12345678"}}
	embedding.Info.Price.Output = nil
	stating := PricedCall()
	stating.Info = agx.ModelInfo{StatesCost: true}
	searching := PricedCall()
	searching.Info.Price.Fees = map[string]agx.USD{"web_search": agx.Dollars(2)}
	charged := func(charges agx.Charges) *agx.Response {
		return &agx.Response{Usage: agx.Usage{InputTokens: 7}, Billing: agx.Billing{Charges: &charges}}
	}
	advice := agx.Step{Model: "other", Usage: agx.Usage{InputTokens: 3, OutputTokens: 1}}
	stated := &agx.Response{Usage: agx.Usage{InputTokens: 7}, Cost: &agx.Cost{USD: agx.Dollars(0.000001)}}
	left := func(partial *agx.Response) error { return &agx.Error{Kind: agx.KindCancelled, Partial: partial} }

	for name, c := range map[string]struct {
		call agx.Call
		res  *agx.Response
		err  error
		want float64
	}{
		"reported":          {text, &agx.Response{Cost: &agx.Cost{USD: agx.Dollars(3)}}, nil, 3},
		"refused":           {text, nil, agx.KindOverloaded, 0},
		"left at once":      {text, nil, left(nil), 10},
		"left half-way":     {text, nil, left(&agx.Response{Messages: []agx.Message{agx.User("12345678")}}), 12},
		"left an embedding": {embedding, nil, left(nil), 2},
		"no cache rate":     {text, &agx.Response{Usage: agx.Usage{CacheReadInputTokens: 7, OutputTokens: 1}}, nil, 8},
		"unlisted premium":  {text, &agx.Response{Usage: agx.Usage{InputTokens: 7}, Billing: agx.Billing{Premium: "fast"}}, nil, 7},

		"a tool with no fee":      {searching, charged(agx.Charges{Tools: map[string]int{"web_search": 3, "new": 2}}), nil, 13.06},
		"another model's step":    {text, charged(agx.Charges{Steps: []agx.Step{advice}}), nil, 11},
		"steps instead of usage":  {text, charged(agx.Charges{Steps: []agx.Step{advice}, UsageUnbilled: true}), nil, 4},
		"stated, though failed":   {stating, nil, left(stated), 0.000001},
		"left before it's stated": {stating, nil, left(nil), 0.00005},
	} {
		check.Equal(t, name, spend(c.call, c.res, c.err), agx.Dollars(c.want))
	}
}

func TestCappedKeyMayCallAServerThatStatesItsCost(t *testing.T) {
	key := &Key{CapUSD: agx.Dollars(1)}
	call := PricedCall()
	call.Request.ServiceTier = "flex"

	call.Info = agx.ModelInfo{}
	check.Contains(t, agx.AsError(admit(key, call)).Message, "has no price")

	call.Info.StatesCost = true
	check.NoError(t, admit(key, call))
	check.Equal(t, "the reservation", Forecast(call), agx.Dollars(0.000175))
}

func TestEachImageIsForecast(t *testing.T) {
	call := PricedCall()
	call.Request = &agx.Request{Type: agx.TypeImage, Image: &agx.ImageOptions{N: 10}}
	check.Equal(t, "the forecast", Forecast(call), agx.Dollars(10*madeImageTokens))

	price := *call.Info.Price
	price.ImageOutput = new(agx.Dollars(4e6))
	call.Info.Price = &price
	check.Equal(t, "the forecast at the rate for images", Forecast(call), agx.Dollars(40*madeImageTokens))
}

func TestRefusalNamesTheEntryThatWouldPriceACloudsModel(t *testing.T) {
	call := PricedCall()
	call.Model = "claude-next"
	call.Info = agx.ModelInfo{Name: "claude-next", Provider: "vertex"}
	refused := admit(&Key{CapUSD: agx.Dollars(1)}, call)
	check.Contains(t, agx.AsError(refused).Message, "models.vertex:claude-next.price")
}
