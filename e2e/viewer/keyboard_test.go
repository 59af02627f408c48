package viewer

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestReadingByKeyboard(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(append(numbered(2), showcase(t))...)
	key := s.agx(nil, "keys", "create", "--scope", "admin")
	p := s.openNarrow("usage")
	p.expected = []string{"status of 401"}
	p.typeIn("API key", key+"\r")
	p.typeIn("Group", kb.ArrowDown)
	p.see("h2", "By provider")
	p.expectFocus("#filter-by", "")

	p.use("Conversations")
	p.see("h1", "Conversations")
	p.typeIn("Search", "lunch\r")
	p.expectCount("tbody tr", 1)
	p.leaveBy(func() { p.typeIn("Status", kb.ArrowDown) })
	p.expectValue("#filter-status", "completed")
	p.use("Is this lunch")
	p.expectFocus(".hit", "lunch")

	p.tabTo("Enlarge")
	p.see(".picture img", "")
	p.enter()
	p.use("Actual size")
	p.keys(kb.Escape)
	p.expectFocus(".picture button", "")
	p.tabTo("Reasoning")
	p.keys(" ")
	p.see(".reasoning .prose", "depends on the kind")
	p.use("gpt-6-luna")
	p.use("The stored call")
	p.see(".call pre", "latency_ms")
	p.use("Raw")
	p.see(".raw pre", "## It is allowed")

	p.use("Delete")
	p.keys(kb.Escape)
	p.expectFocus("button", "Delete")
	p.expected = append(p.expected, "status of 404") // the page may refresh itself before it has left
	p.use("Delete")
	p.use("Delete it")
	p.expectCount("tbody tr", 2)
	p.use("Dark theme")
	p.use("Sign out")
	p.expectFocus("#key", "")
	p.await(`getComputedStyle(document.body).backgroundColor === "rgb(14, 16, 22)"`)
}

func TestChattingByKeyboard(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	p := serve(t, models.url).openNarrow("playground")
	p.pickFiles(example("receipt.png"), writeFile(t, "wrong.txt", "The wrong file"))
	p.use("Remove wrong.txt")
	p.expectFocus("#prompt", "")
	p.keys("Hi")
	p.enter()
	p.use("gpt-6-luna")
	p.use("The whole request")
	p.see(".call pre", "image/png")
	p.stubClipboard()
	p.use("Copy")
	p.await(`copied.includes("Hi")`)

	p.use("Edit")
	p.expectFocus("dialog textarea", "")
	p.typeIn("Message", "Ho")
	p.use("Send")
	p.see(".turn:not(.draft) .prose", "Ho")
	p.await(`document.querySelector(".picture img").naturalWidth`) // it moves what is below it when it comes
	p.expectFocus("#prompt", "")

	models.Inject(stall)
	p.use("Regenerate")
	p.see(".draft .prose", "This is")
	p.use("Stop")
	p.see(".call .notice", "It was stopped")
	p.expectFocus("#prompt", "")

	p.use("Settings")
	p.typeIn("Second model", "claude-haiku-5-5")
	p.typeIn("Message", "Both")
	p.use("Show what would be sent")
	p.use("Close")
	p.expectFocus("button", "Show what would be sent")
	p.use("Send")
	p.see(".lane-thread:last-child .call", "claude")
	p.tabTo("claude-haiku-5-5")

	// The more that is attached, the more of the thread the composer covers.
	note := writeFile(t, "a note with a name that takes a whole line.txt", "A note")
	p.pickFiles(note, note, note, note, note, note)
	p.tabTo("Open the original")
	p.tabTo("Message")
}

// demandingTeam needs a person thrice: to approve, to answer, and to say what came of a tool that died.
const demandingTeam = `
agents: {clerk: {model: gpt-6-luna, tools: [pay]}}
tools:
  pay: {command: [sh, -c, 'test "$AGX_ANSWERS" = "[]" && { echo Which account?; exit 3; }; kill -9 $$'], asks: true, approval: true}
limits: {steps: 1}
`

func TestDecidingByKeyboard(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{Answer: payTwice})
	p := serve(t, models.url, writeFile(t, "pay.yaml", demandingTeam)).openNarrow("runs")
	p.typeIn("Message", "Pay")
	p.use("Start the run")
	p.expectCount(".decision.open", 2)
	p.typeIn("Reason", "No")
	p.use("Deny")
	p.expectFocus(".receipt", "denied")

	p.use("Edit")
	p.typeIn("Arguments", `{"usd":7}`)
	p.use("Approve")
	p.enter() // a second press must do nothing
	p.expectFocus(".receipt", "changed from 9000 to 7")
	p.typeIn("The user's answer", "17\r")
	p.expectFocus(".receipt", "answered")
	p.use("Run it again")
	p.keys(kb.Escape)
	p.expectFocus("button", "Run it again")
	p.typeIn("The result", "Paid")
	p.use("It succeeded")
	p.expectFocus(".receipt", "gave the result")

	p.typeIn("New limit", "5")
	p.use("Raise the limit")
	p.see(".answer", "Done")
	p.expectFocus("main > *", "")
}

func TestATeamsChatByKeyboard(t *testing.T) {
	t.Parallel()
	wordy := func(agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Text: strings.Repeat("A line.\n\n", 30), Calls: []agxtest.Call{{Name: "pay", Arguments: `{"usd":1}`}}}
	}
	models := startProvider(t, agxtest.SimulatorOptions{Answer: wordy})
	models.Inject(stall)
	s := serve(t, models.url, writeFile(t, "pay.yaml", payingTeam))
	p := s.openNarrow("playground")
	p.use("Settings")
	p.typeIn("Talk to", kb.ArrowDown)
	p.typeIn("Message", "Wait")
	p.enter()
	p.see(".draft .prose", "A line")
	p.tabTo("Interrupt")
	p.keys(" ")
	p.typeIn("Message", "Pay")
	p.use("Send")
	p.see(".decision.open", "")
	p.expectCount(".prose > .verbatim", 0)
	p.use("Approve")
	p.expectCount(".decision", 2)
	p.see("button.below", "A call waits")
	p.expectFocus(".receipt", "approved") // following the thread has not scrolled it away

	p.tabTo("Stop")
	run := evaluate[string](p, element("a", "Open the run")+".hash.slice(2)")
	s.post(run+"/cancel", object{})
	p.expectFocus(".sending", "") // Stop has gone, and an Enter that was meant for it sends nothing

	p.visit("runs/" + s.startWaiting("Pay again"))
	p.use("Cancel")
	p.use("Cancel the run")
	p.see(".heading .badge", "cancelled")
	p.expectFocus(".actions", "")
}

func TestARefreshLeavesTheFocusAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(exchange("old", "The older", "Yes", time.Now().Add(-time.Hour)), exchange("new", "The newer", "Yes", time.Now()))
	continueOld := func() {
		s.post("requests", object{"model": "gpt-6-luna", "conversation": "old", "messages": message("user", text("Go on"))})
	}
	var isFailing atomic.Bool
	p := s.openAtWidth(s.failingWhile("GET /api/v1/usage", &isFailing), "conversations", phoneWidth)
	p.tabTo("The older")
	continueOld()
	p.expectFocus("tr:first-child a", "The older")

	p.enter()
	p.tabTo("Continue")
	continueOld()
	p.see(".stats", "Messages6")
	p.expectFocus("a", "Continue")
	p.use("Delete")
	continueOld()
	p.see(".stats", "Messages8")
	p.keys(kb.Escape)
	p.expectFocus("button", "Delete")

	// A page that could not be opened tries again by itself.
	p.expected = []string{"status of 504"}
	isFailing.Store(true)
	p.use("Usage")
	p.see("h1", "could not be opened")
	p.tabTo("Playground")
	isFailing.Store(false)
	p.see("h1", "Usage")
	check.Equal(t, "what has the focus", p.text(":focus"), "Playground")
}
