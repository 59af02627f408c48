package httpapi

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestAPreflightMayAllowWhatWasAsked(t *testing.T) {
	const origin = "https://app.example"
	const asked = "anthropic-version,x-stainless-lang"
	f := newFront(t)
	f.Origins = []string{origin}
	rt := foreignRoute(func(x *Exchange) error {
		x.AnswerPreflightAsAsked()
		return nil
	})

	header := post(f, rt, "", "Origin", origin, "Access-Control-Request-Headers", asked).Header()
	check.Equal(t, "allowed", header.Get("Access-Control-Allow-Headers"), asked)
	check.Contains(t, header.Get("Access-Control-Expose-Headers"), WarningsHeader)
}
