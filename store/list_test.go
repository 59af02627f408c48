package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func march(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }

// exportLine is a conversation of one message, last changed at a time.
func exportLine(id string, at time.Time, calls ...string) string {
	return fmt.Sprintf(`{"version":1,"id":%q,"created_at":%q,"messages":[{"role":"user","content":"About %[1]s"}],"calls":[%[3]s]}`+"\n",
		id, at.Format(time.RFC3339), strings.Join(calls, ","))
}

func TestPagesCoverEachConversationOnce(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var lines strings.Builder
		var want []string
		for i := range 45 { // many share a time
			want = slices.Insert(want, 0, fmt.Sprint("c", i))
			lines.WriteString(exportLine(want[0], march(1+i/10)))
		}
		importAll(t, st, lines.String())
		wantIDs(t, "the default page", listed(t, st, store.Filter{}), want[:20]...)
		for _, f := range []store.Filter{{Limit: 15}, {Limit: 7, Search: "about"}} {
			var got []string
			for more := true; more; more = f.Cursor != "" {
				page, err := st.List(t.Context(), f)
				check.NoError(t, err)
				if len(page.Conversations) == 0 {
					t.Errorf("the page of %+v is empty", f)
				}
				for _, c := range page.Conversations {
					got = append(got, c.ID)
				}
				f.Cursor = page.Next
			}
			wantIDs(t, "all pages", got, want...)
		}
		check.NoError(t, st.Append(t.Context(), "c3", 1, agx.User("More")))
		wantIDs(t, "the last changed", listed(t, st, store.Filter{Limit: 1}), "c3")
	})
}

func TestFilters(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, exportLine("a", march(1), `{"model":"m","status":"completed"}`)+
			exportLine("b", march(2), `{"model":"m","status":"completed"}`, `{"model":"n","status":"failed"}`)+
			exportLine("c", march(3), `{"model":"m","status":"incomplete"}`))
		for f, want := range map[store.Filter]string{
			{Model: "m"}: "c a", {Model: "m\x00"}: "", {Status: agx.StatusFailed}: "b", {Since: march(2)}: "c b", {Until: march(2)}: "a",
			{Model: "m", Since: march(2), Search: "about", Status: agx.StatusIncomplete}: "c", {Limit: -1}: "c b a",
		} {
			wantIDs(t, fmt.Sprintf("%+v", f), listed(t, st, f), strings.Fields(want)...)
		}
		for _, f := range []store.Filter{{Status: "done"}, {Cursor: "next"}, {Search: `" * -`}, {Search: strings.Repeat("a ", 101)}} {
			_, err := st.List(t.Context(), f)
			wantError(t, fmt.Sprintf("%+v", f), err, agx.KindInvalidInput)
		}
	})
}

func TestSearch(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		names := map[string]string{}
		for name, messages := range map[string][]agx.Message{
			"cafe":   {agx.User("Le Café de Zoë"), agx.Assistant("Reimbursement approved")},
			"world":  {agx.User("東京で領収書をもらった 🧾"), agx.User("영수증 Москва οδός ＡＢＣ")},
			"syntax": {agx.User("this OR that, NOT near\x00it's")},
			"tool": {
				{Role: agx.RoleAssistant, Content: []agx.Part{{Type: agx.PartToolCall, Name: "upload", Arguments: `{"note":"first\nse\u00f1or"}`}}},
				agx.ToolResult("1", `C:\temp\ledger`),
			},
			"long":    {agx.User(strings.Repeat("x", 5000) + " needle")},
			"picture": {showing(t, picture(1))},
		} {
			names[create(t, st, messages...)] = name
		}
		for query, want := range map[string]string{
			"cafe": "cafe", "CAFÉ zoe": "cafe", "cafe\u0301": "cafe", "reimb*": "cafe", "reimb": "", "cafe approved": "",
			"領収書": "world", "東京": "world", "大阪": "", "🧾": "world", "영수증": "world", "МОСКВА": "world", "ΟΔΟΣ": "world", "abc": "world",
			"upload senor": "tool", "temp ledger": "tool", "needle": "long", strings.Repeat("x", 5000): "long", "base64": "",
			"cafe OR needle": "", "NOT": "syntax", "NEAR(this that)": "syntax", `"this`: "syntax", "-this": "syntax", "!this | that": "syntax",
			"words:this": "", "this:*": "syntax", "it's": "syntax", `this\`: "syntax", "this\x00\xff": "syntax", "'; DROP TABLE agx_messages; --": "",
		} {
			var got []string
			for _, id := range listed(t, st, store.Filter{Search: query}) {
				got = append(got, names[id])
			}
			wantIDs(t, fmt.Sprintf("%.40q", query), got, strings.Fields(want)...)
		}
	})
}

func TestSearchForgetsWhatWasDeleted(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for i := range 4 { // SQLite gives each the row numbers of the last
			id := create(t, st, slices.Repeat([]agx.Message{agx.User(fmt.Sprint("word", i))}, 1+i%2*200)...)
			wantIDs(t, "the new word", listed(t, st, store.Filter{Search: fmt.Sprint("word", i)}), id)
			wantIDs(t, "the deleted word", listed(t, st, store.Filter{Search: fmt.Sprint("word", i-1)}))
			check.NoError(t, st.Delete(t.Context(), id))
		}
	})
}

func TestMessageWithVeryManyWordsIsStored(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var text strings.Builder
		for i := range 200_000 {
			fmt.Fprintf(&text, "w%d ", i)
		}
		res := answer(t, scripted(st, agxtest.Reply{Text: "Long"}), saying("", "", text.String()))
		wantIDs(t, "search", listed(t, st, store.Filter{Search: "w50000"}), res.Conversation)
	})
}
