package viewer

import (
	"strings"
	"testing"
)

func TestSignIn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	key := s.agx(nil, "keys", "create", "--scope", "admin")
	p := s.open("conversations/showcase")
	p.expected = []string{"status of 401"}
	p.see("h1", "Sign in")
	p.keys("wrong\r")
	p.see("[role=alert]", "unknown or revoked")
	p.keys(key + "\r")
	p.seeImage()
	p.reload()
	p.see("h1", "Is this lunch")

	p.visit("playground")
	p.press("Copy as curl")
	p.see("pre", "Bearer $AGX_KEY")
	if strings.Contains(evaluate[string](p, "document.body.innerText + location.href + document.cookie + JSON.stringify(localStorage)"), key) {
		t.Error("the key is shown, or kept beyond the tab")
	}
	p.press("Sign out")
	p.see("h1", "Sign in")
}

func (p *tab) tabTo(text string) {
	p.t.Helper()
	for range 30 {
		p.keys("\t")
		if evaluate[bool](p, script(`document.activeElement.matches("a, button, summary") && document.activeElement.innerText.startsWith(%s)`, text)) {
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
