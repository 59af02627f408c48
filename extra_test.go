package agx_test

import (
	"encoding/json"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func wantKept[T any](t *testing.T, text string) {
	t.Helper()
	var value T
	check.NoError(t, json.Unmarshal([]byte(text), &value))
	if saved, err := json.Marshal(value); err != nil || string(saved) != text {
		t.Errorf("got %s, %v; want %s", saved, err, text)
	}
}

func TestSmallTypesKeepUnknownKeysOnTheirOwn(t *testing.T) {
	wantKept[agx.Cost](t, `{"usd":1,"x":1}`)
	wantKept[agx.Warning](t, `{"code":"c","message":"m","x":1}`)
	wantKept[agx.Segment](t, `{"start":0,"end":1,"text":"t","x":1}`)
	wantKept[agx.ResponseObject](t, `{"id":"i","object":"response","created_at":1,"status":"completed","x":1}`)
	wantKept[agx.Error](t, `{"kind":"server","message":"m","x":1}`)
}
