package viewer

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

func TestTabsShareOneConnection(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	var streams atomic.Int32
	origin := s.countingStreams(&streams)
	var tabs []*tab
	var runs []string
	for i := range 8 { // a browser has six connections
		runs = append(runs, s.startWaiting(fmt.Sprint("Bill ", i)))
		tabs = append(tabs, s.openAt(origin, "runs/"+runs[i]))
	}
	harness.Await(t, "one stream is open", func() bool { return streams.Load() == 1 })

	for _, p := range tabs[:6] {
		p.press("Approve")
		p.see(".answer", "Paid")
	}
	tabs[0].visit("usage")

	// The last tab leads. Another takes over when it leaves.
	tabs[7].do(chromedp.Navigate("about:blank"))
	s.post("runs/"+runs[6]+"/approve", object{})
	tabs[6].see(".answer", "Paid")
	harness.Await(t, "one stream is open", func() bool { return streams.Load() == 1 })
}

func TestTwoTabsOnOneRunShowItsWordsOnce(t *testing.T) {
	t.Parallel()
	const words = "One two three four five six seven eight nine ten."
	models := startProvider(t, agxtest.SimulatorOptions{Answer: func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: words} }})
	models.Inject(stall)
	s := serve(t, models.url, writeFile(t, "pay.yaml", payingTeam))
	run := "runs/" + s.post("runs", object{"prompt": "Count"})
	first := s.open(run)
	first.see(".draft .prose", "One two")
	second := s.open(run)
	second.see(".draft .prose", "One two")
	for _, p := range []*tab{first, second} {
		p.await(script(`%s.startsWith(document.querySelector(".draft .prose").textContent.trim())`, words))
		p.expectCount(".turn.user", 1)
	}
}

func TestListsRefresh(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	runs := s.open("runs")
	conversations := s.open("conversations")
	run := s.startWaiting("Pay the rent")
	runs.see("tbody tr", "waiting")
	conversations.see("tbody tr", "Pay the rent")

	// Under the pointer a row says what has changed, and stays where it is.
	row := runs.boxOf("tbody tr", "Pay the rent")
	runs.pointAt(row)
	s.startWaiting("Pay the plumber")
	s.post("runs/"+run+"/approve", object{})
	runs.see("tbody tr", "completed")
	runs.see(".held", "has changed")
	check.Equal(t, "the row", runs.boxOf("tbody tr", "Pay the rent"), row)
	runs.pointAt(box{})
	runs.see("tbody tr:first-child", "Pay the plumber")
}

func TestALostServerIsSaidPlainly(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.openAt(s.throughRestarts(), "runs/"+s.startWaiting("Pay the rent"))
	p.expected = []string{"ERR_"}
	p.see("#waiting", "1")

	s.stop()
	p.see("#banner", "The connection to the server is lost")
	p.await(`getComputedStyle(document.querySelector(".heading .badge"), "::before").content === '"was "'`)
	// A clock that still ran would redraw the bar before this later timer fires, however slow the machine is.
	p.await(`new Promise((still) => { const bar = document.querySelector(".span.wait"); setTimeout(() => still(bar.isConnected), 700) })`)
	p.press("Approve")
	p.seeOnScreen(".decision [role=alert]", "The server did not answer")

	s.start()
	p.expectCount("#banner p", 0)
	p.press("Approve")
	p.see(".answer", "Paid")

	// A server that hangs closes no connection.
	check.NoError(t, s.Signal(syscall.SIGSTOP))
	p.see("#banner", "is lost")
	check.NoError(t, s.Signal(syscall.SIGCONT))
	p.expectCount("#banner p", 0)
}

func TestARevokedKeyIsSaidPlainly(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	var key struct{ ID, Secret string }
	check.NoError(t, json.Unmarshal([]byte(s.agx(nil, "keys", "create", "--json")), &key))
	p := s.signIn("playground", key.Secret)
	p.fill("#prompt", "Half a thought")

	s.agx(nil, "keys", "revoke", key.ID)
	p.seeOnScreen("[role=alert]", "Your key was revoked")
	p.keys(s.agx(nil, "keys", "create") + "\r")
	p.expectValue("#prompt", "Half a thought")
}

func TestAHiddenTabCatchesUp(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]string{"sharing": "", "with no Web Locks": "delete Navigator.prototype.locks"} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
			run := s.startWaiting("Pay the rent")
			front := s.open("runs/" + run)
			back := s.open("runs/" + run)
			for _, p := range []*tab{front, back} {
				_, err := chromedp.Call(p.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: before})
				check.NoError(t, err)
				p.reload()
			}
			back.setHidden(true)
			s.post("runs/"+run+"/approve", object{})
			front.see(".answer", "Paid")

			front.setHidden(true)
			back.setHidden(false)
			back.see(".receipt", "approved")
			back.see(".answer", "Paid")
		})
	}
}

func TestAnotherTabLeadsWhenTheLeaderStalls(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	run := s.startWaiting("Pay the rent")
	p := s.open("runs/" + run)
	p.see("#waiting", "1")
	// This stands for a tab that has the lock and is frozen.
	p.run(`navigator.locks.query().then(({held}) => { navigator.locks.request(held[0].name, {steal: true}, () => new Promise(() => {})).catch(() => {}) })`)
	s.post("runs/"+run+"/cancel", object{})
	p.see(".heading .badge", "cancelled")
}

func TestARefreshThatFailsIsSaid(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	var isFailing atomic.Bool
	p := s.openAt(s.failingWhile("GET /api/v1/runs", &isFailing), "runs")
	p.expected = []string{"status of 504"}
	isFailing.Store(true)
	s.startWaiting("Pay the rent")
	p.see("#banner", "could not be brought up to date")

	isFailing.Store(false)
	s.startWaiting("Pay the plumber")
	p.expectCount("tbody tr", 2)
	p.expectCount("#banner p", 0)
}

func TestAReplyStaysWhileItsConversationCannotBeRead(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	var isFailing atomic.Bool
	p := s.openAt(s.failingWhile("GET /viewer/conversations/{id}/mark", &isFailing), "playground")
	p.expected = []string{"status of 504"}
	p.ask("First")
	isFailing.Store(true)
	p.say("Second")
	p.see(".turn:not(.draft) .prose", "Second")
	isFailing.Store(false)
	p.expectCount(".call", 2)
	p.expectCount(".turn", 4)
}
