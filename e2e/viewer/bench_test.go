package viewer

import (
	"fmt"
	"testing"
)

// BenchmarkOpen times each page from a reload until it is painted, on a large store.
func BenchmarkOpen(b *testing.B) {
	s := serve(b, "")
	s.store(append(numbered(100_000), longConversation(2000))...)
	for _, page := range []struct{ name, route, shows string }{
		{"list", "conversations", "Question 20?"},
		{"rare word", "conversations?q=volume77777", "Question 77777?"},
		{"common word", "conversations?q=answer", "Question 20?"},
		{"rare status", "conversations?status=failed", "Nothing matches"},
		{"2000 messages", "conversations/long", "Answer 99"},
		{"a hit among 2000", "conversations/long?q=question+1500", "Question 1500?"},
		{"a chat of 2000", "playground?conversation=long", "Answer 1999"},
		{"usage", "usage", "101,000"},
	} {
		b.Run(page.name, func(b *testing.B) {
			sameServer := &site{Process: s.Process, t: b, dir: s.dir}
			p := sameServer.open(page.route)
			shown := element("main", page.shows)
			for b.Loop() {
				p.reload()
				p.run(fmt.Sprintf(`new Promise((painted, missing) => %s ? requestAnimationFrame(() => setTimeout(painted)) : missing())`, shown))
			}
		})
	}
}
