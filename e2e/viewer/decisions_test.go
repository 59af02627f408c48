package viewer

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// payingTeam has a tool that needs approval, and writes its arguments in the ledger.
const payingTeam = `
agents:
  clerk: {model: gpt-6-luna, tools: [pay]}
tools:
  pay:
    description: Pays a bill
    parameters: {type: object, properties: {usd: {type: number}}, required: [usd]}
    command: [sh, -c, 'cat >> "$LEDGER_FILE"; echo Paid']
    approval: true
`

// payTwice asks for two payments at once.
func payTwice(prompt agxtest.Prompt) *agxtest.Answer {
	if len(prompt.Results) > 0 {
		return &agxtest.Answer{Text: "Done."}
	}
	return &agxtest.Answer{Calls: []agxtest.Call{{Name: "pay", Arguments: `{"usd":1}`}, {Name: "pay", Arguments: `{"usd":9000}`}}}
}

func TestADoubleClickApprovesOneCall(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"run", "approvals", "chat"} {
		t.Run(page, func(t *testing.T) {
			models := startProvider(t, agxtest.SimulatorOptions{Answer: payTwice})
			s := serve(t, models.url, writeFile(t, "pay.yaml", payingTeam))
			run := s.startWaiting("Pay both")
			p := s.open(map[string]string{"run": "runs/" + run, "approvals": "approvals", "chat": "runs/" + run}[page])
			if page == "chat" {
				p.press("Write to the team")
				p.see(".chat", "")
			}
			p.expectCount(".decision.open", 2)
			first := p.boxOf(".decision", `"usd": 1`)
			second := p.boxOf(".decision", "9000")

			approve := p.boxOf(".decision button", "Approve")
			p.click(approve, 1)
			p.see(".receipt", "local user approved pay")
			p.click(approve, 2)
			p.see("#waiting", "1")
			p.click(approve, 1) // a slow one, once all that the first set off has happened
			check.Equal(t, "the first card", p.boxOf(".decision", `"usd": 1`), first)
			check.Equal(t, "the second card", p.boxOf(".decision.open", "9000"), second)

			p.press("Deny")
			p.expectCount(".decision.open", 0)
			p.visit("runs")
			p.see("tbody .badge", "completed")
			s.expectLedger(`{"usd":1}`)
		})
	}
}

func TestACardStaysWhenAnotherDecides(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	s.startWaiting("The lower one")
	upper := s.startWaiting("The upper one")
	p := s.open("approvals")
	top := p.boxOf(".decision", "The upper one")
	below := p.boxOf(".decision", "The lower one")

	s.post("runs/"+upper+"/approve", object{"arguments": object{"usd": 7}})
	s.startWaiting("A newer one")
	p.see(".receipt", "local user approved pay")
	p.see(".receipt .changes", "usd changed from 42.5 to 7")
	p.see(".decision:last-child", "A newer one")
	check.Equal(t, "the decided card", p.boxOf(".decision", "The upper one"), top)
	check.Equal(t, "the card below it", p.boxOf(".decision", "The lower one"), below)
}

func TestADenialThatComesTooLateSaysWhoWasFirst(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	run := s.startWaiting("Pay the rent")
	p := s.openAt(s.withoutLiveStream(), "runs/"+run)
	p.expected = []string{"status of 409", "status of 502"}
	other := s.open("approvals")
	other.press("Approve")
	other.see(".receipt", "approved")

	card := p.boxOf(".decision.open", "")
	p.press("Deny")
	p.seeOnScreen(".receipt [role=alert]", "came too late")
	p.see(".receipt", "local user approved pay")
	check.Equal(t, "the card", p.boxOf(".decision", ""), card)
	p.reload()
	p.see(".thread .outcome", "local user approved pay")
}

func TestACardIsSteadyWhileTheServerIsAway(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	run := s.startWaiting("Pay the rent")
	origin := s.throughRestarts()
	chat := s.openAtWidth(origin, "runs/"+run, phoneWidth)
	chat.press("Write to the team")
	chat.see(".chat", "")
	cards := map[*tab]box{}
	for _, p := range []*tab{chat, s.openAtWidth(origin, "runs/"+run, phoneWidth), s.openAt(origin, "approvals")} {
		p.expected = []string{"ERR_"}
		p.pressIn(".decision", "Edit")
		p.fill(".decision textarea", `{"usd": 7}`)
		p.fill(".decision input", "Too dear")
		cards[p] = p.boxOf(".decision.open", "")
	}
	expectSteady := func(when string, banners int) {
		for p, card := range cards {
			p.expectCount("#banner p", banners)
			check.Equal(t, "the card "+when, p.boxOf(".decision.open", ""), card)
			p.expectValue(".decision textarea", `{"usd": 7}`)
			p.expectValue(".decision input:focus", "Too dear")
		}
	}

	s.stop()
	expectSteady("while the server is away", 1)
	s.start()
	expectSteady("once it is back", 0)
	chat.press("Approve")
	chat.see(".answer", "Paid")
	s.expectLedger(`{"usd":7}`)
}

func TestEditAndDeny(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.open("approvals")
	p.see(".empty", "Nothing is waiting")
	denied := s.post("runs", object{"prompt": "Pay the taxi"})
	p.fill(".decision input", "Over the budget")
	p.press("Deny")
	p.see(".receipt", "local user denied pay")
	p.visit("runs/" + denied)
	p.see(".result.error", "Over the budget")

	p.visit("runs/" + s.post("runs", object{"prompt": "Pay the lunch"}))
	approve := p.boxOf(".decision button", "Approve")
	p.press("Edit")
	p.expected = []string{"status of 400"}
	for typed, refusal := range map[string]string{
		`{"usd": `:                  "not valid JSON",
		`null`:                      "write a JSON object",
		`{"usd": 1, "\u0075sd": 2}`: "is there twice",
		`{"usd": "all"}`:            "number",
	} {
		p.fill(".decision textarea", typed)
		p.press("Approve")
		p.see(".decision [role=alert]", refusal)
	}
	check.Equal(t, "the place of Approve", p.boxOf(".decision button", "Approve"), approve)
	s.expectLedger("")

	const change = "usd changed from 42.5 to 9007199254740993"
	p.fill(".decision textarea", `{"usd": 9007199254740993}`)
	p.see(".decision .changes", change)
	p.press("Approve")
	p.see(".receipt .changes", change)
	p.see(".result", "Paid")
	s.expectLedger(`{"usd":9007199254740993}`)
	p.reload()
	p.see(".thread .changes", change)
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
	p.pressIn("dialog", "Run it again")
	p.expectCount(".decision", 2)
	p.fill(".decision.open input", "Paid as transfer 12")
	p.press("It succeeded")
	p.see(".result:not(.error)", "Paid as transfer 12")
	p.see(".heading .badge", "completed")

	p.visit("runs/" + s.post("runs", object{"prompt": "Pay invoice 8"}))
	p.fill(".decision input", "The bank has no record")
	p.press("It failed")
	p.see(".result.error", "The bank has no record")
}

func TestApprovalsReachEveryWaitingCall(t *testing.T) {
	t.Parallel()
	const runs = 120
	answer := func(agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: "pay", Arguments: `{"usd":1}`}}}
	}
	s := serve(t, startProvider(t, agxtest.SimulatorOptions{Answer: answer}).url, writeFile(t, "pay.yaml", payingTeam))
	oldest := s.startWaiting("The oldest")
	for i := range runs - 1 {
		s.startWaiting(fmt.Sprint("Bill ", i))
	}

	p := s.open("approvals")
	p.see(".heading", "50 calls shown, and more are waiting")
	p.see("#waiting", "99+")
	p.press("Show more")
	p.expectCount(".decision", 100)
	p.expectFocus(".decision:nth-child(51)", "")
	p.press("Show more")
	p.see(".heading", "120 calls waiting")

	s.post("runs/"+oldest+"/cancel", object{})
	p.see(".decision:last-child .receipt", "the run ended first")
	p.see(".heading", "119 calls")
}

func TestTheNextCallDoesNotComeUnderAFinger(t *testing.T) {
	t.Parallel()
	oneByOne := func(prompt agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: "pay", Arguments: fmt.Sprintf(`{"usd":%d}`, len(prompt.Results))}}}
	}
	s := serve(t, startProvider(t, agxtest.SimulatorOptions{Answer: oneByOne}).url, writeFile(t, "pay.yaml", payingTeam))
	p := s.open("playground")
	p.choose("#team", "pay")
	p.do(chromedp.EmulateViewport(phoneWidth, windowHeight, chromedp.EmulateTouch))
	p.say("Pay them all")
	p.see(".decision.open", `"usd": 0`)
	for round := range 4 {
		p.seeOnScreen(".decision.open button", "Approve")
		approve := p.boxOf(".decision.open button", "Approve")
		p.tap(approve)
		p.see(".decision.open", fmt.Sprintf(`"usd": %d`, round+1))
		p.see("button.below", "A call waits")
		under := evaluate[string](p, script(`document.elementFromPoint(%v, %v).tagName`, approve.X+approve.Width/2, approve.Y+approve.Height/2))
		check.Lacks(t, under, "BUTTON")
		p.tap(p.boxOf("button.below", ""))
	}
}

func TestTheSecondClickOfADoubleClickDecidesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.open("runs/" + s.startWaiting("Pay the rent"))
	p.click(p.boxOf(".decision button", "Approve"), 2) // as when the first click opened this page
	p.press("Deny")
	p.see(".answer", "denied")
	s.expectLedger("")
}

func TestAnEditSurvivesLeavingThePage(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.open("runs/" + s.startWaiting("Pay the rent"))
	p.press("Edit")
	p.fill(".decision textarea", `{"usd": 7}`)
	p.visit("approvals")
	p.see(".decision .changes", "changed from 42.5 to 7")
	p.press("Approve")
	p.visit("runs")
	p.see("tbody .badge", "completed")
	s.expectLedger(`{"usd":7}`)
}
