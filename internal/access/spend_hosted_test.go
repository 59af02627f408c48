package access

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestHostedToolsAreSetAsideFor(t *testing.T) {
	call := PricedCall()
	plain := Forecast(call)
	call.Info.Price.Fees = map[string]agx.USD{"web_search": agx.Dollars(2)}
	call.Request.Tools = []agx.Tool{agx.WebSearch(), agx.CodeExecution()}
	call.Request.Tools[0].Hosted.MaxUses = 3
	hosted := agx.Dollars(3 * (2 + searchResultTokens)).Add(standInFee)
	check.Equal(t, "the forecast", Forecast(call), plain.Add(hosted))

	leftAfter := func(part agx.Part) agx.USD {
		partial := &agx.Response{Messages: []agx.Message{{Role: agx.RoleAssistant, Content: []agx.Part{part}}}}
		return spend(call, nil, &agx.Error{Kind: agx.KindCancelled, Partial: partial})
	}
	check.Equal(t, "left before any search", leftAfter(agx.Part{Type: agx.PartText}), agx.Dollars(10))
	check.Equal(t, "left in a search", leftAfter(agx.Part{Type: agx.PartProvider}), agx.Dollars(10).Add(hosted))

	call.Request.ToolChoice = "none"
	check.Equal(t, "the forecast with no use", Forecast(call), plain)
}
