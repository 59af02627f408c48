//go:build unix

package chaos

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/meter"
	"github.com/agx-framework/agx/e2e/internal/payments"
	"github.com/agx-framework/agx/internal/check"
)

// checkNothingInDoubt fails unless the ledger has exactly what was served, and the key has spent exactly that.
func (c *trial) checkNothingInDoubt() {
	audit := c.provider.Audit(c.t, c.options)
	check.Equal(c.t, "replies that the ledger lacks", len(audit.Cut), 0)
	check.Equal(c.t, "unpriced calls", len(audit.Unpriced), 0)
	check.Equal(c.t, "what the key has spent", c.keySpend(), audit.Totals.USD)
}

func (c *trial) keySpend() agx.USD { return harness.Keys(c.t, c.options)[c.key.ID].SpentUSD }

// checkJournals also fails if a run ever failed, or had an unknown outcome other than in a payment that a fault struck.
func (c *trial) checkJournals() {
	var unknown, delays int
	for _, id := range c.runs {
		events, err := c.anyServer().Events(c.t.Context(), id)
		check.NoError(c.t, err)
		c.team.CheckJournal(id, events)
		for _, event := range events {
			switch {
			case event.Name == agent.RunDelayed:
				delays++
			case event.WaitsFor == agent.WaitOutcome:
				unknown++
				if event.Tool != payments.Pay || !c.struck[id] {
					c.t.Errorf("run %s waited for a person inside %q; held at a fault: %t", id, event.Tool, c.struck[id])
				}
			}
		}
	}
	if unknown == 0 {
		c.t.Error("no fault caught a run inside a payment")
	}
	c.t.Logf("%d runs made %d payments, for which %d approvals were sent; they were delayed %d times",
		len(c.runs), len(c.runs)*payments.PerRun, c.approver.sent.Load(), delays)
	c.t.Logf("%d runs were held at a fault; %d payments had an unknown outcome, and %d of those needed a person",
		len(c.struck), unknown, c.settled)
}

// checkLedger fails unless each reply is in the ledger once, or else was cut by a fault and has an unpriced call there.
func (c *trial) checkLedger() {
	audit := c.provider.Audit(c.t, c.options)
	unpriced := map[string]int{}
	for _, call := range audit.Unpriced {
		unpriced[call.Run]++
	}
	for _, request := range audit.Cut {
		run := c.runOf(request.Body)
		if !c.struck[run] && !c.everyWorker[request.Key].drained {
			c.t.Errorf("run %s: the ledger lacks %+v, which no fault cut", run, request.Bill)
		}
		if unpriced[run] == 0 {
			c.t.Errorf("run %s: the ledger has no unpriced call for %+v", run, request.Bill)
		}
		unpriced[run]--
	}
	if len(audit.Cut) == 0 {
		c.t.Error("no fault cut a reply")
	}
	for _, call := range audit.Priced {
		check.Equal(c.t, "the key of a call of run "+call.Run, call.Key, c.key.ID)
	}

	served := c.provider.Served()
	c.t.Logf("the provider refused %d requests, and served %d with %d tokens",
		len(c.provider.Requests())-len(served), len(served), tokensOf(served))
	c.t.Logf("the ledger has %d of those, with %d tokens, and %d unpriced calls for the %d that were cut, with %d tokens",
		len(audit.Priced), tokensOf(served)-tokensOf(audit.Cut), len(audit.Unpriced), len(audit.Cut), tokensOf(audit.Cut))
	c.checkKeySpend(audit)
}

func tokensOf(requests []meter.Request) int {
	sum := 0
	for _, request := range requests {
		sum += request.Bill.PromptTokens + request.Bill.OutputTokens
	}
	return sum
}

// dearestCall is more than one of the team's calls costs, if its reply takes all the tokens that it may.
var dearestCall = agx.Dollars(0.0001)

// checkKeySpend fails unless the key was charged what the ledger has, and an estimate for the calls that were cut.
func (c *trial) checkKeySpend(audit meter.Audit) {
	spent := c.keySpend()
	most := audit.Totals.USD
	for range audit.Unpriced {
		most = most.Add(dearestCall)
	}
	if spent.Compare(audit.Totals.USD) <= 0 || spent.Compare(most) > 0 {
		c.t.Errorf("the key has spent $%s; want more than $%s, and $%s at most", spent, audit.Totals.USD, most)
	}
	c.t.Logf("the ledger has $%s, and the key has spent $%s", audit.Totals.USD, spent)
}

// checkRequests fails if a run asked again sooner than it was told to, or went back to the old instructions.
func (c *trial) checkRequests() {
	previous := map[string]meter.Request{}
	for _, request := range c.provider.Requests() {
		run := c.runOf(request.Body)
		before := previous[run]
		if waited := request.At.Sub(before.At); waited < before.Refusal.RetryAfter {
			c.t.Errorf("run %s was told to wait %s, and asked again after %s", run, before.Refusal.RetryAfter, waited)
		}
		if payments.IsChanged(before.Body) && !payments.IsChanged(request.Body) {
			c.t.Errorf("run %s went back to the old instructions", run)
		}
		previous[run] = request
	}
}
