package viewer

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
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

	p.press("Approve")
	p.see(".heading .badge", "completed")
	p.see(".tool", "Filed as entry 1")
	p.see(".answer", "Answer, from supervisor")
	p.expectCount(".draft, .decision.open, .span.open", 0)
	s.expectLedger(`{"merchant":"Sample merchant","total":42.5}`)

	p.await(`!document.querySelector(".prose > .verbatim")`)
	live := p.text("main > .thread")
	p.reload()
	p.await(script(`document.querySelector("main > .thread").innerText === %s`, live))

	p.press("Calls to models")
	p.press("receipt_uploader · claude-sonnet-5-5")
	p.press("The whole request")
	p.see(".call pre", "Upload the receipt, then give its number.")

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

func TestStartingAgainAfterALostReplyMakesOneRun(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.openAt(s.losingFirstReply("POST /api/v1/runs"), "runs")
	p.expected = []string{"ERR_"}
	p.fill("#prompt", "Pay the rent")
	p.press("Start the run")
	p.see(".composer [role=alert]", "The server did not answer")
	check.Equal(t, "runs after the first press", s.count("runs"), 1)

	p.reload()
	p.expectValue("#prompt", "Pay the rent")
	p.press("Start the run")
	p.see("h1", "Pay the rent")
	check.Equal(t, "runs after the second press", s.count("runs"), 1)

	p.visit("runs")
	p.fill("#prompt", "Pay the rent")
	p.press("Start the run")
	p.see("h1", "Pay the rent")
	check.Equal(t, "runs after the same words were sent anew", s.count("runs"), 2)
}

func TestResumingARunThatALimitStopped(t *testing.T) {
	t.Parallel()
	for limit, usedUp := range map[string]string{
		"steps: 1":      "1",
		"tokens: 5":     "6",
		"usd: 0.000001": "0.000001",
		"time: 1ms":     "0.00001", // in minutes
	} {
		t.Run(limit, func(t *testing.T) {
			team := strings.Replace(payingTeam, "approval: true", "approval: false", 1) + "limits: {" + limit + "}"
			s := serve(t, "", writeFile(t, "pay.yaml", team))
			p := s.open("runs/" + s.post("runs", object{"prompt": "Pay the rent"}))
			p.see(".standstill", "limit")
			suggested := evaluate[string](p, `document.querySelector(".standstill input").value`)
			p.fill(".standstill input", usedUp)
			p.press("Raise the limit and resume")
			p.see(".standstill [role=alert]", "would stop again")

			p.fill(".standstill input", suggested)
			p.press("Raise the limit and resume")
			p.see(".heading .badge", "completed")
			p.see(".thread", "The run was resumed")
			p.expectCount(".standstill", 0)
		})
	}
}

func TestResumingARunThatFailed(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	models.Inject(agxtest.Fault{Status: http.StatusUnauthorized})
	s := serve(t, models.url, writeFile(t, "pay.yaml", payingTeam))
	p := s.open("runs/" + s.post("runs", object{"prompt": "Pay the rent"}))
	p.see(".standstill", "The server's key for openai was refused")
	p.press("Resume")
	p.see(".decision.open", "pay")
}

func TestCancelAsksFirst(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.open("runs/" + s.startWaiting("Pay the rent"))
	p.press("Cancel")
	p.see("dialog", "cannot be resumed")
	p.click(p.boxOf("dialog button", "Cancel the run"), 2) // as the rest of a double click
	p.keys(kb.Escape)
	p.expectCount("dialog", 0)
	p.reload()
	p.see(".heading .badge", "waiting")

	p.press("Cancel")
	p.press("Cancel the run")
	p.see(".heading .badge", "cancelled")
	p.see(".receipt", "the run ended first")
	p.see(".heading button:disabled", "Cancel")
	s.expectLedger("")
}

func TestRunsHaveSearchAndFilters(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	s.startWaiting("Pay the rent")
	s.startWaiting("Pay the plumber")
	s.post("runs/"+s.startWaiting("Pay the rent again")+"/cancel", object{})

	p := s.open("runs")
	p.expectCount("tbody tr", 3)
	p.fill("#filter-q", "rent")
	p.keys("\r")
	p.expectCount("tbody tr", 2)
	p.choose("#filter-status", "cancelled")
	p.expectCount("tbody tr", 1)
	p.see("tbody tr", "Pay the rent again")
	p.visit("runs?team=other&days=7")
	p.see(".empty", "Nothing matches")
	p.expectValue("#filter-team", "other")
}

func TestAnImportedRunSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	team := writeFile(t, "pay.yaml", payingTeam)
	origin := serve(t, "", team)
	run := origin.startWaiting("Pay the rent")
	s := serve(t, "", team)
	s.agx(strings.NewReader(origin.agx(nil, "export")), "import", "-")

	p := s.open("runs/" + run)
	p.see(".decision", "This run was imported")
	p.press("Approve")
	p.see(".standstill", "goes on only when it is resumed")
	p.press("Resume")
	p.press("Resume it")
	p.see(".answer", "Paid")
}
