package viewer

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const deskTeam = `
start: front
agents:
  front: {model: gpt-6-luna, handoffs: [billing]}
  billing: {model: claude-sonnet-5-5, tools: [pay]}
tools:
  pay: {description: Pays, command: [echo, Paid], approval: true}
`

const soloTeam = "agents: {guide: {model: gpt-6-luna, instructions: You are the guide.}}"

func TestAChatWithATeamHasHandoffsAndApprovals(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "desk.yaml", deskTeam))
	p := s.open("playground")
	p.choose("#team", "desk")
	p.say("Refund me")
	p.see(".lanes .handoff", "billing has the user now")
	p.seeOnScreen(".lanes .decision button", "Approve")
	p.press("Approve")
	p.see(".answer", "Answer, from billing")

	p.say("And once more")
	p.see(".decision.open", "")
	p.reload()
	p.press("Deny")
	p.expectCount(".answer", 2)
	p.expectCount(".facts .badge.completed", 2)
	p.expectCount(".lane-thread > .thread > .thread > *", 2) // the two runs, and none of their messages again
	p.reload()
	p.see(".outcome", "local user approved pay")
	p.see(".outcome", "local user denied pay")
	p.expectCount(".turn.user", 2)
	check.Equal(t, "conversations", s.count("conversations"), 1)
}

func TestTheSameTeamAnswersAFollowUp(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	s := serve(t, models.url, writeFile(t, "desk.yaml", deskTeam), writeFile(t, "tour.yaml", soloTeam))
	p := s.open("runs/" + s.post("runs", object{"team": "tour", "prompt": "Where are we?"}))
	p.see(".answer", "")
	p.press("Open its conversation")
	p.press("Continue")
	p.expectValue("#team", "tour")
	p.say("And where next?")
	p.expectCount(".answer", 2)
	check.Contains(t, models.lastBody(), "You are the guide.", "Where are we?", "And where next?")

	p.pressIn(".thread > .thread:last-child", "Edit")
	p.fill("dialog textarea", "And for lunch?")
	p.pressIn("dialog", "Send")
	p.see(".answer", "And for lunch?")
	p.see(".facts", "This is a fork")
	p.expectCount(".turn.user", 2)
	check.Contains(t, models.lastBody(), "You are the guide.", "Where are we?")
	check.Lacks(t, models.lastBody(), "And where next?")
}

func TestRegeneratingATeamsAnswerGoesPastTheReplyCache(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	numbered := func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: fmt.Sprint("Reply ", calls.Add(1))} }
	s := serve(t, startProvider(t, agxtest.SimulatorOptions{Answer: numbered}).url, writeFile(t, "tour.yaml", soloTeam))
	s.stop()
	s.options.Args = append(s.options.Args, "--reply-cache")
	s.start()

	p := s.open("playground")
	p.choose("#team", "tour")
	p.say("Where are we?")
	p.see(".answer", "Reply 1")
	p.press("Regenerate")
	p.pressIn("dialog", "Answer again")
	p.see(".answer", "Reply 2")

	again := s.open("runs/" + s.post("runs", object{"prompt": "Where are we?"}))
	again.see(".answer", "Reply 1")
}

func TestAMessageReachesARunningRun(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	models.Inject(stall)
	s := serve(t, models.url, writeFile(t, "tour.yaml", soloTeam))
	p := s.open("playground")
	p.choose("#team", "tour")
	p.say("Tell a long story")
	p.see(".draft .prose", "This is")

	p.say("And a moral")
	p.see(".drafts + .inbox", "And a moral")
	p.click(p.boxOf(".composer .check", "Interrupt"), 1)
	p.say("Make it short")
	p.see(".thread", "The user interrupted this reply")
	p.see(".answer", "")
	check.Contains(t, models.lastBody(), "And a moral", "Make it short")
	p.expectCount(".inbox > *", 0)
	check.Equal(t, "runs", s.count("runs"), 1)

	models.Inject(stall)
	p.say("Another")
	p.see(".draft .prose", "This is")
	p.press("Stop")
	p.press("Cancel the run")
	p.see(".facts .badge", "cancelled")
	p.see(".apart .prose", "This is")
	p.expectCount(".notice.failed", 0)
}

func TestAMessageWhoseReplyWasLostIsSentOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "tour.yaml", soloTeam))
	run := s.post("runs", object{"prompt": "Where are we?"})
	p := s.openAt(s.losingFirstReply("POST /api/v1/runs/{id}/messages"), "runs/"+run)
	p.expected = []string{"ERR_", "status of 409"}
	p.see(".answer", "")
	p.press("Write to the team")
	p.say("And where next?")
	p.see(".composer [role=alert]", "did not answer")
	p.expectCount(".answer", 2)
	p.press("Send")
	p.await(`!document.querySelector("#prompt").value && !document.querySelector(".composer :is([aria-disabled], [role=alert])")`)
	check.Equal(t, "runs", s.count("runs"), 2)
}

func TestAMessageGoesToTheTeamThatIsShown(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "tour.yaml", soloTeam), writeFile(t, "pay.yaml", payingTeam))
	var isFailing atomic.Bool
	p := s.openAt(s.failingWhile("POST /api/v1/runs/{id}/messages", &isFailing), "playground")
	p.expected = []string{"status of 504"}
	p.choose("#team", "tour")
	p.say("Where are we?")
	p.see(".answer", "guide")
	isFailing.Store(true)
	p.say("Pay the rent")
	p.see(".composer [role=alert]", "504")

	isFailing.Store(false)
	p.choose("#team", "pay")
	p.press("Send")
	p.see(".decision.open", "clerk")
}

func TestAStartThatCannotBeShownIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "tour.yaml", soloTeam))
	var isFailing atomic.Bool
	isFailing.Store(true)
	p := s.openAt(s.failingWhile("GET /api/v1/conversations/{id}", &isFailing), "playground")
	p.expected = []string{"status of 504"}
	p.choose("#team", "tour")
	p.say("Where are we?")
	p.see("#banner", "could not be brought up to date")
	p.expectValue("#prompt", "")

	isFailing.Store(false)
	p.see(".answer", "Where are we?")
	check.Equal(t, "runs", s.count("runs"), 1)
}

func TestAGuardedPromptCanBeReworded(t *testing.T) {
	t.Parallel()
	const guarded = `
agents: {guide: {model: gpt-6-luna}}
guards: {input: [screen]}
tools:
  screen: {command: [sh, -c, 'if grep -q secret; then echo No secrets; exit 1; fi']}
`
	p := serve(t, "", writeFile(t, "tour.yaml", guarded)).open("playground")
	p.choose("#team", "tour")
	p.say("Tell me a secret")
	p.see(".facts .badge", "stopped")
	p.choose("#team", "")
	p.press("Edit")
	p.expectValue("dialog textarea", "Tell me a secret")
	p.fill("dialog textarea", "Tell me a story")
	p.pressIn("dialog", "Send")
	p.see(".answer", "Answer, from guide")
}

func TestAMessageIsNotTakenForAnAnswerUnasked(t *testing.T) {
	t.Parallel()
	const asking = `
agents: {clerk: {model: gpt-6-luna, tools: [verify]}}
tools:
  verify: {command: [sh, -c, 'test "$AGX_ANSWERS" = "[]" && { echo Which account?; exit 3; }; echo "$AGX_ANSWERS"'], asks: true, approval: true}
`
	s := serve(t, "", writeFile(t, "desk.yaml", asking))
	run := s.startWaiting("Refund me")
	p := s.open("runs/" + run)
	p.press("Write to the team")
	p.fill("#prompt", "And hurry")
	s.post("runs/"+run+"/approve", object{})
	p.see(".composer .notice", "Your next message answers: Which account?")
	p.press("Send")
	p.press("Go back")
	p.expectValue("#prompt", "And hurry")

	p.say("Number 17")
	p.press("Send it as the answer")
	p.see(".receipt", "The user answered")
	p.see(".result", "Number 17")
}
