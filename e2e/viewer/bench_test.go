package viewer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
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
			timeReloads(b, sameServer.open(page.route), page.shows)
		})
	}
}

// BenchmarkOpenEvaluation is BenchmarkOpen for an evaluation of 10,000 cases on two models.
func BenchmarkOpenEvaluation(b *testing.B) {
	suite := &eval.Suite{Candidates: []eval.Candidate{{Model: "gpt-6-luna"}, {Model: "claude-sonnet-5-5"}}}
	suite.Expect.Contains = []string{"total"}
	for i := range 10_000 {
		suite.Cases = append(suite.Cases, eval.Case{Prompt: fmt.Sprintf("Question %d?", i)})
	}
	s := serve(b, "")
	id := s.evaluate(suite, eval.RunOptions{Concurrency: 32}, func(agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Text: strings.Repeat("The total is 12. ", 20)}
	})
	timeReloads(b, s.open("evaluations/"+id), "Page 1 of 400")
}

func timeReloads(b *testing.B, p *tab, shows string) {
	shown := element("main", shows)
	for b.Loop() {
		p.reload()
		p.run(fmt.Sprintf(`new Promise((painted, missing) => %s ? requestAnimationFrame(() => setTimeout(painted)) : missing())`, shown))
	}
}
