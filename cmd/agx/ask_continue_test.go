//go:build unix

package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// places are the providers of a test: two in agx.yaml, of which cloud has the default model, and the vendors.
type places struct{ local, cloud, vendors *agxtest.Simulator }

// servePlaces also writes t.yaml. The answer, which may be nil, is the cloud's.
func servePlaces(t *testing.T, answer func(agxtest.Prompt) *agxtest.Answer) places {
	t.Helper()
	isolate(t)
	p := places{
		local:   agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true}),
		cloud:   agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true, Answer: answer}),
		vendors: serveSimulator(t, agxtest.SimulatorOptions{Record: true}),
	}
	content := "model: cloud:big\nretries: 0\naliases: {typo: 'loca:qwen', meant: 'openai:new'}\nproviders:\n"
	for name, sim := range map[string]*agxtest.Simulator{"local": p.local, "cloud": p.cloud} {
		server := httptest.NewServer(sim)
		t.Cleanup(server.Close)
		content += fmt.Sprintf("  %s: {base_url: '%s/v1', api_key: a-key}\n", name, server.URL)
	}
	write(t, "agx.yaml", content)
	write(t, "t.yaml", toolsOnly)
	return p
}

func allSentTo(sims ...*agxtest.Simulator) string {
	var bodies strings.Builder
	for _, sim := range sims {
		for _, req := range sim.Requests() {
			bodies.Write(req.Body)
		}
	}
	return bodies.String()
}

func conversationCount(t *testing.T) int {
	t.Helper()
	return strings.Count(exits(t, 0, "export").stdout, "\n")
}

const brokenServer = "mcp: {notes: {command: [./missing]}}\n"

func TestContinueKeepsToTheModelOfARunThatNobodyAnswered(t *testing.T) {
	for _, start := range [][]string{{}, {"-c"}} {
		for _, more := range [][]string{{}, {"--tools", "t.yaml", "--tool", "greet"}, {"--fork-at", "1"}, {"--no-store"}} {
			p := servePlaces(t, nil)
			exits(t, 0, "ask", "Public")
			exits(t, exitFailed, append([]string{"ask", "-m", "local:s", "--tools", write(t, "m.yaml", brokenServer), "Private"}, start...)...)

			exits(t, 0, append([]string{"ask", "-c", "More"}, more...)...)
			check.Contains(t, allSentTo(p.local), "More")
			check.Lacks(t, allSentTo(p.cloud, p.vendors), "Private", "More")
		}
	}
}

func TestContinueSaysThatAMoveFailed(t *testing.T) {
	servePlaces(t, nil)
	exits(t, 0, "ask", "First")
	exits(t, exitFailed, "ask", "-c", "--base-url", "http://127.0.0.1:9/v1", "-m", "local:s", "Second")
	check.Contains(t, exits(t, 0, "ask", "-c", "Third").stderr, "failed on local:s", "stays with cloud:big")
	check.Equal(t, "notes", exits(t, 0, "ask", "-c", "Fourth").stderr, "")
}

func TestAskSaysThatATurnWentIntoAFork(t *testing.T) {
	servePlaces(t, func(p agxtest.Prompt) *agxtest.Answer {
		if p.Text == "Slow" {
			command("", "ask", "-c", "Quick")
		}
		return nil
	})
	check.Equal(t, "notes", exits(t, 0, "ask", "First").stderr, "")
	check.Equal(t, "notes", exits(t, 0, "ask", "-c", "Second").stderr, "")
	check.Contains(t, exits(t, 0, "ask", "-c", "Slow").stderr, "this turn is in a new one")
	check.Contains(t, exits(t, 0, "ask", "-c", "--fork-at", "-2", "Back").stderr, "-2 is ignored")
}

func TestAnEmptyFlagThatSaysWhereToGoIsWarnedOf(t *testing.T) {
	servePlaces(t, nil)
	for _, flag := range []string{"--model", "--provider", "--base-url", "--conversation"} {
		check.Contains(t, exits(t, 0, "ask", flag, "", "Hi").stderr, flag+" is empty")
	}
}

func TestContinueAsksForAModelThatIsNotKnown(t *testing.T) {
	p := servePlaces(t, nil)
	write(t, "m.yaml", brokenServer+"agents: {a: {model: 'local:s', tools: notes}}")
	exits(t, exitFailed, "agent", "run", "m.yaml", "Private")
	check.Contains(t, exits(t, exitUsage, "ask", "-c", "More").stderr, "--model")

	exits(t, exitFailed, "ask", "-m", "local:s", "--tools", "m.yaml", "Private")
	check.Contains(t, exits(t, exitUsage, "ask", "--config", write(t, "none.yaml", ""), "-c", "More").stderr, "local:s")
	check.Equal(t, "what was sent", allSentTo(p.local, p.cloud, p.vendors), "")

	succeed(t, `{"version":1,"id":"old","created_at":"2020-01-01T00:00:00Z","updated_at":"2020-01-01T00:00:00Z",`+
		`"messages":[{"role":"user","content":"Imported"}]}`, "import")
	exits(t, 0, "ask", "--conversation", "old", "More")
	check.Contains(t, allSentTo(p.cloud), "Imported")
}

func TestContinueTakesAConversationWhosePromptWasRefused(t *testing.T) {
	p := servePlaces(t, nil)
	exits(t, 0, "ask", "Public")
	write(t, "g.yaml", toolsOnly+"  screen: {command: [sh, -c, 'echo no; exit 1']}\nguards: {input: screen}")
	exits(t, exitFailed, "ask", "-m", "local:s", "--tools", "g.yaml", "Refused")

	exits(t, 0, "ask", "-c", "Reworded")
	check.Contains(t, allSentTo(p.local), "Reworded")
	check.Lacks(t, allSentTo(p.local), "Public", "Refused")
}

func TestAFallbackGoesWhereTheModelDoes(t *testing.T) {
	p := servePlaces(t, nil)
	down := []string{"ask", "--json", "--base-url", "http://127.0.0.1:9/v1", "--fallback", "mistral", "Private"}
	exits(t, exitFailed, append(down, "--provider", "shed", "-m", "llama3")...)
	exits(t, exitFailed, append(down, "-m", "local:llama3")...)

	p.local.Inject(agxtest.Fault{Status: 503})
	exits(t, 0, "ask", "--provider", "local", "-m", "llama3", "--fallback", "mistral", "Private")
	check.Equal(t, "the fallback", lastBody(p.local).Get("model").Text(), "mistral")

	for _, stray := range []string{"mistral", "loca:qwen", "typo"} {
		check.Contains(t, exits(t, exitUsage, "ask", "-m", "local:s", "--fallback", stray, "Private").stderr, "openai:")
	}
	check.Equal(t, "what went elsewhere", allSentTo(p.cloud, p.vendors), "")

	for fallback, want := range map[string]string{"openai:new": "new", "meant": "new", "gpt-6-luna": "gpt-6-luna"} {
		p.local.Inject(agxtest.Fault{Status: 503})
		exits(t, 0, "ask", "-m", "local:s", "--fallback", fallback, "Public")
		check.Equal(t, "the fallback", lastBody(p.vendors).Get("model").Text(), want)
	}
}

func TestNamingAPlaceDropsATemplatesFallback(t *testing.T) {
	p := servePlaces(t, nil)
	exits(t, 0, "templates", "save", "t", "-m", "local:s", "--fallback", "cloud:big")
	for _, flag := range []string{"--model=local:s", "--provider=local", "--base-url=http://127.0.0.1:9/v1"} {
		p.local.Inject(agxtest.Fault{Status: 503})
		exits(t, exitFailed, "ask", "-t", "t", flag, "Private")
	}
	exits(t, 0, "ask", "-t", "t", "Public")
	check.Contains(t, allSentTo(p.cloud), "Public")
	check.Lacks(t, allSentTo(p.cloud), "Private")
}

func TestARunOfAskStaysWithItsProviderInAnyFolder(t *testing.T) {
	p := servePlaces(t, nil)
	waiting := exits(t, exitWaiting, "ask", "-m", "local:s", "--tools", "t.yaml", "--tool", "file", "Private")
	home, err := os.Getwd()
	check.NoError(t, err)
	t.Chdir(t.TempDir())

	check.Contains(t, exits(t, exitUsage, "agent", "approve", "last").stderr, "no provider here is named local", "--config")
	write(t, "agx.yaml", "providers: {local: {base_url: '"+strings.Replace(os.Getenv("OPENAI_BASE_URL"), "/v1", "/other", 1)+"'}}")
	for _, args := range [][]string{{"deny", "last"}, {"send", "last", "Well?"}, {"resume", "last"}} {
		check.Contains(t, exits(t, exitUsage, append([]string{"agent"}, args...)...).stderr, "no longer configured")
	}

	check.Contains(t, waiting.stderr, filepath.Join(home, "agx.yaml"))
	exits(t, 0, printedApproval(t, waiting)...)
	check.Equal(t, "what went elsewhere", allSentTo(p.cloud, p.vendors), "")
}

func TestAMessageToAnOldRunDoesNotMoveAConversationBack(t *testing.T) {
	p := servePlaces(t, nil)
	exits(t, 0, "ask", "--tools", "t.yaml", "--tool", "greet", "Public")
	exits(t, 0, "ask", "-c", "-m", "local:s", "Private")
	check.Contains(t, exits(t, exitUsage, "agent", "send", "last", "More").stderr, "has moved to local:s")
	check.Lacks(t, allSentTo(p.cloud), "Private")
}

func TestAskSendsNothingToARunThatAnotherProcessHas(t *testing.T) {
	var second result
	p := servePlaces(t, func(agxtest.Prompt) *agxtest.Answer {
		second = command("", "ask", "-c", "--tools", "t.yaml", "-m", "local:s", "Private")
		return &agxtest.Answer{Text: "Done."}
	})
	exits(t, 0, "ask", "--tools", "t.yaml", "Public")
	check.Equal(t, "the status", second.status, exitFailed)
	check.Contains(t, second.stderr, "another process", "nothing was sent")
	check.Lacks(t, allSentTo(p.local, p.cloud)+exits(t, 0, "export").stdout, "Private")
}

func TestAskKeepsARunThatWaitsAsItIs(t *testing.T) {
	servePlaces(t, nil)
	exits(t, exitWaiting, "ask", "--tools", "t.yaml", "--tool", "file", "File it")
	for flag, want := range map[string]string{
		"--tool=greet":    "may still need file",
		"--model=local:s": "cannot move to local:s",
		"--simulate":      "would move a real run",
	} {
		check.Contains(t, exits(t, exitUsage, "ask", "-c", "--tools", "t.yaml", flag, "Refused").stderr, want)
	}
	plain := exits(t, exitUsage, "ask", "-c", "Refused")
	check.Contains(t, plain.stderr, "t.yaml' --tool file\n")
	check.Lacks(t, exits(t, 0, "export").stdout, "Refused")

	exits(t, 0, printedApproval(t, plain)...)
	ledgerHas(t, 1)
	exits(t, exitWaiting, "ask", "--tools", "t.yaml", "With them all")
	check.Contains(t, exits(t, 0, "ask", "-c", "--dry-run", "More").stderr, "t.yaml'\n")
}

func TestASystemPromptAddsToThoseBeforeItOnce(t *testing.T) {
	tools := []string{"--tools", "t.yaml", "--tool", "greet"}
	for _, first := range [][]string{nil, tools} {
		for _, later := range [][]string{nil, tools} {
			p := servePlaces(t, nil)
			counts := func() []int {
				body := string(lastBody(p.cloud))
				return []int{strings.Count(body, "OLD"), strings.Count(body, "NEW")}
			}
			exits(t, 0, append([]string{"ask", "-s", "OLD", "x"}, first...)...)
			exits(t, 0, append([]string{"ask", "-c", "-s", "OLD", "x"}, later...)...)
			check.Equal(t, "after the same again", counts(), []int{1, 0})
			for range 2 {
				exits(t, 0, append([]string{"ask", "-c", "-s", "NEW", "x"}, later...)...)
				check.Equal(t, "after another", counts(), []int{1, 1})
			}

			exits(t, 0, append([]string{"ask", "-c", "--fork-at", "1", "y"}, later...)...)
			exits(t, 0, "ask", "-c", "z")
			check.Equal(t, "in a fork", counts(), []int{1, 0})
		}
	}
}

func TestARefusedRequestLeavesNoFork(t *testing.T) {
	servePlaces(t, nil)
	exits(t, 0, "ask", "Hello")
	for _, flag := range []string{"--tools=nope.yaml", "--fallback=nope", "--provider=nope", `--schema={"type":5}`} {
		exits(t, exitUsage, "ask", "-c", "--fork-at", "1", flag, "Again")
		check.Equal(t, "conversations after "+flag, conversationCount(t), 1)
	}
	exits(t, 0, "ask", "-c", "--fork-at", "1", "--no-store", "Again")
	check.Equal(t, "conversations", conversationCount(t), 1)
}

func TestADryRunMakesNoStore(t *testing.T) {
	isolate(t)
	check.Contains(t, exits(t, exitUsage, "ask", "-c", "--dry-run", "More").stderr, "no conversation")
	commandExits(t, exitUsage, `{"conversation":"a","messages":[{"role":"user","content":"More"}]}`, "run", "--dry-run")
	_, err := os.Stat("agx.db")
	check.ErrorIs(t, err, os.ErrNotExist)
}

func TestAskWithToolsSaysThatItIsSimulated(t *testing.T) {
	isolate(t)
	r := exits(t, 0, "ask", "--simulate", "--tools", write(t, "t.yaml", toolsOnly), "--tool", "greet", "Greet")
	check.Equal(t, "warnings", strings.Count(r.stderr, "the simulator answered"), 1)
}
