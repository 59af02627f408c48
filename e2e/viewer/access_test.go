package viewer

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agx-framework/agx/internal/check"
)

func TestSignIn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	s.agx(nil, "keys", "create")
	p := s.open("conversations/showcase")
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	advised := strings.Fields(p.text(".signin pre"))
	key := s.agx(nil, advised[1:]...)
	p.keys("wrong\r")
	p.see("[role=alert]", "unknown or revoked")
	p.keys(key + "\r")
	p.seeImage()
	p.reload()
	p.see("h1", "Is this lunch")

	p.see("#caller", "YOU · admin")

	p.visit("playground")
	p.fill("#prompt", "A private draft")
	command := p.copyAs("curl")
	check.Contains(t, command, "Bearer $AGX_KEY")
	shownOrKept := evaluate[string](p, "document.body.innerText + location.href + document.cookie + JSON.stringify(localStorage)")
	check.Lacks(t, command+shownOrKept, key)

	other := s.open("conversations")
	other.expected = p.expected
	other.see("tbody", "Is this lunch")
	p.press("Sign out")
	other.see("h1", "Sign in")
	p.see("h1", "Sign in")
	check.Lacks(t, evaluate[string](p, "JSON.stringify(sessionStorage)"), key, "A private draft")
}

// signIn opens a tab with a key.
func (s *site) signIn(route, key string) *tab {
	s.t.Helper()
	p := s.open(route)
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	p.keys(key + "\r")
	p.see("#signout", "")
	p.await(drawn)
	return p
}

func TestAKeyIsToldWhatItCannotSeeOrDo(t *testing.T) {
	t.Parallel()
	team := strings.Replace(payingTeam, "approval: true", "approval: false", 1) + "limits: {steps: 1}"
	s := serve(t, "", writeFile(t, "short.yaml", team), writeFile(t, "pay.yaml", payingTeam))
	s.store(showcase(t))
	p := s.signIn("conversations", s.agx(nil, "keys", "create", "--owner", "shop", "--name", "till"))
	p.see("#caller", "till · owner shop")
	p.see(".empty", `only what belongs to the owner "shop"`)

	for team, words := range map[string]string{"pay": "needs the scope approve", "short": "takes a key with the scope admin"} {
		p.visit("runs")
		p.choose(".composer select", team)
		p.fill("#prompt", "Pay the rent")
		p.press("Start the run")
		p.see(".decision, .standstill", words)
	}
}

// tabTo presses Tab until a control that begins with some text has the focus, and shows it with an outline.
func (p *tab) tabTo(text string) {
	p.t.Helper()
	reached := script(`document.activeElement.matches("a, button, summary") && document.activeElement.innerText.startsWith(%s)`, text)
	for range 60 {
		p.keys("\t")
		if evaluate[bool](p, reached) {
			p.await(`getComputedStyle(document.activeElement).outlineStyle === "solid"`)
			return
		}
	}
	p.t.Fatalf("Tab never reaches %q", text)
}

func TestKeyboardAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	p := s.open("conversations")
	p.tabTo("Is this lunch")
	p.keys("\r")
	p.see("h1", "Is this lunch")
	p.tabTo("Reasoning")
	p.keys(" ")
	p.see(".reasoning .prose", "depends on the kind")
	p.tabTo("Dark theme")
	p.keys("\r")
	p.reload()
	p.await(`getComputedStyle(document.body).backgroundColor === "rgb(14, 16, 22)"`)
}

func TestAChatAndADecisionByTabAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, "", writeFile(t, "pay.yaml", payingTeam))
	p := s.open("runs")
	p.do(chromedp.EmulateViewport(phoneWidth, windowHeight))
	p.tabTo("Playground")
	p.keys("\r")
	p.await(`document.activeElement.id === "prompt"`)
	p.tabTo("Settings")
	p.keys("\r\t" + kb.ArrowDown)
	p.expectValue("#team", "pay")
	p.tabTo("Attach")
	p.keys("\t", chromedp.KeyModifiers(chromedp.ModifierShift))
	p.keys("Pay the rent\r")
	p.see(".decision.open", "")
	p.tabTo("Approve")
	p.seeOnScreen("button:focus", "Approve")
	p.keys("\r\r")
	p.see(".receipt:focus", "approved")
	p.see(".answer", "")
	s.expectLedger(`{"usd":42.5}`)
}
