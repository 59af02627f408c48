package viewer

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

func TestSearchAndPaging(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(numbered(60)...)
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

	p.fill("[type=search]", "volume4*")
	p.keys("\r")
	p.expectCount("tbody tr", 11)
	p.keys(" nowhere\r") // the field has kept the focus
	p.see(".empty", "Nothing matches")
	p.await(`document.activeElement.value === "volume4* nowhere"`)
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

	p.run("window.confirm = () => true")
	p.press("Delete")
	p.see(".empty", "No conversations yet")
	p.expected = []string{"status of 404"}
	p.visit("conversations/showcase")
	p.see("[role=alert]", "not found")
}

func TestLongConversationIsDrawnInPieces(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.store(longConversation(160))
	p := s.open("conversations/long")
	p.expectCount(".turn", 100)
	p.see(".turn", "Answer 159")
	p.press("Show earlier messages (60)")
	p.expectCount(".turn", 160)
	p.see(".turn:first-child", "Question 0?")
}

func TestUsageAddsUpThePeriod(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	recent := time.Now().AddDate(0, 0, -1)
	old := time.Now().AddDate(0, 0, -20)
	s.store(
		exchange("recent", "A", "B", recent, call(recent, "gpt-6-luna", 1, 100)),
		exchange("old", "C", "D", old, call(old, "claude-haiku-5-5", 1, 500)),
	)
	p := s.open("usage")
	p.see(".stats", "$1.20")
	p.see(".stats", "720,000")
	p.see(".stats", "60%")
	p.see("tbody tr:first-child", "claude-haiku-5-5")
	p.expectCount(".stack > div", 4)

	// The period above the default is the last seven days.
	p.run(`document.querySelector("select").focus()`)
	p.keys(kb.ArrowUp)
	p.see(".stats", "$0.20")
	p.expectCount("tbody tr", 1)
	p.await(`document.activeElement.value === "7"`)
}
