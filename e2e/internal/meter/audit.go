package meter

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// Audit is the ledger set beside what the provider served.
type Audit struct {
	// Totals is what agx usage reports.
	Totals store.Totals
	// Priced holds the calls that have a reply's id and tokens, and a cost.
	Priced []store.Call
	// Unpriced holds the calls that the ledger says were cut.
	Unpriced []store.Call
	// Cut holds the requests that were served, and for which no priced call stands.
	Cut []Request
}

// Audit reads a store that nothing is writing to. It fails the test if the ledger has a reply twice, with other
// tokens than the provider's, or that was never served. Whether anything may have been cut is for the caller to say.
func (p *Provider) Audit(t testing.TB, opts harness.Options) Audit {
	t.Helper()
	return p.AuditWithAbandoned(t, opts, 0)
}

// AuditWithAbandoned is Audit after a server was killed in some requests, which are in the ledger and in no export.
func (p *Provider) AuditWithAbandoned(t testing.TB, opts harness.Options, abandoned int) Audit {
	t.Helper()
	served := p.Served()
	unmatched := map[Bill]int{}
	for _, request := range served {
		unmatched[request.Bill]++
	}

	audit := Audit{Totals: store.Totals{Calls: abandoned, Failed: abandoned, Unpriced: abandoned}}
	for _, call := range Calls(t, opts) {
		totals := call.Totals()
		audit.Totals = audit.Totals.Add(totals)
		switch {
		case totals.Unpriced > 0:
			audit.Unpriced = append(audit.Unpriced, call)
		case call.Error != nil:
			check.Equal(t, "the totals of a call that was refused", totals, store.Totals{Calls: 1, Failed: 1})
		case unmatched[billOf(call)] == 0:
			t.Errorf("the ledger has %+v more often than it was served", billOf(call))
		default:
			unmatched[billOf(call)]--
			audit.Priced = append(audit.Priced, call)
		}
	}
	for _, request := range served {
		if unmatched[request.Bill] > 0 {
			unmatched[request.Bill]--
			audit.Cut = append(audit.Cut, request)
		}
	}
	check.Equal(t, "the usage, beside the sum of the exported calls", Usage(t, opts), audit.Totals)
	return audit
}

func billOf(call store.Call) Bill {
	return Bill{
		ID:           call.Response.Object.ID,
		PromptTokens: call.Usage.PromptTokens(),
		OutputTokens: call.Usage.OutputTokens,
	}
}

// Usage returns the total of agx usage.
func Usage(t testing.TB, opts harness.Options) store.Totals {
	t.Helper()
	return harness.JSON[store.UsageReport](t, opts, "usage").Total
}

// Calls returns every call in agx export.
func Calls(t testing.TB, opts harness.Options) []store.Call {
	t.Helper()
	var calls []store.Call
	for line := range bytes.Lines(harness.Output(t, opts, "export")) {
		var conversation struct{ Calls []store.Call }
		check.NoError(t, json.Unmarshal(line, &conversation))
		calls = append(calls, conversation.Calls...)
	}
	return calls
}
