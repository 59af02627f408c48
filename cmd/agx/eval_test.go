package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// totalsSuite is passed by gpt-6-luna, and half by any other model of serveTotals.
const totalsSuite = `model: gpt-6-luna
cases:
  - {name: lunch, prompt: "Tea 3, pizza 9", expect: {contains: "12"}}
  - {name: taxi, prompt: "Fare 20, tip 2", expect: {contains: "22"}}
`

const judgedSuite = "model: gpt-6-luna\ncases: [{name: lunch, prompt: Tea, expect: {judge: It is polite.}}]\n"

// serveTotals also plays a judge, who passes all.
func serveTotals(t *testing.T) *agxtest.Simulator {
	answer := func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case strings.HasPrefix(p.System, "You grade"):
			return &agxtest.Answer{Text: `{"reason":"It will do.","verdict":"pass"}`}
		case p.Model == "gpt-6-luna" && strings.HasPrefix(p.Text, "Fare"):
			return &agxtest.Answer{Text: "22"}
		}
		return &agxtest.Answer{Text: "12"}
	}
	return serveSimulator(t, agxtest.SimulatorOptions{Answer: answer, Record: true})
}

// evalExits runs agx eval with --json, and returns its result, which must be all that it has printed.
func evalExits(t *testing.T, status int, args ...string) *eval.Result {
	t.Helper()
	r := exits(t, status, append([]string{"eval", "--json"}, args...)...)
	var res eval.Result
	check.NoError(t, jsonx.Unmarshal([]byte(r.stdout), &res))
	return &res
}

// evalScores gives each model's name, with how many trials passed, failed and had errors.
func evalScores(res *eval.Result) (scores []string) {
	for _, s := range res.Models {
		scores = append(scores, fmt.Sprintf("%s %d/%d/%d", s.Model, s.Passed, s.Failed, s.Errors))
	}
	return scores
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check.NoError(t, err)
	return string(text)
}

func TestEvalExitsByItsWorstOutcome(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "totals.yaml", totalsSuite)
	check.Equal(t, "all pass", evalScores(evalExits(t, exitOK, suite, "--repeat", "2")), []string{"gpt-6-luna 4/0/0"})

	r := exits(t, exitCheckFailed, "eval", suite, "-m", "gpt-6-luna", "-m", "claude-haiku-5-5", "--junit", "report.xml")
	check.Contains(t, r.stdout, "claude-haiku-5-5 against gpt-6-luna: -50.0 points", "Regressions: 1\n  taxi", `lacks "22"`)
	check.Contains(t, fileText(t, "report.xml"), `tests="4" failures="1" errors="0"`)
	check.Equal(t, "the stored result", exits(t, exitOK, "eval", "show", "last", "--junit", "again.xml").stdout, r.stdout)
	check.Equal(t, "the stored report", fileText(t, "again.xml"), fileText(t, "report.xml"))

	mended := evalExits(t, exitOK, suite, "--baseline", "last")
	check.Equal(t, "with a baseline", evalScores(mended),
		[]string{"gpt-6-luna (baseline) 2/0/0", "claude-haiku-5-5 (baseline) 1/1/0", "gpt-6-luna 2/0/0"})

	sim.Inject(agxtest.Fault{Status: http.StatusBadRequest})
	both := evalExits(t, exitFailed, suite, "-m", "claude-haiku-5-5", "--concurrency", "1")
	check.Equal(t, "an error and a failure", evalScores(both), []string{"claude-haiku-5-5 0/1/1"})

	page := exits(t, exitOK, "eval", "list", "-n", "2")
	check.Contains(t, page.stdout, both.ID, "claude-haiku-5-5 0%", mended.ID)
	check.Lacks(t, page.stdout, "baseline")
	check.Contains(t, page.stderr, "--before "+mended.ID)
	check.Lacks(t, exits(t, exitOK, "eval", "list", "--json", "--before", mended.ID[:20]).stdout, both.ID)
	check.Contains(t, exits(t, exitOK, "__complete", "eval", "resume", "").stdout, both.ID+"\ttotals")
	check.Contains(t, exits(t, exitOK, "__complete", "eval", "show", "last", "--case", "").stdout, "lunch\ntaxi\n")

	t.Setenv("OPENAI_API_KEY", "")
	check.Contains(t, exits(t, exitUsage, "eval", suite).stderr, "add --simulate", "agx eval resume")
}

func TestEvalRefusesBadInputBeforeItSendsAnything(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	write(t, "s.yaml", totalsSuite)
	write(t, "old.xml", "<testsuites/>")
	write(t, "a.yaml", "agents: {a: {}}")
	write(t, "b.yaml", "agents: {b: {}}")
	write(t, "teams.yaml", "models: [{team: a.yaml}, {team: b.yaml}]\ncases: [{prompt: Hi}]")
	for args, message := range map[string]string{
		"":                                      "give a suite's file",
		"none.yaml --junit old.xml":             "none.yaml",
		"s.yaml --junit no/report.xml":          "--junit: ",
		"s.yaml --junit .":                      "--junit: ",
		"s.yaml --junit ./s.yaml":               "write over ./s.yaml",
		"s.yaml --junit -":                      "takes a file",
		"s.yaml --judge=":                       "--judge is empty",
		"s.yaml --repeat 0":                     "at least 1",
		"s.yaml --repeat 101 --junit new.xml":   "from 1 to 100",
		"s.yaml --baseline 123 --junit old.xml": "not found",
		"s.yaml --reply-cache":                  "unknown flag",
		"s.yaml --seed 0":                       "needs --from-store",
		"s.yaml --since 7d":                     "needs --from-store",
		"s.yaml --from-store -m a":              "takes no suite",
		"--from-store":                          "needs --model",
		"--from-store -m a --sample 0":          "at least 1",
		"teams.yaml -m gpt-6-luna":              "several teams",
		"teams.yaml --provider claude":          "need --model",
		"show last":                             "names none",
		"list --before 12345":                   "not found",
		"resume 12345":                          "not found",
		"s.yaml -m gpt-6-luna -m claude-haiku-5-5 --base-url http://127.0.0.1:9": "needs --provider",
	} {
		r := exits(t, exitUsage, strings.Fields("eval "+args)...)
		check.Contains(t, r.stderr, message)
		check.Equal(t, "the output of "+args, r.stdout, "")
	}
	check.Equal(t, "requests", len(sim.Requests()), 0)
	check.Equal(t, "an earlier report", fileText(t, "old.xml"), "<testsuites/>")
	check.Equal(t, "whether a report was left", exists("new.xml"), false)
}

func TestEvalsModelFlagPicksOrReplacesCandidatesAndKeepsTheJudge(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "s.yaml", `models: [gpt-6-luna, {name: terse, model: claude-haiku-5-5, request: {maxTokens: 77}}]
cases: [{prompt: Tea, expect: {judge: It is polite.}}]`)

	res := evalExits(t, exitOK, suite, "-m", "terse", "-m", "terse", "-m", "", "-m", "claude-sonnet-5-5", "--concurrency", "1")
	check.Equal(t, "the scores", evalScores(res), []string{"terse 1/0/0", "terse (2) 1/0/0", "claude-sonnet-5-5 1/0/0"})
	check.Contains(t, sim.Requests()[1].Body, "claude-haiku-5-5", `"max_tokens":77`)
	check.Equal(t, "the judge", res.Judge.Model, "gpt-6-luna")
	check.Equal(t, "a named judge", evalExits(t, exitOK, suite, "--judge", "claude-sonnet-5-5").Judge.Model, "claude-sonnet-5-5")
}

func TestEvalRoutesAsOtherCommandsDo(t *testing.T) {
	isolate(t)
	sim := serveClouds(t)
	unnamed := write(t, "cases.jsonl", `{"prompt":"Hi"}`)
	check.Equal(t, "the default model", evalScores(evalExits(t, exitOK, unnamed)), []string{"gpt-6-luna 1/0/0"})
	check.Equal(t, "a cloud's", evalScores(evalExits(t, exitOK, unnamed, "--provider", "google")), []string{"gemini-3.8-flash 1/0/0"})
	check.Contains(t, lastSent(sim), "gemini-3.8-flash:generateContent")
	check.Contains(t, exits(t, exitUsage, "eval", unnamed, "--provider", "bedrock").stderr, "has no default model")

	judged := write(t, "judged.yaml", judgedSuite)
	for judge, want := range map[string]string{"local": "openai-chat:local", "claude:claude-haiku-5-5": "claude:claude-haiku-5-5"} {
		res := evalExits(t, exitOK, judged, "--provider", "openai-chat", "--judge", judge)
		check.Equal(t, "the judge", res.Judge.Model, want)
	}

	warm := write(t, "warm.yaml", "request: {temperature: 1.5}\n"+totalsSuite)
	check.Equal(t, "strictly", evalScores(evalExits(t, exitFailed, warm, "--strict")), []string{"gpt-6-luna 0/0/2"})
	sim.Inject(agxtest.Fault{Status: http.StatusInternalServerError})
	check.Equal(t, "with no retry", evalScores(evalExits(t, exitFailed, unnamed, "--retries", "0")), []string{"gpt-6-luna 0/0/1"})
}

// stopAtOnce has an evaluation stop after its first call.
var stopAtOnce = []string{"--usd", "0.0000001", "--concurrency", "1"}

func TestEvalResumesWhereItBegan(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "s.yaml", totalsSuite)
	stop := func(flags ...string) result {
		return exits(t, exitFailed, slices.Concat([]string{"eval", suite}, stopAtOnce, flags)...)
	}

	check.Contains(t, stop("--simulate").stderr, "To go on: agx eval resume ", " --usd DOLLARS")
	check.Equal(t, "simulated calls", evalExits(t, exitCheckFailed, "resume", "last", "--usd", "1").Totals.Simulated, 2)
	check.Equal(t, "real requests", len(sim.Requests()), 0)

	stop("--provider", "openai-chat", "--junit", "report.xml")
	check.Contains(t, fileText(t, "report.xml"), `skipped="1"`)
	check.Contains(t, exits(t, exitUsage, "eval", "resume", "last", "--simulate").stderr, "is a real one")
	evalExits(t, exitOK, "resume", "last", "--usd", "1")
	check.Contains(t, lastSent(sim), "/chat/completions")

	evalExits(t, exitOK, suite, "--record", "tapes")
	stop("--replay", "tapes")
	check.Contains(t, exits(t, exitUsage, "eval", "resume", "last", "--usd", "1").stderr, "--replay; give that again")
	evalExits(t, exitOK, "resume", "last", "--usd", "1", "--replay", "tapes")

	address := os.Getenv("OPENAI_BASE_URL")
	t.Setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
	check.Contains(t, stop("--base-url", address).stderr, "--provider openai --base-url URL")
	check.NoError(t, os.Remove(suite))
	check.Contains(t, exits(t, exitUsage, "eval", "resume", "last", "--usd", "1").stderr, "--base-url for openai; give that again")
	evalExits(t, exitOK, "resume", "last", "--usd", "1", "--base-url", address)
	check.Equal(t, "real requests in all", len(sim.Requests()), 6)
}

func TestAnInterruptedEvalSaysHowToGoOn(t *testing.T) {
	isolate(t)
	ctx, interrupt := context.WithCancel(t.Context())
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer {
		interrupt()
		return &agxtest.Answer{Text: "12 or 22"}
	}})
	var stdout, stderr bytes.Buffer
	a := &app{stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr}
	args := []string{"eval", write(t, "s.yaml", totalsSuite), "--json", "--concurrency", "1", "--repeat", "10"}
	check.Equal(t, "the status", a.execute(ctx, args), exitFailed)

	id := jsonx.Value(stdout.Bytes()).Get("id").Text()
	check.Equal(t, "the notes", stderr.String(), fmt.Sprintf("Evaluation %s\nTo go on: agx eval resume %[1]s\n", id))
	check.Contains(t, exits(t, exitUsage, "agent", "resume", id).stderr, "go on with: agx eval resume "+id)
	check.Contains(t, exits(t, exitOK, "agent", "show", id).stdout, "agx eval show "+id)
	check.Equal(t, "calls", evalExits(t, exitOK, "resume", id[:8]).Totals.Calls, 20)
}

func TestEvalRescoresWithNoKey(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "s.yaml", totalsSuite)
	id := evalExits(t, exitOK, suite).ID
	t.Setenv("OPENAI_API_KEY", "")

	write(t, suite, strings.Replace(totalsSuite, `"22"`, `"23"`, 1))
	check.Equal(t, "by its own file", evalScores(evalExits(t, exitCheckFailed, "rescore", id)), []string{"gpt-6-luna 1/1/0"})
	evalExits(t, exitOK, "rescore", id, write(t, "other.yaml", totalsSuite))
	check.NoError(t, os.Remove(suite))
	check.Contains(t, exits(t, exitOK, "eval", "rescore", id).stderr, "is gone")
	check.Equal(t, "requests", len(sim.Requests()), 2)
}

func TestRescoreAsksTheJudgeOnlyIfTold(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "s.yaml", "judge: first\n"+judgedSuite)
	id := evalExits(t, exitOK, suite, "--provider", "openai-chat").ID
	check.Equal(t, "the judge that was moved", evalExits(t, exitOK, "rescore", id).Judge.Model, "openai-chat:first")
	check.Contains(t, exits(t, exitUsage, "eval", "rescore", id, "--judge", "claude-haiku-5-5").stderr, "add --rejudge")
	check.Equal(t, "requests", len(sim.Requests()), 2)

	write(t, suite, "judge: first\n"+strings.Replace(judgedSuite, "polite", "short", 1))
	evalExits(t, exitOK, "rescore", id, "--rejudge")
	check.Contains(t, lastSent(sim), "/chat/completions", "It is short.")
	write(t, suite, "judge: claude-haiku-5-5\n"+judgedSuite)
	check.Equal(t, "the file's new judge", evalExits(t, exitOK, "rescore", id, "--rejudge").Judge.Model, "claude-haiku-5-5")

	evalExits(t, exitOK, suite, "--simulate")
	evalExits(t, exitOK, "rescore", "last", "--rejudge", "--judge", "claude-sonnet-5-5")
	check.Equal(t, "real requests in all", len(sim.Requests()), 4)
}

func TestEvalRunsATeamOnEachModel(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			isolate(t)
			t.Setenv("AGX_STORE", stores.Address(t, engine))
			evaluateATeam(t)
		})
	}
}

func evaluateATeam(t *testing.T) {
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case len(p.Tools) == 0:
			return &agxtest.Answer{Text: fmt.Sprint("turns before: ", p.Turns)}
		case len(p.Results) == 0:
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: "look"}}}
		}
		return &agxtest.Answer{Text: p.Model + " saw " + p.Results[0].Output}
	}})
	t.Setenv("PLAIN_NAME", "a-key-with-a-plain-name")
	write(t, "agx.yaml", "providers: {groq: {api_key: '${PLAIN_NAME}', base_url: 'http://127.0.0.1:9'}}")
	const team = "agents: {a: {tools: [look]}}\ntools: {look: {description: Looks, command: [sh, -c, 'echo ${PLAIN_NAME-nothing}']}}"
	write(t, "team.yaml", team)
	suite := write(t, "s.yaml", `team: team.yaml
cases: [{name: look, request: {messages: [{role: user, content: Hi}, {role: assistant, content: Yes?}]}, prompt: Look}]`)
	succeed(t, "", "ask", "Hello")
	own := latest(t)

	res := evalExits(t, exitOK, suite, "--real-tools", "-m", "gpt-6-luna", "-m", "claude-haiku-5-5")
	shown := exits(t, exitOK, "eval", "show", res.ID[:8], "--case", "lo").stdout
	check.Contains(t, shown, "| gpt-6-luna saw nothing", "| claude-haiku-5-5 saw nothing", "calls look {}")

	check.Contains(t, succeed(t, "", "ask", "-c", "More").stdout, "turns before: 1")
	check.Equal(t, "what -c has continued", latest(t), own)
	trial := res.Cases[0].Trials[0].Output.Run
	for _, args := range [][]string{{"resume", trial, "--team", "team.yaml"}, {"send", trial, "Hi"}} {
		check.Contains(t, exits(t, exitUsage, append([]string{"agent"}, args...)...).stderr, "a trial", "agx eval resume "+res.ID)
	}

	evalExits(t, exitFailed, append([]string{suite, "--real-tools"}, stopAtOnce...)...)
	write(t, "team.yaml", strings.Replace(team, "Looks", "Sees", 1))
	check.Contains(t, exits(t, exitUsage, "eval", "resume", "last", "--usd", "1").stderr, "as it was at the start")
	write(t, "team.yaml", team)
	check.Contains(t, evalExits(t, exitOK, "resume", "last", "--usd", "1").Cases[0].Trials[0].Output.Text, "saw nothing")
}

func TestEvalDrawsCasesFromTheStore(t *testing.T) {
	isolate(t)
	serveTotals(t)
	succeed(t, "", "ask", "-m", "claude-sonnet-5-5", "Other")
	succeed(t, "", "ask", "-m", "gpt-6-luna", "Tea 3, pizza 9")
	succeed(t, "", "ask", "-m", "gpt-6-luna", "Fare 20, tip 2")

	draw := []string{"--from-store", "-m", "claude-haiku-5-5", "--from-model", "gpt-6-luna", "--since", "1d"}
	res := evalExits(t, exitCheckFailed, draw...)
	check.Equal(t, "the scores", evalScores(res), []string{"claude-haiku-5-5 1/1/0"})
	check.Contains(t, exits(t, exitOK, "eval", "show", "last").stdout, "(stored answers)", "Regressions: 1")
	check.Contains(t, exits(t, exitOK, "eval", "show", "last", "--case", res.Cases[0].Name).stdout, "The stored answer", "| 22", "| 12")
	check.Equal(t, "the same again", evalScores(evalExits(t, exitCheckFailed, "rescore", "last")), evalScores(res))
	check.Equal(t, "a search", len(evalExits(t, exitOK, append(draw, "--search", "pizza")...).Cases), 1)
	check.Equal(t, "a sample", len(evalExits(t, exitOK, "--from-store", "-m", "gpt-6-luna", "--sample", "2", "--seed", "7").Cases), 2)

	loaded, err := eval.Load(write(t, "cases.yaml", exits(t, exitOK, "eval", "case", "last").stdout), eval.LoadOptions{})
	check.NoError(t, err)
	check.Equal(t, "the case", loaded.Cases[0].Prompt, "Fare 20, tip 2")
	check.Equal(t, "what it expects", loaded.Cases[0].Expect.AsGoodAs, "22")
}

func TestACaseIsShownWholeAndAsText(t *testing.T) {
	isolate(t)
	long := strings.Repeat("word ", 200) + "end"
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Text: "\x1b[2J\u202e\ngpt-6-luna: passed\n" + long}
	}})
	suite := write(t, "s.yaml", "expect: {equals: x}\n"+`cases: [{name: "a1\e[2J", prompt: Hi}, {name: a2, prompt: Hi}]`)
	table := exits(t, exitCheckFailed, "eval", suite)
	shown := exits(t, exitOK, "eval", "show", "last", "--case", "a1")
	check.Contains(t, shown.stdout, "gpt-6-luna: failed\n", "  | gpt-6-luna: passed\n", long, "equals: failed: ")
	asJSON := exits(t, exitOK, "eval", "show", "last", "--case", "a2", "--json")
	check.Equal(t, "the name", asJSON.json().Get("name").Text(), "a2")
	check.Equal(t, "the first control", strings.IndexFunc(table.stdout+shown.stdout+asJSON.stdout, display.ControlsTerminal), -1)

	check.Contains(t, exits(t, exitUsage, "eval", "show", "last", "--case", "a").stderr, "2 cases begin")
	check.Contains(t, exits(t, exitUsage, "eval", "show", "last", "--case", "b2").stderr, `"a2"`)
}

func TestEvalRetriesErrorsAndDropsNoCaseUnasked(t *testing.T) {
	isolate(t)
	sim := serveTotals(t)
	suite := write(t, "totals.yaml", totalsSuite)
	sim.Inject(agxtest.Fault{Status: http.StatusUnauthorized})
	check.Contains(t, exits(t, exitFailed, "eval", suite).stderr, "agx eval retry")
	check.Equal(t, "calls", evalExits(t, exitOK, "retry", "last").Totals.Calls, 1)

	check.NoError(t, os.WriteFile(suite, []byte(strings.Replace(totalsSuite, "Tea 3", "Tea 4", 1)), 0o600))
	check.Contains(t, exits(t, exitUsage, "eval", "rescore", "last").stderr, `"lunch"`, "--skip-new")
	check.Equal(t, "cases", len(evalExits(t, exitOK, "rescore", "last", "--skip-new").Cases), 1)
}
