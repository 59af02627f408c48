package eval_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
)

// fileTree writes names and contents, by turns, to a new folder, and returns the path of the first.
func fileTree(t testing.TB, namesAndContents ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		path := filepath.Join(folder, namesAndContents[i])
		check.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check.NoError(t, os.WriteFile(path, []byte(namesAndContents[i+1]), 0o600))
	}
	return filepath.Join(folder, namesAndContents[0])
}

var fileOptions = eval.LoadOptions{
	Team: func(path string) (*agent.Team, error) { return teamfile.Load(path, teamfile.Options{}) },
}

func fileLoad(t testing.TB, namesAndContents ...string) *eval.Suite {
	t.Helper()
	suite, err := eval.Load(fileTree(t, namesAndContents...), fileOptions)
	check.NoError(t, err)
	return suite
}

// fileRefusal returns the message with which a suite is refused.
func fileRefusal(t *testing.T, path string) string {
	t.Helper()
	suite, err := eval.Load(path, fileOptions)
	if suite != nil || !errors.Is(err, agx.KindInvalidInput) || errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %+v and %v, want only an error of invalid input", suite, err)
	}
	return err.Error()
}

func TestLoadReadsEveryKey(t *testing.T) {
	path := fileTree(t, "totals.yaml", `
models:
  - gpt-4o
  - {name: cold, model: gpt-4o, request: {temperature: 0, tool_choice: required}}
request: {messages: [{role: System, content: Answer with the total only.}]}
expect: {max_usd: $0.01, max_seconds: 2.5}
tools: {rate: {usd: 1.10}, clock: "12:30"}
judge: claude-sonnet-5-5
repeat: 3
cases:
  - {name: lunch, prompt: "Tea 3, pizza 9 in ${HOME}", expect: {contains: "12"}}
  - messages: [{role: user, content: Tea 3}, {role: assistant, content: 3.00}]
    files: [notes/a.txt, {path: notes/a.txt, originalname: b.txt}]
    request: {max_tokens: 5}
    values: {Plan: 007}
    tools: [{name: rate, arguments: {of: eur}, output: [1], is_error: true, loose: yes}]
    tools_from: run-1
    expect:
      equals: ""
      contains: [a, b]
      matches: '^\d+$'
      json: {total: 12.50}
      schema: '{"type": "object"}'
      calls: [rate, {tool: clock, arguments: {zone: UTC}}]
      only_calls: true
      judge: It is polite.
      as_good_as: Twelve.
  - {prompt: Hello, expect: {calls: []}}
  - {prompt: Hello, expect: {calls: {name: greet}}}
`, "notes/a.txt", "soup")
	got, err := eval.Load(path, fileOptions)
	check.NoError(t, err)
	check.Equal(t, "the suite", got, &eval.Suite{
		Name: "totals",
		File: path,
		Candidates: []eval.Candidate{
			{Model: "gpt-4o"},
			{Name: "cold", Model: "gpt-4o", Request: &agx.Request{Temperature: new(0.0), ToolChoice: "required"}},
		},
		Request: &agx.Request{Messages: []agx.Message{agx.System("Answer with the total only.")}},
		Expect:  eval.Expect{MaxUSD: new(agx.Dollars(0.01)), MaxSeconds: new(2.5)},
		Tools:   []eval.ToolResult{{Name: "rate", Output: `{"usd":1.10}`}, {Name: "clock", Output: "12:30"}},
		Judge:   "claude-sonnet-5-5",
		Repeat:  3,
		Cases: []eval.Case{
			{Name: "lunch", Prompt: "Tea 3, pizza 9 in ${HOME}", Expect: eval.Expect{Contains: []string{"12"}}},
			{
				Request: &agx.Request{
					Messages:  []agx.Message{agx.User("Tea 3"), agx.Assistant("3.00")},
					Files:     []agx.File{{Name: "a.txt", Data: []byte("soup")}, {Name: "b.txt", Data: []byte("soup")}},
					MaxTokens: 5,
				},
				Values: map[string]string{"Plan": "007"},
				Tools: []eval.ToolResult{
					{Name: "rate", Arguments: json.RawMessage(`{"of":"eur"}`), Output: "[1]", IsError: true, Loose: true},
				},
				ToolsFrom: "run-1",
				Expect: eval.Expect{
					Equals:    new(""),
					Contains:  []string{"a", "b"},
					Matches:   `^\d+$`,
					JSON:      json.RawMessage(`{"total":12.50}`),
					Schema:    json.RawMessage(`{"type":"object"}`),
					Calls:     []eval.ToolCall{{Name: "rate"}, {Name: "clock", Arguments: json.RawMessage(`{"zone":"UTC"}`)}},
					OnlyCalls: true,
					Judge:     "It is polite.",
					AsGoodAs:  "Twelve.",
				},
			},
			{Prompt: "Hello", Expect: eval.Expect{OnlyCalls: true}},
			{Prompt: "Hello", Expect: eval.Expect{Calls: []eval.ToolCall{{Name: "greet"}}}},
		},
	})
}

func TestLoadFindsEachFileFromTheOneThatNamesIt(t *testing.T) {
	suite := fileLoad(t,
		"suite.yaml", "team: teams/desk.yaml\nmodel: gpt-4o\nrequest: {files: a.txt}\ncases: data/cases.jsonl",
		"teams/desk.yaml", "agents: {clerk: {model: gpt-6-luna, instructions: File it.}}",
		"a.txt", "outer",
		"data/cases.jsonl", `{"request": {"files": [{"path": "a.txt"}]}}`,
		"data/a.txt", "inner")
	check.Equal(t, "the candidates", len(suite.Candidates), 1)
	check.Equal(t, "the team", suite.Candidates[0].Team.Name, "desk")
	check.Equal(t, "its model", suite.Candidates[0].Model, "gpt-4o")
	check.Equal(t, "the suite's file", string(suite.Request.Files[0].Data), "outer")
	check.Equal(t, "the case's file", string(suite.Cases[0].Request.Files[0].Data), "inner")
}

func TestUnquotedTextKeepsItsSpelling(t *testing.T) {
	for _, text := range strings.Fields("12.50 no 007 .5 +1.0 1. True FALSE 1_0.5 0x1F 1e3 .inf 2024-01-01 12:30 -0 C#") {
		const format = "cases:\n- name: &a %s # note\n  messages: {role: user, content: *a}\n  expect:\n    equals: *a\n    contains: %[1]s"
		check.Equal(t, text, fileLoad(t, "s.yaml", fmt.Sprintf(format, text)).Cases, []eval.Case{{
			Name:    text,
			Request: &agx.Request{Messages: []agx.Message{agx.User(text)}},
			Expect:  eval.Expect{Equals: &text, Contains: []string{text}},
		}})
	}
}

func TestCasesReadAlikeInEveryFormat(t *testing.T) {
	want := []eval.Case{
		{Name: "007", Prompt: "Thé, 3\npizza", Values: map[string]string{"Plan": "pro"}, Expect: eval.Expect{Contains: []string{"12.50"}}},
		{Prompt: "b", Expect: eval.Expect{JSON: json.RawMessage(`{"a":1}`), Calls: []eval.ToolCall{{Name: "add"}}, MaxSeconds: new(2.0)}},
	}
	const first = `{"name": "007", "prompt": "Thé, 3\npizza", "values": {"Plan": "pro"}, "expect": {"contains": 12.50}}`
	const second = `{"Prompt": "b", "EXPECT": {"json": {"a": 1}, "calls": "add", "maxSeconds": 2}}`
	const table = "Name¦PROMPT¦values.Plan¦Expect.Contains¦json¦calls¦Max Seconds¦\n" +
		"007¦\"Thé, 3\npizza\"¦pro¦12.50¦¦¦¦\n¦¦¦¦¦¦¦\n¦b¦¦¦\"{\"\"a\"\": 1}\"¦add¦2¦\n"
	for name, text := range map[string]string{
		"a.jsonl": first + "\n\n" + second,
		"a.json":  "[" + first + ",\n" + second + "]",
		"a.yml":   "- " + first + "\n- " + second,
		"a.csv":   strings.ReplaceAll(table, "¦", ","),
		"b.CSV":   strings.ReplaceAll(table, "¦", ";"),
		"a.tsv":   strings.ReplaceAll(table, "¦", "\t"),
	} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		check.NoError(t, err)
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), wide} {
			check.Equal(t, name, fileLoad(t, "suite.yaml", "cases: "+name, name, saved).Cases, want)
			alone := fileLoad(t, name, saved)
			check.Equal(t, name+" alone", alone, &eval.Suite{Name: name[:1], File: alone.File, Cases: want})
		}
	}
}

func TestLoadNamesTheLineOfAMistake(t *testing.T) {
	const yaml = "cases:\n- {name: a, prompt: p}\n- prompt: p\n  "
	const jsonl = "{\"name\": \"a\", \"prompt\": \"p\"}\n\n"
	const csv = "name,prompt,json\na,\"two\nlines\",\n"
	for _, c := range []struct{ name, text, place, cause string }{
		{"s.yaml", yaml + "expect:\n    contains:", ":5:", "cases[1].expect.contains: expected text, found nothing"},
		{"s.yaml", yaml + "expect:\n  contains: a", ":4:", "found nothing"},
		{"s.yaml", yaml + "contains: a", ":4:", "a check goes under expect"},
		{"s.yaml", yaml + `expect: {contains: ""}`, ":4:", "it is empty"},
		{"s.yaml", yaml + "expect: {contains: []}", ":4:", "any answer would pass"},
		{"s.yaml", yaml + "expect: {equals: null}", ":4:", "in quotes if it is the word null"},
		{"s.yaml", yaml + "expect: {json: }", ":4:", "no value"},
		{"s.yaml", yaml + "expect: {contins: a}", ":4:", `did you mean "contains"`},
		{"s.yaml", yaml + "expect: {matches: (a}", ":4:", "missing closing )"},
		{"s.yaml", yaml + "expect: {matches: [a-z]}", ":4:", "single quotes"},
		{"s.yaml", yaml + "expect: {schema: {type: strnig}}", ":4:", "strnig"},
		{"s.yaml", yaml + "expect: {schema: true}", ":4:", "expected a JSON Schema"},
		{"s.yaml", yaml + "expect: {max_usd: -1}", ":4:", "not negative"},
		{"s.yaml", yaml + "expect: {max_seconds: -1}", ":4:", "not negative"},
		{"s.yaml", yaml + "expect: {max_seconds: NaN}", ":4:", "not negative"},
		{"s.yaml", yaml + "expect: {only_calls: false, calls: []}", ":4:", "only_calls is false"},
		{"s.yaml", yaml + "expect: {calls: 'a, b'}", ":4:", "one tool's name"},
		{"s.yaml", yaml + "expect: {calls: {arguments: {}}}", ":4:", "needs its tool's name"},
		{"s.yaml", yaml + "expect: {calls: {name: a, arguments: [1]}}", ":4:", "a mapping of the arguments"},
		{"s.yaml", yaml + "prompt: q", ":4:", "already defined"},
		{"s.yaml", yaml + "Prompt: q", ":4:", "given twice"},
		{"s.yaml", yaml + "name: a", ":3:", `two cases are named "a"`},
		{"s.yaml", yaml + "name: order #12", ":4:", "a # cuts this text short"},
		{"s.yaml", yaml + "name: a\tb", ":4:", "a tab in quotes"},
		{"s.yaml", yaml + "expect: {json: [12:30]}", ":4:", "a colon in quotes"},
		{"s.yaml", yaml + "tools: [{name: a}]", ":4:", "needs a name and an output"},
		{"s.yaml", yaml + "files: [gone.png]", ":4:", "gone.png"},
		{"s.yaml", yaml + "files: [{originalname: a}]", ":4:", "the file is empty"},
		{"s.yaml", yaml + "request:\n    temprature: 1", ":5:", `request.temprature: unknown key; did you mean "temperature"`},
		{"s.yaml", yaml + "request:\n    temperature: 9", ":5:", "9 is not from 0 to 2"},
		{"s.yaml", yaml + "request: {reasoning: {efort: low}}", ":4:", "reasoning.efort: unknown key"},
		{"s.yaml", yaml + "messages:\n  - role: user\n    contnet: a", ":6:", "cases[1].messages[0].contnet: unknown key"},
		{"s.yaml", yaml + "messages: {role: user, content: {type: txet, text: a}}", ":4:", "the type beside it"},
		{"s.yaml", yaml + "messages: {role: user, content: a}\n  request: {messages: {role: user, content: b}}", ":4:", "one place"},
		{"s.yaml", yaml + "stored: {txet: a}", ":4:", "unknown key"},
		{"s.yaml", "cases:\n- name: a", ":2:", "no prompt"},
		{"s.yaml", "cases: []", ":1:", "no cases"},
		{"s.yaml", "model: a", ":", "no cases"},
		{"s.yaml", "\ncases: gone.csv", ":2:", "gone.csv"},
		{"s.yaml", "\ncases: a.xlsx", ":2:", ".jsonl, .csv"},
		{"s.yaml", "\nteam: gone.yaml", ":2:", "gone.yaml"},
		{"s.yaml", "model: a\nmodels: [b]", ":2:", "not clear"},
		{"s.yaml", "models:\n- a\n- {model: a}", ":3:", `two models are named "a"`},
		{"s.yaml", "models: []", ":1:", "empty"},
		{"s.yaml", "repeat: 0", ":1:", "from 1 to 100"},
		{"s.json", "{\"cases\": [\n{\"promt\": \"p\"}]}", ":2:", `did you mean "prompt"`},
		{"s.json", "[\n{\"prompt\": \"p\",}]", ":2:", "not valid JSON"},
		{"s.json", strings.Repeat("[", 300), ":1:", "nested deeper"},
		{"s.jsonl", jsonl + jsonl, ":3:", "two cases"},
		{"s.jsonl", jsonl + `{"prompt": "a", "prompt": "b"}`, ":3:", "given twice"},
		{"s.jsonl", jsonl + `{"prompt": "a"} {"prompt": "b"}`, ":3:", "not valid JSON"},
		{"s.jsonl", jsonl + "{\"prompt\": \"th\xe9\"}", ":3:", "UTF-8"},
		{"s.jsonl", jsonl + "{\n}", ":3:", "a line of its own"},
		{"s.jsonl", "\n", ":", "no cases"},
		{"s.csv", csv + "b,Tea 3, pizza 9,", ":4:", "the row has 4 cells"},
		{"s.csv", csv + "b,p,{a: 1}", ":4:", "json: it is not valid JSON"},
		{"s.csv", csv + "b,,", ":4:", "no prompt"},
		{"s.csv", csv + "a,p,", ":4:", "two cases"},
		{"s.csv", "\nprompt,expect.contins\np,a", ":2:", `"expect.contins"; did you mean "contains"`},
		{"s.csv", "prompt,contains,Expect.Contains\np,a,b", ":1:", "given twice"},
		{"s.csv", "prompt,\np,a", ":2:", "column 2 has no heading"},
		{"s.csv", "name\na", ":1:", "no column named prompt"},
		{"s.csv", "prompt;max_usd\np;0,5", ":2:", "such as 0.05"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			message := fileRefusal(t, fileTree(t, c.name, c.text))
			check.Contains(t, message, c.name+c.place, c.cause)
			check.Lacks(t, message, "(line ")
		})
	}

	inCases := fileTree(t, "s.yaml", "cases: c.csv", "c.csv", csv+"b,,")
	check.Contains(t, fileRefusal(t, inCases), "c.csv:4:")
	_, err := eval.Load(filepath.Join(t.TempDir(), "gone.yaml"), fileOptions)
	check.ErrorIs(t, err, fs.ErrNotExist)
}

func TestLoadKeepsToItsLimits(t *testing.T) {
	large := fileTree(t, "large.jsonl", "")
	check.NoError(t, os.Truncate(large, 256<<20+1))
	check.Contains(t, fileRefusal(t, large), "larger than 256 MiB")

	large = fileTree(t, "large.yaml", "")
	check.NoError(t, os.Truncate(large, 8<<20+1))
	check.Contains(t, fileRefusal(t, large), "8 MiB", ".jsonl")

	rows := fileTree(t, "many.csv", "prompt\n"+strings.Repeat("p\n", 100_001))
	check.Contains(t, fileRefusal(t, rows), "many.csv:100002: there are more than 100000 cases")
	list := fileTree(t, "many.json", "["+strings.Repeat("{},", 100_000)+"{}]")
	check.Contains(t, fileRefusal(t, list), "more than 100000")
}

func BenchmarkLoad(b *testing.B) {
	const object = `{"name": "c%d", "prompt": "Tea 3, pizza 9", "expect": {"contains": "12"}}`
	for _, format := range []struct{ name, header, row string }{
		{"cases.csv", "name,prompt,contains\n", `c%d,"Tea 3, pizza 9",12`},
		{"cases.jsonl", "", object},
		{"cases.yaml", "cases:\n", "- " + object},
	} {
		b.Run(format.name, func(b *testing.B) {
			text := []byte(format.header)
			for i := range 100_000 {
				text = fmt.Appendf(text, format.row+"\n", i)
			}
			path := fileTree(b, format.name, string(text))
			for b.Loop() {
				_, err := eval.Load(path, fileOptions)
				check.NoError(b, err)
			}
		})
	}
}

func TestASuiteWithATeamSaysWhatItNeeds(t *testing.T) {
	_, err := eval.Load(fileTree(t, "s.yaml", "team: team.yaml\ncases: [{prompt: hi}]"), eval.LoadOptions{})
	check.Contains(t, agx.AsError(err).Error(), "s.yaml:1", "LoadOptions.Team")
}

func TestATableMayHaveItsChecksInOneColumn(t *testing.T) {
	suite := fileLoad(t, "c.csv", "prompt,Expect\n"+`Tea,"{""contains"": [12.50, ""EUR""]}"`)
	check.Equal(t, "cases", suite.Cases, []eval.Case{{Prompt: "Tea", Expect: eval.Expect{Contains: []string{"12.50", "EUR"}}}})
	check.Contains(t, fileRefusal(t, fileTree(t, "c.csv", "prompt,expect\nTea,12")), "c.csv:2", "name it equals or contains")
	check.Contains(t, fileRefusal(t, fileTree(t, "c.csv", "prompt,expect,equals\nTea,,12")), "not in both ways")
	check.Contains(t, fileRefusal(t, fileTree(t, "c.csv", "prompt,contains\n"+`Tea," [1, 2]"`)), "one text or a list")
}
