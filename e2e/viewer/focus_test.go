package viewer

import (
	"fmt"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/internal/check"
)

// These act as a person with only a keyboard does, and check at each step that the focus can be seen.

// focusIsShown holds if what has the focus is outlined, and its middle or its top is on the screen and not covered.
// The page itself has the focus when it is new, and needs no outline.
const focusIsShown = `((e) => {
	if (e.matches("main")) return true
	const r = e.getClientRects()[0]
	const isSeen = [r.y + r.height / 2, r.y + 4].some((y) => e.contains(document.elementFromPoint(r.x + r.width / 2, y)))
	return isSeen && getComputedStyle(e).outlineStyle === "solid"
})(document.activeElement)`

// mostTabs is more than any job should take.
const mostTabs = 60

// openNarrow is open at the width of a phone.
func (s *site) openNarrow(route string) *tab {
	s.t.Helper()
	return s.openAtWidth(s.URL, route, phoneWidth)
}

// control is an expression for the first control whose name begins with some text, in the dialog if one is open.
func control(name string) string {
	return script(`[...(document.querySelector("dialog") ?? document).querySelectorAll("a, button, summary, input, select, textarea")]
		.filter((e) => e.checkVisibility({visibilityProperty: true}) && !e.ariaDisabled)
		.find((e) => (e.ariaLabel ?? (e.labels?.[0] ?? e).innerText).startsWith(%s))`, name)
}

// tabTo presses Tab or Shift+Tab until a control has the focus.
func (p *tab) tabTo(name string) {
	p.t.Helper()
	way := fmt.Sprintf(`((goal, here) => {
		if (!goal || !%s) return ""
		if (goal === here) return "here"
		return goal.compareDocumentPosition(here) & Node.DOCUMENT_POSITION_FOLLOWING ? "back" : "on"
	})(%s, document.activeElement)`, focusIsShown, control(name))
	for range mostTabs {
		switch awaitValue[string](p, way) {
		case "here":
			return
		case "back":
			p.keys("\t", chromedp.KeyModifiers(chromedp.ModifierShift))
		default:
			p.keys("\t")
		}
	}
	p.t.Fatalf("Tab never reaches %q", name)
}

// use goes to a control, and presses Enter.
func (p *tab) use(name string) {
	p.t.Helper()
	p.tabTo(name)
	p.enter()
}

// typeIn goes to a field, and types over what it holds.
func (p *tab) typeIn(name, keys string) {
	p.t.Helper()
	p.tabTo(name)
	p.keys("a", chromedp.KeyModifiers(chromedp.ModifierCtrl))
	p.keys(keys)
}

// expectFocus waits until a match of a selector that has some text shows the focus.
func (p *tab) expectFocus(selector, text string) {
	p.t.Helper()
	p.see(selector+":focus", text)
	p.await(focusIsShown)
}

// pickFiles presses Attach, and stands in for the system's window in which files are picked.
func (p *tab) pickFiles(paths ...string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	check.NoError(p.t, err)
	p.run(`window.isPicking = false; document.querySelector("[type=file]").onclick = () => { isPicking = true }; undefined`)
	p.use("Attach")
	p.await("isPicking")
	p.attach(paths...)
}
