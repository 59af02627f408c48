package viewer

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

func TestUsageAddsUpThePeriod(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	recent := time.Now().AddDate(0, 0, -1)
	old := time.Now().AddDate(0, 0, -20)
	s.store(
		exchange("recent", "A", "B", recent, call(recent, "gpt-6-luna", 1, 100), failedCall(recent, "gpt-6-luna", 1, "Slow down.")),
		exchange("old", "C", "D", old, call(old, "claude-haiku-5-5", 1, 400), call(old, "gpt-6-luna", 1, 100)),
	)
	p := s.open("usage")
	p.see(".stats", "$1.20")
	p.see(".stats", "Failed calls1")
	p.see(".stats", "720,000")
	p.see(".stats", "60%")
	p.see(`[aria-label="Usage by model"] tbody tr:first-child`, "claude-haiku-5-5")
	p.expectCount(".stack > div", 6)

	const days = `[aria-label="Usage by day"] tbody tr`
	p.see(days+":last-child", old.UTC().Format("Jan 2, 2006"))
	p.see(days+":last-child", "$1.00")

	// The period above the default is the last seven days.
	p.run(`document.querySelector("select").focus()`)
	p.keys(kb.ArrowUp)
	p.see(".stats", "$0.20")
	p.expectCount(days, 1)
	p.await(`document.activeElement.value === "7"`)

	p.visit("usage?days=14")
	p.await(`document.querySelector("#filter-days").selectedOptions[0].text === "Last 14 days"`)
}

func TestUsageByOwnerKeyAndTeam(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	now := time.Now()
	teams := call(now, "gpt-6-luna", 1, 100)
	teams["team"] = "support"
	teams["key"] = "key-1"
	owned := exchange("owned", "A", "B", now, teams)
	owned["owner"] = "shop"
	s.store(owned, exchange("other", "C", "D", now, call(now, "gpt-6-luna", 1, 50)))

	p := s.open("usage")
	for by, name := range map[string]string{"owner": "shop", "key": "key-1", "team": "support"} {
		p.choose("#filter-by", by)
		rows := `[aria-label="Usage by ` + by + `"] tbody tr`
		p.see(rows+":first-child", name)
		p.see(rows+":first-child", "$0.20")
		p.see(rows+":last-child", "No "+by)
	}
}

func TestARealCallWithNoPriceMakesTheCostUnknown(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	now := time.Now()
	simulated := call(now, "gpt-6-luna", 1, 1)
	simulated["simulated"] = true
	unpriced := call(now, "local", 1, 1)
	delete(unpriced, "cost")
	unpriced["response"] = object{"messages": []object{}}
	s.store(exchange("mixed", "A", "B", now, simulated, unpriced))

	p := s.open("usage")
	p.see(".stats", "Spendunknown")
	p.visit("conversations/mixed")
	p.see(".stats", "Costunknown")
}
