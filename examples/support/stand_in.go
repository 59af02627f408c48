package main

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx/agxtest"
)

var sum = regexp.MustCompile(`\$(\d+(?:\.\d+)?)`)

// standIn plays both models by a few rules, so that the example runs with no key.
func standIn() *agxtest.Simulator {
	return agxtest.NewSimulator(agxtest.SimulatorOptions{Delay: 20 * time.Millisecond, Answer: answer})
}

func answer(p agxtest.Prompt) *agxtest.Answer {
	if slices.Contains(p.Tools, "refund") {
		return asBilling(p)
	}
	if strings.Contains(strings.ToLower(p.Text), "refund") || sum.MatchString(p.Text) {
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: "transfer_to_billing", Arguments: "{}"}}}
	}
	return &agxtest.Answer{Text: "Hello! Ask me for a refund of $20, or of $250."}
}

func asBilling(p agxtest.Prompt) *agxtest.Answer {
	_, lateResult, isLate := strings.Cut(p.Text, ".]\n")
	asked := sum.FindStringSubmatch(p.Text)
	switch {
	case len(p.Results) > 0:
		return &agxtest.Answer{Text: "Here is the outcome of your refund. " + p.Results[0].Output}
	case isLate:
		return &agxtest.Answer{Text: "The manager has decided. " + lateResult}
	case asked != nil:
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: "refund", Arguments: `{"usd":` + asked[1] + `}`}}}
	}
	return &agxtest.Answer{Text: "This is billing. Name a sum to be refunded. Any of $100 or more waits for a manager."}
}
