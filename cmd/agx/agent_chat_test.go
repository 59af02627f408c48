//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const supportTeam = `start: front
agents:
  front: {model: gpt-6-luna, handoffs: [billing], context: [name]}
  billing:
    model: claude-haiku-4-5
    tools: [refund, audit, close]
    provider_options: {claude: {top_k: 5}}
guards: {input: moderate}
tools:
  refund:
    command: [tee, -a, ledger]
    parameters: {type: object, properties: {usd: {type: number}}, required: [usd]}
    approval_when: {properties: {usd: {minimum: 100}}}
  audit: {description: Checks an account, team: ./audit/team.yaml}
  close: {command: [sh, -c, "echo The account is frozen; exit 1"], fatal: true}
  moderate: {command: [sh, -c, "! grep -q poison || { echo Not that.; exit 1; }"]}
`

const auditTeam = `agents:
  checker: {model: gpt-6-luna, tools: [verify]}
tools:
  verify:
    command: [sh, -c, 'test "$AGX_ANSWERS" = "[]" && { echo Which account?; exit 3; }; echo "$AGX_ANSWERS $AGX_CONVERSATION_ID ${PWD##*/}"']
    asks: true
`

// supportDesk writes the two teams, whose models call the tool that the user names.
func supportDesk(t *testing.T) *agxtest.Simulator {
	isolate(t)
	check.NoError(t, os.Mkdir("audit", 0o700))
	write(t, "audit/team.yaml", auditTeam)
	write(t, "team.yaml", supportTeam)
	return serveSimulator(t, agxtest.SimulatorOptions{Record: true, Answer: func(p agxtest.Prompt) *agxtest.Answer {
		tool, arguments, _ := strings.Cut(p.Text, " ")
		switch {
		case len(p.Results) > 0:
			return &agxtest.Answer{Text: "Result: " + strings.TrimSpace(p.Results[0].Output)}
		case len(p.Tools) == 1:
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: p.Tools[0], Arguments: "{}"}}}
		case slices.Contains(p.Tools, tool):
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: tool, Arguments: arguments}}}
		}
		return &agxtest.Answer{Text: "Heard: " + strings.TrimSpace(p.Text)}
	}})
}

func TestAgentChat(t *testing.T) {
	sim := supportDesk(t)
	typed := []string{"Hi", "poison", `refund {"usd":5}`, `refund {"usd":500}`, "", "How long?", "y", `audit {"task":"Check"}`, "17", "close {}", "Bye", "/exit", "unread"}
	r := succeed(t, strings.Join(typed, "\r\n"), "agent", "chat", "team.yaml", "--value", "name=Ann")

	check.Contains(t, r.stdout, "handed the conversation to billing", `Result: {"usd":5}`, "Heard: How long?", "is done.]",
		`[{"question":"Which account?","answer":"17"}]`, " audit\n", "Bye")
	check.Contains(t, r.stderr, "Not that.", "billing asks to run refund", "billing/audit/checker asks, for verify: Which account?", "The account is frozen")
	ledgerHas(t, 2)
	for _, req := range sim.Requests() {
		check.Lacks(t, req.Body, "poison", "unread")
	}
	check.Contains(t, sim.Requests()[0].Body, "Ann")
	check.Contains(t, sim.Requests()[1].Body, `"top_k":5`)
}

func TestAgentChatTakesUpARunThatWaits(t *testing.T) {
	supportDesk(t)
	commandExits(t, exitWaiting, "Hi\nrefund {\"usd\":500}\n", "agent", "chat", "team.yaml")
	conversation := exits(t, 0, "agent", "show", latestRun(t), "--json").json().Get("conversation").Text()
	check.Contains(t, succeed(t, "yes\n", "agent", "chat", "team.yaml", "--conversation", conversation).stdout, `{"usd":500}`)
	ledgerHas(t, 1)
}

func TestAgentSend(t *testing.T) {
	supportDesk(t)
	exits(t, 0, "agent", "run", "team.yaml", "Hi")
	first := latestRun(t)
	exits(t, exitUsage, "agent", "send", first, " ")
	exits(t, exitWaiting, "agent", "send", first, `refund {"usd":500}`)
	for range 2 {
		exits(t, exitWaiting, "agent", "send", first, "How long?", "--idempotency-key", "once")
	}
	check.Equal(t, "the answer meanwhile", exits(t, exitWaiting, "agent", "send", first, "Well?", "--interrupt").stdout, "Heard: Well?\n")
	exits(t, 0, "agent", "approve", latestRun(t))
	check.Equal(t, "messages", strings.Count(exits(t, 0, "agent", "show", latestRun(t)).stdout, "user: How long?"), 1)

	// The stored copy has the nested team too.
	check.Contains(t, exits(t, exitWaiting, "agent", "send", first, `audit {"task":"Check"}`).stderr, "agx agent send "+latestRun(t)+" --call")
	check.NoError(t, os.Remove("team.yaml"))
	check.NoError(t, os.Remove("audit/team.yaml"))
	check.Contains(t, exits(t, 0, "agent", "send", first, "17").stdout, `"answer":"17"`)
}

func TestAChangedCommandOfANestedTeamIsAskedAboutAgain(t *testing.T) {
	isolate(t)
	write(t, "clerk.yaml", clerkTeam)
	id := pausedRun(t, "agents: {boss: {model: gpt-6-luna, tools: [clerk]}}\ntools: {clerk: {team: clerk.yaml}}\n")
	write(t, "clerk.yaml", strings.Replace(clerkTeam, "-a, ledger", "-a, ledger, elsewhere", 1))
	check.Contains(t, exits(t, exitWaiting, "agent", "approve", id).stderr, "its command")
	ledgerHas(t, 0)
}

func TestAgentChatTakesAnyOtherLineForAMessage(t *testing.T) {
	sim := supportDesk(t)
	r := commandExits(t, exitWaiting, "Hi\nrefund {\"usd\":500}\nno wait\n/exit\ny\n", "agent", "chat", "team.yaml", "--value", "name=Ann")
	check.Contains(t, r.stdout, "Heard: no wait")
	ledgerHas(t, 0)

	conversation := exits(t, 0, "agent", "show", latestRun(t), "--json").json().Get("conversation").Text()
	succeed(t, "n\n\nBye\n", "agent", "chat", "team.yaml", "--conversation", conversation)
	check.Contains(t, exits(t, 0, "agent", "show", latestRun(t), "--json").stdout, "Bye", `"Ann"`)

	// A message goes to the newest run, and so stays on the simulator with it.
	first := latestRun(t)
	calls := len(sim.Requests())
	command("", "agent", "run", "team.yaml", "Hi", "--conversation", conversation, "--simulate")
	command("", "agent", "send", first, "Hello")
	check.Equal(t, "calls to the providers", len(sim.Requests()), calls)
}

func TestAVariableInProviderOptionsIsNotStored(t *testing.T) {
	isolate(t)
	t.Setenv("AGX_TEST_REF", "hunter2-4711")
	team := write(t, "team.yaml", `agents: {a: {model: claude-sonnet-5-5, provider_options: {claude: {metadata: {user_id: "${AGX_TEST_REF}"}}}}}`)
	exits(t, 0, "agent", "run", team, "Hi", "--simulate")
	check.Lacks(t, exits(t, 0, "export").stdout, "hunter2-4711")
}

func TestAStartOfAQuestionsIDDoesNotAnswerALaterRun(t *testing.T) {
	supportDesk(t)
	exits(t, 0, "agent", "run", "team.yaml", "Hi")
	exits(t, 0, "agent", "send", latestRun(t), `refund {"usd":5}`)
	exits(t, exitWaiting, "agent", "send", latestRun(t), `audit {"task":"Check"}`)
	first := latestRun(t)
	call := exits(t, 0, "agent", "show", first, "--json").json().Get("waiting").First().Get("call").Text()
	answer := []string{"agent", "send", first, "17", "--call", call[:len(call)-1]}
	exits(t, 0, answer...)

	exits(t, exitWaiting, "agent", "send", first, `audit {"task":"Check again"}`)
	check.Contains(t, exits(t, exitUsage, answer...).stderr, "has gone on with run "+latestRun(t))
}
