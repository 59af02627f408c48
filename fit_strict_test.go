package agx_test

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestStrictModeRefusesWhatWouldBeIgnored(t *testing.T) {
	for keys, code := range map[string]agx.WarningCode{
		`"temprature":0.2`:               agx.WarnUnknownKey,
		`"providerOptions":{"claud":{}}`: agx.WarnUnknownKey,
		`"language":"en"`:                agx.WarnSettingDropped,
		`"files":{"base64":"?","url":"https://127.0.0.1/a.png"}`: agx.WarnFileURLUsed,
	} {
		req, err := agx.ParseRequest(strings.NewReader(`{"strict":true,"messages":{"role":"user","content":"Hi"},`+keys+`}`), agx.Limits{})
		check.NoError(t, err)
		eachWay(t, func(t *testing.T, w way) {
			r := newRig(t)
			check.Equal(t, "code for "+keys, w.fail(t, r, *req, agx.KindInvalidInput).Code, string(code))
			check.Equal(t, "calls", r.calls(), 0)
		})
	}
}

func TestStrictModeRefusesWhatMiddlewareAdds(t *testing.T) {
	r := newRig(t, func(o *agx.Options) { o.Strict = true })
	client := r.With(changing(func(r *agx.Request) { r.Dimensions = 8 }))
	check.Equal(t, "path", way{model: onChat}.fail(t, client, greeting(), agx.KindInvalidInput).Path, "dimensions")
}

func TestStrictModeStillFallsBackAndCorrects(t *testing.T) {
	req := greeting()
	req.Strict = true
	req.Schema = []byte(`{"type":"object"}`)
	req.Corrections = 1
	req.Fallback = []string{"second"}
	script := agxtest.Script(agxtest.Reply{Err: agx.KindQuota}, agxtest.Reply{Text: "[]"}, agxtest.Reply{Text: "{}"})
	wantWarnings(t, way{}.succeed(t, script.Client(), req).Warnings, agx.WarnFallback, agx.WarnCorrected)
}
