package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func usage(t *testing.T, st *store.Store, q store.UsageQuery) *store.UsageReport {
	t.Helper()
	report, err := st.Usage(t.Context(), q)
	check.NoError(t, err)
	return report
}

func TestUsageAddsUpExactly(t *testing.T) {
	call := func(started, model, rest string) string {
		return fmt.Sprintf(`{"started_at":%q,"model":%q,%s}`, started, model, rest)
	}
	const answered = `"status":"completed","response":{"messages":[]},"usage":{"input_tokens":1,"cache_creation_input_tokens":2,` +
		`"cache_read_input_tokens":3,"output_tokens":5,"reasoning_output_tokens":4}`
	lines := exportLine("a", march(2), slices.Repeat([]string{call("2026-03-01T23:59:59Z", "m", answered+`,"cost":{"usd":0.100000999999}`)}, 10)...) +
		exportLine("b", march(2),
			call("2026-03-01T23:30:00-01:00", "m", answered+`,"cost":{"usd":1000000.000000000001}`),
			call("2026-03-02T00:00:00Z", "n", answered),
			call("2026-03-02T00:00:00Z", "n", answered+`,"simulated":true`),
			call("2026-03-02T00:00:00Z", "m", answered+`,"simulated":true,"cost":{"usd":0.25}`),
			call("2026-03-02T00:00:00Z", "m", `"status":"failed"`))
	stores.Each(t, func(t *testing.T, st *store.Store) {
		check.Equal(t, "an empty report", asJSON(t, usage(t, st, store.UsageQuery{}).Rows), "[]")
		importAll(t, st, lines)
		spent, err := agx.ParseUSD("1000001.000009999991")
		check.NoError(t, err)
		want := store.Totals{
			Calls: 15, Failed: 1, Unpriced: 1, Simulated: 2, InputTokens: 14, CacheCreationInputTokens: 28, CacheReadInputTokens: 42,
			OutputTokens: 70, ReasoningOutputTokens: 56, USD: spent, SimulatedUSD: agx.Dollars(0.25),
		}
		var added store.Totals
		for _, call := range slices.Concat(load(t, st, "a").Calls, load(t, st, "b").Calls) {
			added = added.Add(call.Totals())
		}
		check.Equal(t, "the calls added up", added, want)
		check.Equal(t, "tokens", want.Tokens(), 154)
		for rows, by := range map[string][]store.Grouping{
			"2026-03-01:10 2026-03-02:5": nil,
			"m:13 n:2":                   {store.ByModel},
			"a:10 b:5":                   {store.ByConversation},
			"2026-03-01ma:10 2026-03-02mb:3 2026-03-02nb:2": {store.ByConversation, store.ByModel, store.ByDay},
		} {
			report := usage(t, st, store.UsageQuery{By: by})
			var got []string
			for _, row := range report.Rows {
				got = append(got, fmt.Sprint(row.Day, row.Model, row.Conversation, ":", row.Calls))
			}
			check.Equal(t, "rows", strings.Join(got, " "), rows)
			check.Equal(t, "total", report.Total, want)
		}
		check.Equal(t, "until", usage(t, st, store.UsageQuery{Until: march(2)}).Total, load(t, st, "a").Totals)
		check.Equal(t, "since", usage(t, st, store.UsageQuery{Since: march(2)}).Total, load(t, st, "b").Totals)
		_, err = st.Usage(t.Context(), store.UsageQuery{By: []store.Grouping{"week"}})
		wantError(t, "an unknown grouping", err, agx.KindInvalidInput)
	})
}

func TestCostIsFixedWhenTheCallIsMade(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for _, rate := range []*agx.USD{new(agx.Dollars(0.1)), new(agx.Dollars(0.2)), nil} {
			provider := agxtest.Script(agxtest.Reply{Text: "Fifteen tokens"})
			provider.Info.Price = &agx.Price{Rates: agx.Rates{Input: rate, Output: rate}}
			answer(t, provider.Client().With(st.Recorder()), saying("", "", "Hi"))
		}
		total := usage(t, st, store.UsageQuery{}).Total
		check.Equal(t, "dollars", total.USD.String(), "0.0000045")
		check.Equal(t, "unpriced", total.Unpriced, 1)
	})
}
