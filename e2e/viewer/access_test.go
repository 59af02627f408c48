package viewer

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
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
	shownOrKept := evaluate[string](p, "document.body.innerText + location.href + document.cookie + JSON.stringify(localStorage)")
	check.Lacks(t, shownOrKept, key)

	p.press("Sign out")
	p.see("h1", "Sign in")
}

// tabTo presses Tab until a control that begins with some text has the focus, and shows it with an outline.
func (p *tab) tabTo(text string) {
	p.t.Helper()
	reached := script(`document.activeElement.matches("a, button, summary") && document.activeElement.innerText.startsWith(%s)`, text)
	for range 30 {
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
