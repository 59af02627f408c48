package eval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
)

// callOrEcho answers a prompt such as `call add {"a":1};add {}` with those calls.
func callOrEcho(p agxtest.Prompt) *agxtest.Answer {
	list, hasCalls := strings.CutPrefix(p.Text, "call ")
	if !hasCalls {
		return echo(p)
	}
	answer := new(agxtest.Answer)
	for call := range strings.SplitSeq(list, ";") {
		name, arguments, _ := strings.Cut(call, " ")
		answer.Calls = append(answer.Calls, agxtest.Call{Name: name, Arguments: arguments})
	}
	return answer
}

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func add(arguments string) eval.ToolCall {
	return eval.ToolCall{Name: "add", Arguments: raw(arguments)}
}

type checkRow struct {
	answer string
	c      eval.Case
	want   string
}

func checkRows(t *testing.T, rows []checkRow) *eval.Result {
	suite := suiteOf(0, older)
	want := map[string]string{}
	for i, row := range rows {
		row.c.Name = fmt.Sprint(i, " ", row.answer)
		row.c.Prompt = row.answer
		suite.Cases = append(suite.Cases, row.c)
		want[row.c.Name] = row.want
	}
	res := onSQLite(t, callOrEcho).complete(suite, eval.RunOptions{})
	check.Equal(t, "cases", len(res.Cases), len(rows))
	for _, c := range res.Cases {
		check.Equal(t, c.Name, findings(c.Trials[0]), want[c.Name])
	}
	return res
}

func TestEachCheckSaysWhyItFails(t *testing.T) {
	expecting := func(answer string, expect eval.Expect, want string) checkRow {
		return checkRow{answer, eval.Case{Expect: expect}, want}
	}
	anyAdd := eval.ToolCall{Name: "add"}
	res := checkRows(t, []checkRow{
		expecting(" 12\n", eval.Expect{Equals: new("12"), Matches: `^\d+$`}, "passed"),
		expecting("12.0", eval.Expect{Equals: new("12")}, `failed: the answer is "12.0", and not "12"`),
		expecting("x", eval.Expect{Equals: new("")}, `failed: the answer is "x", and not ""`),
		expecting("Tea, pizza", eval.Expect{Contains: []string{"tea", "pizza"}}, `failed: the answer lacks "tea"`),
		expecting("a1", eval.Expect{Matches: `^\d`}, `failed: the answer does not match ^\d`),
		expecting(`{"b":[{"x":1.50,"y":2}],"a":"\u00e9"}`, eval.Expect{JSON: raw(`{"a":"é","b":[{"x":15e-1}]}`)}, "passed"),
		expecting(`{"n":9007199254740993,"s":1,"l":[1,2]}`, eval.Expect{JSON: raw(`{"n":9007199254740992,"s":"1","l":[1],"z":null}`)},
			`failed: n is 9007199254740993, and not 9007199254740992; s is 1, and not "1"; l has 2 items, and not 1; z is missing`),
		expecting("{} and more", eval.Expect{JSON: raw(`{}`)}, "failed: the answer is not JSON"),
		expecting(`[1]`, eval.Expect{Schema: raw(`{"type":"array"}`)}, "passed"),
		expecting(`one`, eval.Expect{Schema: raw(`{"type":"string"}`)}, "failed: the answer is not JSON"),
		expecting(`call add {"a":1,"b":2};add {"a":3};other`, eval.Expect{Calls: []eval.ToolCall{anyAdd, add(`{"a":1}`)}}, "passed"),
		expecting(`call add {"a":1}`, eval.Expect{Calls: []eval.ToolCall{anyAdd, anyAdd}}, "failed: a call of add is missing"),
		expecting(`call add {"a":1}`, eval.Expect{Calls: []eval.ToolCall{add(`{"a":2}`)}}, "failed: in the call of add, a is 1, and not 2"),
		expecting(`call add`, eval.Expect{OnlyCalls: true}, "failed: a call of add was not expected"),
		expecting("cheap", eval.Expect{MaxUSD: new(agx.Dollars(1)), MaxSeconds: new(600.0)}, "passed"),
		expecting("own", eval.Expect{Check: func(_ context.Context, c eval.Case, out eval.Output) error {
			return errors.New(c.Prompt + " gave " + out.Text)
		}}, "failed: own gave own"),
		expecting("panics", eval.Expect{Check: func(context.Context, eval.Case, eval.Output) error { panic("no") }}, "error: panic: no"),
		expecting("unsure", eval.Expect{Check: func(context.Context, eval.Case, eval.Output) error { return eval.ErrCannotTell }},
			"error: the check cannot tell"),
		expecting("a b", eval.Expect{Contains: []string{"a\n", "\n"}, Matches: "^a b$\n"}, `failed: the answer lacks "\n"`),
		expecting("unchecked", eval.Expect{}, "passed"),
	})
	check.Contains(t, notesOf(res), "no check, so that any answer passes: 1.")
}

func TestAnAnswerIsHeldToTheStoredOne(t *testing.T) {
	against := func(answer string, stored eval.Output, want string) checkRow {
		stored.USD = agx.Dollars(0.5)
		stored.Seconds = 2
		return checkRow{answer, eval.Case{Stored: &stored}, want}
	}
	calls := eval.Output{Text: "Adding.", Calls: []eval.ToolCall{add(`{"a":1}`), add(`{"a":2}`)}}
	res := checkRows(t, []checkRow{
		against(`call add {"a":2};add {"a":1.0}`, calls, "passed"),
		against(`call add {"a":2};add {"a":1,"b":0}`, calls, "failed: in the call of add, b is new"),
		against(`call add`, eval.Output{Text: "3"}, "failed: a call of add was not expected"),
		against(`{"b":2, "a":1}`, eval.Output{Text: `{"a":1,"b":2}`}, "passed"),
		against(`{"a":2}`, eval.Output{Text: `{"a":1,"b":2}`}, "failed: a is 2, and not 1; b is missing"),
		against(`Hello`, eval.Output{Text: "Hi"}, `failed: the answer is "Hello", and not "Hi"`),
	})
	check.Equal(t, "the stored answers", *res.Stored,
		eval.Expense{USD: agx.Dollars(3), USDPerTrial: agx.Dollars(0.5), MedianSeconds: 2, P95Seconds: 2})
	check.Equal(t, "the last regression, and the next", []bool{res.Cases[3].Regressed, res.Cases[4].Regressed}, []bool{true, false})
	check.Contains(t, notesOf(res), "word for word, since no judge was named: 2.")
}

func TestLimitsOnCostAndTimeFailOrCannotTell(t *testing.T) {
	suite := suiteOf(1, older, "openai:unheard-of")
	suite.Cases[0].Expect = eval.Expect{MaxUSD: new(agx.USD{})}
	suite.Cases = append(suite.Cases, eval.Case{Prompt: "slow", Expect: eval.Expect{MaxUSD: new(agx.Dollars(1)), MaxSeconds: new(0.0)}})
	res := onSQLite(t, echo).complete(suite, eval.RunOptions{})
	check.Contains(t, findings(res.Cases[0].Trials[0]), "failed: the answer cost $0.0", "over $0")
	check.Equal(t, "with no price", findings(res.Cases[0].Trials[1]), "error: the answer's cost is not known")
	check.Contains(t, findings(res.Cases[1].Trials[0]), "failed: the answer took")
	check.Equal(t, "unpriced", []int{res.Models[0].Unpriced, res.Models[1].Unpriced}, []int{0, 2})
}

func TestASuitesChecksHoldBesideACasesOwn(t *testing.T) {
	suite := suiteOf(0, older)
	suite.Expect = eval.Expect{Contains: []string{"EUR"}, Judge: "polite", Calls: []eval.ToolCall{{Name: "add"}}, OnlyCalls: true}
	suite.Expect.Check = func(context.Context, eval.Case, eval.Output) error { return errors.New("the suite's") }
	own := eval.Expect{Contains: []string{"12"}, Judge: "right", AsGoodAs: "12", Calls: []eval.ToolCall{add(`{"a":1}`)}}
	own.Check = func(context.Context, eval.Case, eval.Output) error { return errors.New("its own") }
	suite.Cases = []eval.Case{{Prompt: "12", Expect: own}}
	r := onSQLite(t, withJudge)
	check.Equal(t, "findings", findings(r.complete(suite, eval.RunOptions{}).Cases[0].Trials[0]),
		`failed: its own: the answer lacks "EUR": the suite's: a call of add is missing: so I say: the words are the same`)
	check.Contains(t, r.sim.Requests()[1].Body, `polite\\n\\nright`)
}

func TestASuitesCallsAndACasesAreMetEachByItself(t *testing.T) {
	suite := suiteOf(0, older)
	suite.Expect = eval.Expect{Calls: []eval.ToolCall{add(`{"a":1}`), {Name: "add"}}, OnlyCalls: true}
	own := eval.Expect{Calls: []eval.ToolCall{add(`{"b":2}`)}}
	for _, calls := range []string{`add {"a":1,"b":2}`, `add {"a":1};add {"b":2};other`, `add {"a":1,"b":2};add`} {
		suite.Cases = append(suite.Cases, eval.Case{Prompt: "call " + calls, Expect: own})
	}
	var got []string
	for _, c := range onSQLite(t, callOrEcho).complete(suite, eval.RunOptions{}).Cases {
		got = append(got, findings(c.Trials[0]))
	}
	check.Equal(t, "findings", got, []string{"failed: a call of add is missing", "failed: a call of other was not expected", "passed"})
}
