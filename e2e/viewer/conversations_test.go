package viewer

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestSearchAndPaging(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	stored := numbered(60)
	s.store(stored...)
	p := s.open("conversations")
	p.expectCount("tbody tr", 25)
	p.press("Older")
	p.see("tbody tr:first-child", "Question 25?")
	p.press("Older")
	p.expectCount("tbody tr", 10)
	p.reload()
	p.see("tbody tr:first-child", "Question 50?")
	p.run("history.back()")
	p.see("tbody tr:first-child", "Question 25?")
	p.run("history.forward()")
	p.see(".pager", "Page 3")
	p.press("Newer")
	p.see("tbody tr:first-child", "Question 25?")
	p.see("tbody tr:first-child", stored[25]["updated_at"].(time.Time).Local().Format("2006"))

	p.fill("[type=search]", "volume4*")
	p.keys("\r")
	p.expectCount("tbody tr", 11)
	p.keys(" nowhere\r") // the field has kept the focus
	p.see(".empty", "Nothing matches")
	p.await(`document.activeElement.value === "volume4* nowhere"`)

	p.expected = []string{"status of 400"}
	p.fill("[type=search]", "?")
	p.keys("\r")
	p.see("[role=alert]", "words of letters or digits")
	p.expectValue("[type=search]", "?")
}

func TestBackKeepsThePlace(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(append(numbered(60), longConversation(400))...)
	p := s.open("conversations?q=answer")
	p.run(`document.querySelector("tbody tr:nth-child(23)").scrollIntoView({block: "center"})`)
	row := p.boxOf("tbody tr:nth-child(23) a", "")
	p.click(row, 1)
	p.see("h1", "Question")
	p.run("history.back()")
	p.see("h1", "Conversations")
	check.Equal(t, "the place of row 23", p.boxOf("tbody tr:nth-child(23) a", ""), row)
	p.await(`scrollY > 0 && document.activeElement.closest("tr")?.sectionRowIndex === 22`)

	p.visit("conversations/long")
	p.press("Go to the end")
	p.seeOnScreen("h2", "Answer 399")
	p.visit("usage")
	p.run("history.back()")
	p.seeOnScreen("h2", "Answer 399")
}

func TestSearchGoesToTheHit(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(longConversation(600), showcase(t))
	p := s.open("conversations?q=question+300")
	p.press("A long one")
	p.seeOnScreen(".hit mark", "300")
	p.visit("conversations/long?q=QUESTION+5*")
	p.seeOnScreen(".hit mark", "50")
	p.press("Previous")
	p.seeOnScreen(".hit mark", "598")
	p.visit("conversations/showcase?q=kind")
	p.seeOnScreen(".reasoning mark", "kind")
}

func TestFailuresCanBeFound(t *testing.T) {
	t.Parallel()
	models := startProvider(t, agxtest.SimulatorOptions{})
	s := serve(t, models.url)
	s.store(numbered(3)...)
	p := s.open("playground")
	p.expected = []string{"status of 400"}
	p.ask("First this")
	models.Inject(agxtest.Fault{Status: http.StatusBadRequest})
	p.ask("What is a quokka?")
	p.ask("Never mind")

	p.visit("conversations?q=quokka")
	p.expectCount("tbody tr", 1)
	p.press("First this")
	p.seeOnScreen(".apart mark", "quokka")

	p.visit("usage")
	p.pressIn(".stats", "1")
	p.expectCount("tbody tr", 1)
	p.see("tbody tr", "1 failed call")
	p.press("First this")
	p.seeOnScreen(".hit .notice", "refused the request")
}

func TestAScanCanBeEnlargedAndSaved(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	p := s.open("conversations/showcase")
	p.seeImage()
	small := p.boxOf(".picture img", "")
	p.click(small, 1)
	p.await(script(`document.querySelector("dialog img")?.height > %v`, small.Height))
	receipt, err := os.ReadFile(example("receipt.png"))
	check.NoError(t, err)
	p.expectDownload("Save", "image.png", string(receipt))
}

func TestCitationsAndWhyAReplyEnded(t *testing.T) {
	t.Parallel()
	cited := func(words string, citation any) object {
		return object{"type": "text", "text": words, "citations": []any{citation}}
	}
	now := time.Now()
	filtered := call(now, "gpt-6-luna", 3, 1)
	filtered["status"] = "incomplete"
	filtered["response"] = object{"messages": []object{}, "response_object": object{"stop_reason": "content_filter"}}
	broken := failedCall(now, "gpt-6-luna", 4, "Slow down.")
	broken["response"] = object{"messages": []object{message("assistant", text("The first half of"))}}
	messages := []object{
		message("user", text("Is it so?")),
		message("assistant",
			text("Yes: **the "),
			cited("grass is green", object{"type": "page_location", "document_title": "Lawns", "start_page_number": 4, "cited_text": "It is green."}),
			text("**, and "),
			cited("the sky is blue", object{"type": "url_citation", "url_citation": object{"url": "https://example.com/sky", "title": "Skies"}}),
			cited(".", "https://example.com/more"),
		),
		message("user", text("Go on")),
		message("assistant", text("")),
	}
	s := serve(t, "")
	s.store(conversation("cited", "Is it so?", now, messages, filtered, broken))

	p := s.open("conversations/cited")
	p.see(".prose p", "grass is green [1]")
	p.see(".prose p", ", and the sky is blue [2]. [3]")
	p.see(".sources li", "Lawns, page 4It is green.")
	p.see(`.sources a[href="https://example.com/sky"]`, "Skies")
	p.expectCount(".sources li", 3)
	p.see(".call .notice", "content filter")
	p.see(".apart", "The first half of")
}

func TestConversationShowsEveryKindOfPart(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(showcase(t))
	p := s.open("conversations/showcase")
	p.seeImage()
	p.see(".prose table", "Fish soup")
	p.see(".prose li strong", "Within policy")
	p.see(".tool:has(.result) .key", "limit_usd")
	p.see(".notice.failed", "rate limit")
	p.see(".notice.waiting", "setting_dropped")
	p.see(".call summary", "3,000 in (1,800 cached) · 600 out · $0.006 · 1.1 s")
	p.expectCount(".reasoning .prose", 0)
	p.unfold()
	p.see(".reasoning .prose", "depends on the kind")
	p.see(".call pre", `"latency_ms": 1090`)

	p.press("Delete")
	p.press("Go back")
	check.Equal(t, "conversations after going back", s.count("conversations"), 1)
	p.press("Delete")
	p.press("Delete it")
	p.see(".empty", "No conversations yet")
	p.expected = []string{"status of 404"}
	p.visit("conversations/showcase")
	p.see("[role=alert]", "not found")
}

func TestALongConversationOpensAtItsStart(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(longConversation(160))
	p := s.open("conversations/long")
	p.seeOnScreen(".turn", "Question 0?")
	p.expectCount(".turn", 100)
	p.press("Show later")
	p.expectCount(".turn", 160)

	p.press("Continue")
	p.seeOnScreen("h2", "Answer 159")
	p.press("Show earlier")
	p.expectCount(".turn", 160)
}
