package schema

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

type (
	Base struct {
		ID     uint8  `json:"id"`
		Hidden string `json:"name"`
	}
	Named  struct{ N int }
	Left   struct{ Tie int }
	Right  struct{ Tie int }
	nested map[string]nested
	ping   struct{ Pong *pong }
	pong   struct {
		*Named
		Pings []ping
		Next  *pong `json:",omitempty"`
	}
	record struct {
		*Base
		Left
		Right
		Named   `json:"named"`
		Name    bool            `json:"name"`
		Skipped func()          `json:"-"`
		When    *time.Time      `json:"when"`
		Count   *int            `json:"count,string"`
		Raw     json.RawMessage `json:"raw"`
		Bytes   []byte          `json:"bytes"`
		Pair    [2]float32      `json:"pair"`
		Tree    nested          `json:"tree"`
		Ping    ping            `json:"ping"`
	}
)

func TestForAgreesWithEncodingJSON(t *testing.T) {
	text, err := For[record]()
	check.NoError(t, err)
	s := mustCompile(t, string(text))

	value, err := json.Marshal(record{
		Base:  &Base{},
		When:  new(time.Unix(0, 0)),
		Count: new(3),
		Bytes: []byte("a"),
		Tree:  nested{"a": {"b": {}}},
		Ping:  ping{&pong{Named: &Named{}, Pings: []ping{{}}}},
	})
	check.NoError(t, err)
	if err := s.Validate(value); err != nil {
		t.Fatalf("%s\n%s\n%v", text, value, err)
	}

	for key, wrong := range map[string]string{
		"id": `256`, "name": `"a"`, "named": `{}`, "when": `"today"`, "count": `3`, "pair": `[1]`, "Tie": `1`,
		"tree": `{"a":{"b":1}}`, "ping": `{"Pong":{"N":1,"Pings":[{"Pong":1}]}}`,
	} {
		if s.Validate(jsonx.Value(value).With(key, []byte(wrong))) == nil {
			t.Errorf("%s was allowed to be %s", key, wrong)
		}
	}
}
