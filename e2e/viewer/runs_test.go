package viewer

import (
	"strings"
	"testing"
)

// startExpenses starts a run from the page of runs, with the example's receipt and voice note.
func (p *tab) startExpenses(prompt string) {
	p.t.Helper()
	p.fill("#prompt", prompt)
	p.attach(example("receipt.png"), example("note.ogg"))
	p.press("Start the run")
	p.see("h1", prompt)
}

func TestExpensesRunFromStartToCost(t *testing.T) {
	t.Parallel()
	s := serve(t, "", example("team.yaml"))
	p := s.open("runs")
	p.startExpenses("File this lunch")
	p.see(".thread", "receipt_reader, policy_checker")
	p.reload()

	p.see(".decision", "receipt_uploader asks to run upload")
	p.see(".heading .badge", "waiting")
	p.see("#waiting", "1")
	p.see(".thread", "simulated transcription")
	p.see(".thread button", "note.ogg")
	p.seeImage()
	p.expectCount(".lane", 4)
	s.expectLedger("")

	// A draft lasts for moments only, so the page keeps what it showed.
	p.run(`window.drafts = new Set(); new MutationObserver(() => document.querySelectorAll(".draft p").forEach((p) => drafts.add(p.textContent)))
		.observe(document.body, {subtree: true, childList: true})`)
	p.press("Approve")
	p.see(".heading .badge", "completed")
	p.see(".tool", "Filed as entry 1")
	p.expectCount(".draft, .decision, .span.open", 0)
	s.expectLedger(`{"merchant":"Sample merchant","total":42.5}`)
	if drafts := evaluate[int](p, "drafts.size"); drafts < 2 {
		t.Errorf("the answers showed in %d pieces, so they did not stream", drafts)
	}

	live := p.text(".thread")
	p.reload()
	p.await(script(`document.querySelector(".thread").innerText === %s`, live))

	cost := p.text(".stats > :last-child dd")
	if !strings.HasPrefix(cost, "$0.00") || !strings.HasSuffix(cost, "simulated") {
		t.Errorf("the cost is %q", cost)
	}
	p.press("Open its conversation")
	p.see("a", "Open its run")
	p.see(".stats", cost)
	p.visit("usage")
	p.see(".stats", cost)
}

func TestEditAndDeny(t *testing.T) {
	t.Parallel()
	s := serve(t, "", example("team.yaml"))
	p := s.open("approvals")
	p.see(".empty", "Nothing is waiting")
	denied := s.post("runs", object{"prompt": "File the taxi"})
	p.fill(".decision input", "Over the budget")
	p.press("Deny")
	p.see("[role=status]", "Denied")
	p.visit("runs/" + denied)
	p.see(".result.error", "Over the budget")
	s.expectLedger("")

	edited := s.post("runs", object{"prompt": "File the lunch"})
	p.visit("runs/" + edited)
	p.press("Edit")
	p.fill(".decision textarea", `{"merchant": `)
	p.press("Approve")
	p.see(".decision [role=alert]", "not valid JSON")
	p.expected = []string{"status of 400"}
	p.fill(".decision textarea", `{"merchant": "Harbour Cafe"}`)
	p.press("Approve")
	p.see(".decision [role=alert]", "total")
	p.fill(".decision textarea", `{"merchant": "Harbour Cafe", "total": 9007199254740993}`)
	p.press("Approve")
	p.see(".tool", "Filed as entry 1")
	p.see(".tool", "9007199254740993")
	s.expectLedger(`{"merchant":"Harbour Cafe","total":9007199254740993}`)
}

// crashingTeam has a tool that dies by a signal, which leaves its outcome unknown.
const crashingTeam = `
agents:
  clerk: {model: gpt-6-luna, tools: [pay]}
tools:
  pay:
    description: Pays an invoice
    command: [sh, -c, "kill -9 $$"]
`

func TestSettlingAnInterruptedTool(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "payments.yaml", crashingTeam))
	p := s.open("runs/" + s.post("runs", object{"prompt": "Pay invoice 7"}))
	p.see(".decision", "may or may not have run")
	p.press("Run it again")
	p.expectCount(".span.wait", 2)
	p.fill(".decision input", "Paid as transfer 12")
	p.press("It succeeded")
	p.see(".result:not(.error)", "Paid as transfer 12")
	p.see(".heading .badge", "completed")

	p.visit("runs/" + s.post("runs", object{"prompt": "Pay invoice 8"}))
	p.fill(".decision input", "The bank has no record")
	p.press("It failed")
	p.see(".result.error", "The bank has no record")
}

func TestApprovalsForgetWhatEndedElsewhere(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "payments.yaml", crashingTeam))
	run := s.post("runs", object{"prompt": "Pay invoice 7"})
	p := s.open("runs/" + run)
	p.see(".decision", "pay")
	p.visit("approvals")
	p.see(".decision", "Pay invoice 7")
	s.post("runs/"+run+"/cancel", object{})
	p.see(".empty", "Nothing is waiting")
	p.expectCount(".decision, #waiting:not([hidden])", 0)
}
