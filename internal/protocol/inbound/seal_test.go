package inbound

import (
	"encoding/base64"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func FuzzUnseal(f *testing.F) {
	for _, payload := range []string{
		`{}`, `{"text":"Hm","replaces":true}`, `[]`,
		`{"origin":{"api":"anthropic-messages","host":"h","model":"m","data":{"type":"thinking","signature":"s"}}}`,
		`{"origin":{"api":"anthropic-messages","model":"m","data":{"type":"thinking","type":"document"}}}`,
		`{"origin":{"api":"openai-responses","model":"m","data":{"type":"reasoning","encrypted_content":"e"}}}`,
		`{"origin":{"api":"openai-responses","model":"m","data":{"type":"item_reference","id":"x"}}}`,
		`{"origin":{"api":"openai-chat","model":"m","data":{"field":"reasoning"}}}`,
	} {
		f.Add([]byte(payload))
	}
	kindsOfReasoning := map[string]string{"thinking": Messages, "redacted_thinking": Messages, "reasoning": Responses}
	f.Fuzz(func(t *testing.T, payload []byte) {
		Unseal(string(payload)) // any text may come in place of a seal
		seal, isSealed := Unseal(sealPrefix + base64.RawURLEncoding.EncodeToString(payload))
		if !isSealed {
			return
		}
		again, _ := Unseal(seal.String())
		check.Equal(t, "the seal after another trip", again.String(), seal.String())

		origin := seal.Origin
		if origin == nil {
			return
		}
		if IsOwn(&agx.Part{Origin: origin}) {
			t.Errorf("the origin %+v would go to any model", origin)
		}
		if origin.API == Messages || origin.API == Responses {
			check.Equal(t, "the API of the block", kindsOfReasoning[jsonx.Value(origin.Data).Get("type").Text()], origin.API)
		}
	})
}

func TestALateSealFindsItsReasoningAndItsFollower(t *testing.T) {
	originWith := func(data string) *agx.Origin { return &agx.Origin{API: Responses, Model: "m", Data: []byte(data)} }
	finished := originWith(`{"id":"rs_1"}`)
	late := originWith(`{"id":"rs_2","next":"msg_1"}`)

	turn := Seal{Origin: finished}.AddTo(nil, "First")
	turn = Seal{}.AddTo(turn, "Sec")
	turn = append(turn, Text("Hi"))
	turn = Seal{Origin: late, Text: new("Second"), Replaces: true}.AddTo(turn, "ond")

	check.Equal(t, "the turn", turn, []agx.Part{
		{Type: agx.PartReasoning, Text: "First", Origin: finished},
		{Type: agx.PartReasoning, Text: "Second", Origin: late},
		{Type: agx.PartText, Text: "Hi", Origin: originWith(`{"id":"msg_1"}`)},
	})
}
