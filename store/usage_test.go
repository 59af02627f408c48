package store_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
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

func TestLedgerOutlivesItsConversations(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const awkward = `a."b' $`
		var conversations []string
		for _, asked := range []struct{ owner, key, user string }{
			{"shop", "key_1", "ann"}, {"shop", "key_1", "bob\x00"}, {"shop", "key_2", "ann"}, {"bank", "", ""},
		} {
			req := saying("", "", "A secret question")
			if asked.user != "" {
				req.Metadata = map[string]string{awkward: asked.user, "plan": "free"}
			}
			res, err := scripted(st.As(asked.owner), agxtest.Reply{Text: "Hi"}).Do(access.WithKeyID(t.Context(), asked.key), &req)
			check.NoError(t, err)
			conversations = append(conversations, res.Conversation)
		}
		everything := store.UsageQuery{By: []store.Grouping{
			store.ByDay, store.ByModel, store.ByConversation, store.ByOwner, store.ByKey, store.ByTeam, store.ByMetadata(awkward),
		}}
		before := usage(t, st, everything)
		for _, id := range conversations {
			check.NoError(t, st.Delete(t.Context(), id))
		}
		wantEmpty(t, st)
		check.Equal(t, "the report after deleting", usage(t, st, everything), before)

		calls := func(st *store.Store, q store.UsageQuery) map[string]int {
			counts := map[string]int{}
			for _, row := range usage(t, st, q).Rows {
				counts[row.Owner+row.Key+row.Metadata] += row.Calls
			}
			return counts
		}
		by := func(g store.Grouping) []store.Grouping { return []store.Grouping{g} }
		check.Equal(t, "by owner", calls(st, store.UsageQuery{By: by(store.ByOwner)}), map[string]int{"shop": 3, "bank": 1})
		check.Equal(t, "by key, of one owner", calls(st, store.UsageQuery{By: by(store.ByKey), Owner: "shop"}),
			map[string]int{"key_1": 2, "key_2": 1})
		check.Equal(t, "by metadata", calls(st, store.UsageQuery{By: by(store.ByMetadata(awkward))}),
			map[string]int{"ann": 2, "bob\uFFFD": 1, "": 1})
		picked := store.UsageQuery{Key: "key_1", Metadata: map[string]string{awkward: "ann", "plan": "free"}}
		check.Equal(t, "filtered", calls(st, picked), map[string]int{"": 1})
		check.Equal(t, "another owner's", calls(st.As("bank"), store.UsageQuery{Owner: "shop"}), map[string]int{})
	})
}

func TestACallThatWasCutIsNotFree(t *testing.T) {
	for _, test := range []struct {
		failure  agx.Error
		unpriced int
	}{
		{agx.Error{Kind: agx.KindCancelled}, 1},
		{agx.Error{Kind: agx.KindTimeout}, 1},
		{agx.Error{Kind: agx.KindCutStream}, 1},
		{agx.Error{Kind: agx.KindTimeout, Status: 504}, 0},
		{agx.Error{Kind: agx.KindOverloaded, Status: 503}, 0},
	} {
		for _, cost := range []*agx.Cost{nil, {}} {
			call := store.Call{Status: agx.StatusFailed, Error: &test.failure, Cost: cost}
			check.Equal(t, "unpriced after "+test.failure.Error(), call.Totals().Unpriced, test.unpriced)
		}
	}
}

func TestLedgerKeepsOnlyMetadataOfTheSizeOfLabels(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	req := saying(onClaude, "", "Hi")
	req.Metadata = map[string]string{"customer": "acme", "document": strings.Repeat("x", 1000)}
	res := answer(t, newRig(t, st).Client, req)
	check.Equal(t, "the call's own", len(load(t, st, res.Conversation).Calls[0].Metadata["document"]), 1000)
	check.Equal(t, "bytes in the ledger", number(t, st, "SELECT length(metadata) FROM agx_calls"), len(`{"customer":"acme"}`))
}

func TestACallWhoseConnectionIsLostIsNotFree(t *testing.T) {
	hangsUp := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	}))
	defer hangsUp.Close()
	st := stores.Open(t, stores.Address(t, "sqlite"))
	client, err := agx.NewClient(testkit.Options(hangsUp.URL, agx.HTTPOptions{}))
	check.NoError(t, err)
	ask := func() {
		_, err := client.With(st.Recorder()).Do(t.Context(), new(saying(onChat, "", "Hi")))
		check.ErrorIs(t, err, agx.KindNetwork)
	}

	ask()
	lost := rows(t, st, "agx_calls")
	client, err = agx.NewClient(testkit.Options(strings.Replace(hangsUp.URL, "http", "https", 1), agx.HTTPOptions{}))
	check.NoError(t, err)
	ask() // a handshake that fails costs nothing
	check.Equal(t, "unpriced", number(t, st, "SELECT sum(unpriced) FROM agx_calls"), lost)
}
