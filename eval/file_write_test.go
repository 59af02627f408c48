package eval_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestACaseIsWrittenAsPeopleWouldWriteIt(t *testing.T) {
	text, err := eval.Case{
		Name:    "lunch",
		Prompt:  "Tea 3\npizza 9",
		Request: &agx.Request{Messages: []agx.Message{agx.System("Add up.\nBe brief."), agx.User("\x1b[2J")}},
		Expect:  eval.Expect{Equals: new("12.0")},
	}.YAML()
	check.NoError(t, err)
	check.Equal(t, "the text", string(text), `- name: lunch
  prompt: |-
    Tea 3
    pizza 9
  messages:
    - role: system
      content: |-
        Add up.
        Be brief.
    - role: user
      content: "\u001b[2J"
  expect:
    equals: "12.0"
`)
}

func TestAnyTextInACaseIsReadBack(t *testing.T) {
	pieces := []string{
		"no", "1.0", ".5", "007", "True", "null", "~", "- x", "${X}", "a: b", " #c", "#", "---", "...", "<<", "? ", "|", ">", "*a",
		"&a", "!t", "%", "@", "`", "'", `"`, `\`, `\n`, "{", "]", ",", ":", " ", "  ", "\t", "\n", "\n\n", "\n ", "\r\n", "\x00", "\x1b",
		"\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\uFEFF", "é", "😀", "word",
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := append([]string(nil), pieces...)
	for range 20 {
		var text strings.Builder
		for range 2 + random.IntN(4) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}

	for _, text := range texts {
		object := json.RawMessage(new(jsonx.Writer).Open('{').Field(text, text).Key("n0").Verbatim("1.50").Close('}').Buf)
		want := eval.Case{
			Name:    text,
			Prompt:  text,
			Request: &agx.Request{Messages: []agx.Message{agx.User(text)}, Files: []agx.File{{Name: text, Data: []byte(text)}}},
			Values:  map[string]string{text: text},
			Tools:   []eval.ToolResult{{Name: "t", Arguments: object, Output: text, Loose: true}},
			Expect:  eval.Expect{Equals: &text, Contains: []string{text}, JSON: object, OnlyCalls: true, MaxUSD: new(agx.Dollars(0.000001))},
			Stored:  &eval.Output{Text: text, Calls: []eval.ToolCall{{Name: "t", Arguments: json.RawMessage(jsonx.Quote(text))}}},
		}
		written, err := want.YAML()
		check.NoError(t, err)
		check.Lacks(t, written, "\x00", "\x1b", "\r", "\x7f", "\u0085", "\u202e")
		pasted := "cases:\n  " + strings.ReplaceAll(string(written), "\n", "\n  ") + "- prompt: next\n"
		check.Equal(t, string(written), fileLoad(t, "s.yaml", pasted).Cases, []eval.Case{want, {Prompt: "next"}})
	}
}

func TestACaseThatNoFileCanHoldIsNotWritten(t *testing.T) {
	passes := func(context.Context, eval.Case, eval.Output) error { return nil }
	for cause, c := range map[string]eval.Case{
		"a check in Go": {Prompt: "p", Expect: eval.Expect{Check: passes}},
		"a Reader":      {Request: &agx.Request{Files: []agx.File{{Reader: strings.NewReader("a")}}}},
		"no prompt":     {Name: "a"},
		"unknown key":   {Prompt: "p", Request: &agx.Request{Extra: `{"a":1}`}},
	} {
		_, err := c.YAML()
		check.ErrorIs(t, err, agx.KindInvalidInput)
		check.Contains(t, agx.AsError(err).Message, cause)
	}
}
