package viewer

import (
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/agx-framework/agx/internal/check"
)

// A browser changes the address at once, and tells the page in a later task. These tests have an answer from the server
// arrive between the two, as it now and then does on a busy machine.

// gap is a tab in which one route's answers, and the news of a changed address, can be held back.
type gap struct {
	*tab
	answers *gate
}

func (s *site) openGap(pattern, route string) gap {
	s.t.Helper()
	answers := s.behindGate(pattern)
	g := gap{s.openAt(answers.origin, route), answers}

	// Only a listener that was added before the viewer's own can keep an event from it.
	_, err := chromedp.Call(g.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `addEventListener("hashchange", (event) => window.holdBack?.(event))`,
	})
	check.NoError(s.t, err)
	g.reload()
	return g
}

// leaveAsTheAnswerComes goes to a route once the server has been asked. The page hears of it after the answer.
func (g gap) leaveAsTheAnswerComes(route string) {
	g.t.Helper()
	g.answers.awaitRequest()
	g.run(script(`new Promise((resolve) => {
		window.holdBack = (event) => resolve(event.stopImmediatePropagation())
		location.hash = %s })`, "#/"+route))
	g.run(`performance.clearResourceTimings()`)
	g.answers.open()
	g.await(`performance.getEntriesByType("resource").some(({name}) => name.includes("/conversations"))`)
	g.settle()
	g.run(`window.holdBack = undefined; void dispatchEvent(new Event("hashchange"))`)
}

func TestAPageThatLoadsAsItIsLeftDoesNotPassForTheNext(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	g := s.openGap("GET /api/v1/conversations", "usage")
	g.press("Conversations")
	g.leaveAsTheAnswerComes("conversations/showcase?q=lunch")
	g.see(".hit:focus", "lunch")
}

func TestAChatThatBeginsAsItIsLeftKeepsTheNewAddress(t *testing.T) {
	t.Parallel()
	g := serve(t, "").openGap("POST /viewer/conversations", "playground")
	g.say("Hello")
	g.leaveAsTheAnswerComes("usage")
	g.see("h1", "Usage")
}
