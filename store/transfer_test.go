package store_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// awkwardLine holds what a database or a JSON library would like to tidy up.
var awkwardLine = `{"version":1,"id":"awkward","owner":"zoë","title":"🧾","created_at":"2026-03-01T00:00:00.000001Z","updated_at":"2026-03-02T00:00:00Z",` +
	`"later":{"z":12345678901234567890,"a":"\u0000"},"messages":[` +
	`{"z":1.50,"content":[{"text":"a\u0000b 🧾 \ud83e\uddfe \ud800 \u00e9 \/ <&>","type":"text","n":12345678901234567890}],"role":"user","a":1E+2},` +
	`{"role":"assistant","content":[{"type":"hologram","z":"` + strings.Repeat(`\u0000\"\\`, 200) + `","a":null}]}],` +
	`"calls":[{"zz":98765432109876543210,"model":"m\u0000","status":"completed","cost":{"usd":0.10}}],` +
	`"runs":[{"id":"r1","team":"t","status":"completed","created_at":"2026-03-01T00:00:00Z","updated_at":"2026-03-01T00:00:00Z",` +
	`"journal":[{"z":"\u0000","id":"e1","type":"started"}]}]}` + "\n"

func TestExportSurvivesImportByteForByte(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, awkwardLine)
		check.Equal(t, "the awkward line", export(t, st), awkwardLine)
		r := newRig(t, st)
		for _, req := range requestsOfEveryType() {
			answer(t, r.Client, req)
		}
		r.sim.Inject(agxtest.Fault{Status: 400, Message: "bad \x00"})
		_, err := r.Do(t.Context(), new(saying(onClaude, "", "Fails \xff")))
		wantError(t, "a failed call", err, agx.KindInvalidRequest)
		answer(t, r.Client, saying(onChat, fork(t, st, fork(t, st, "awkward", 2), 1), "Branch"))
		create(t, st)

		first := export(t, st)
		count := strings.Count(first, "\n")
		check.Equal(t, "into itself", importAll(t, st, first), store.ImportResult{Present: count})
		stores.Each(t, func(t *testing.T, other *store.Store) {
			check.Equal(t, "the first import", importAll(t, other, first), store.ImportResult{Added: count})
			check.Equal(t, "the second import", importAll(t, other, first), store.ImportResult{Present: count})
			check.Equal(t, "the export", export(t, other), first)
			check.Equal(t, "usage", usage(t, other, store.UsageQuery{}).Total, usage(t, st, store.UsageQuery{}).Total)
			check.Equal(t, "stored messages", rows(t, other, "agx_messages"), rows(t, st, "agx_messages"))
			for _, id := range listed(t, other, store.Filter{Limit: 1000}) {
				check.NoError(t, other.Delete(t.Context(), id))
			}
			wantEmpty(t, other)
		})
	})
}

func TestForkIsExportedWhole(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		source := create(t, st, agx.User("a"), agx.Assistant("b"), agx.User("c"))
		branch := fork(t, st, source, 2)
		lines := export(t, st, branch, source)
		check.NoError(t, st.Delete(t.Context(), source))
		check.NoError(t, st.Delete(t.Context(), branch))
		importAll(t, st, lines)
		check.Equal(t, "the fork before its source", export(t, st), lines)
	})
}

func TestTransferOfManyBatches(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var lines strings.Builder
		for i := range 450 {
			lines.WriteString(exportLine(fmt.Sprint(i), march(1)))
		}
		check.Equal(t, "result", importAll(t, st, lines.String()+exportLine("449", march(1))), store.ImportResult{Added: 450, Present: 1})
		i := 0
		for line := range strings.Lines(export(t, st)) {
			check.Contains(t, line, fmt.Sprintf(`"id":"%d"`, i), fmt.Sprintf(`"About %d"`, i))
			i++
		}
		check.Equal(t, "lines", i, 450)
	})
}

func TestLaterExportExtendsAConversation(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client := scripted(st, agxtest.Reply{Text: "b"}, agxtest.Reply{Text: "d"})
		id := answer(t, client, saying("", "", "a")).Conversation
		earlier := export(t, st)
		answer(t, client, saying("", id, "c"))
		later := export(t, st)
		check.NoError(t, st.Delete(t.Context(), id))
		check.Equal(t, "result", importAll(t, st, earlier+later+earlier), store.ImportResult{Added: 1, Extended: 1, Present: 1})
		result, err := st.Import(t.Context(), strings.NewReader(strings.Replace(later, `"text":"c"`, `"text":"other"`, 1)))
		check.Equal(t, "other content", result, store.ImportResult{Refused: 1})
		check.Contains(t, fmt.Sprint(err), "line 1: ", "other content")
		check.Equal(t, "the export", export(t, st), later)
	})
}

func TestImportedHistoryIsRecognized(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, `{"version":1,"id":"c","messages":[{"role":"user","content":"Hi"},{"content":"Hello","role":"assistant"}]}`)
		history := append(load(t, st, "c").Messages, agx.User("More"))
		check.Equal(t, "conversation", answer(t, scripted(st, agxtest.Reply{Text: "Yes"}), agx.Request{Messages: history}).Conversation, "c")
	})
}

func TestBadLineIsNamedAndLeavesNothing(t *testing.T) {
	with := func(rest string) string {
		return `{"version":1,"id":"bad","messages":[{"role":"user","content":"` + strings.Repeat("x", 2000) + `"}` + rest + "}"
	}
	huge := strings.Repeat(`{"cost":{"usd":1e12}},`, 9) + `{"cost":{"usd":1e12}}`
	bad := [][2]string{
		{awkwardLine[:200], "not JSON"}, {"{", "not JSON"}, {"[1]", "neither"}, {"null", "neither"}, {"garbage", "not JSON"}, {"more garbage", "not JSON"},
		{`{"model":"m","messages":[]}`, "neither"}, {`{"version":2}`, "newer"}, {`{"version":"one"}`, "version"}, {`{"version":0,"id":"zero"}`, "version"},
		{`{"version":1}`, "id"}, {`{"version":1,"id":"a/b"}`, "id"}, {`{"version":1,"id":"x","title":"` + "\xff" + `"}`, "UTF-8"},
		{with(`,{"content":"x"}]`), "messages[1]"}, {with(`,null]`), "messages[1]"}, {with(`,{"role":"user","content":7}]`), "messages[1]"},
		{with(`],"calls":[null]`), "calls[0]"}, {with(`],"calls":[{"started_at":"noon"}]`), "calls[0].started_at"},
		{with(`],"calls":[{"cost":{"usd":-1}}]`), "calls[0].cost"}, {with(`],"calls":[` + huge + `]`), "calls[0].cost"},
		{with(`],"created_at":"9999-12-31T23:59:59-10:00"`), "9999"}, {with(`],"owner":"a\u0000"`), "owner"},
		{with(`],"runs":[{"id":"r","journal":[]}]`), "runs[0]"}, {with(`],"runs":[{"id":"r","journal":[{"id":"e"}]}]`), "runs[0].journal[0]"},
		{with(`],"runs":[{"id":"r1","journal":[{"id":"e","type":"started"}]}]`), "another conversation has a run"},
		{with(`],"deep":` + strings.Repeat("[", 400) + strings.Repeat("]", 400)), "deep"},
		{`{"messages":[],"usage":{},"response_object":{"created_at":1700000000000000}}`, "created_at"},
	}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		importAll(t, st, awkwardLine+exportLine("after", march(1)))
		before := export(t, st)
		blobs := rows(t, st, "agx_blobs")
		for _, line := range bad {
			result, err := st.Import(t.Context(), strings.NewReader(awkwardLine+"\n"+line[0]+"\n"+exportLine("after", march(1))))
			wantError(t, line[1], err, agx.KindInvalidInput)
			check.Contains(t, fmt.Sprint(err), "line 3: ", line[1])
			check.Equal(t, line[1], result, store.ImportResult{Present: 2, Refused: 1})
		}
		var together strings.Builder
		for _, line := range bad {
			together.WriteString(line[0] + "\n")
		}
		result, _ := st.Import(t.Context(), strings.NewReader(together.String()))
		check.Equal(t, "all together", result, store.ImportResult{Refused: len(bad)})
		check.Equal(t, "the store", export(t, st), before)
		check.Equal(t, "blobs", rows(t, st, "agx_blobs"), blobs)
	})
}

func TestImportStopsAtAReadError(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		result, err := st.Import(t.Context(), io.MultiReader(strings.NewReader(awkwardLine+awkwardLine[:50]), iotest.ErrReader(io.ErrClosedPipe)))
		check.Contains(t, fmt.Sprint(err), "line 2: ", io.ErrClosedPipe.Error())
		check.Equal(t, "result", result, store.ImportResult{Added: 1})
	})
}

func TestImportReadsWhatOtherSystemsWrite(t *testing.T) {
	windows := strings.ReplaceAll(awkwardLine, "\n", "\r\n\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		check.NoError(t, err)
		return text
	}
	pretty := string(jsonx.Indent(jsonx.Value(awkwardLine)))
	var flat strings.Builder
	for line := range strings.Lines(pretty) {
		flat.WriteString(strings.TrimLeft(line, " "))
	}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for name, text := range map[string]string{
			"CRLF": windows, "joined with marks": "\uFEFF" + windows + "\uFEFF" + windows, "no last newline": strings.TrimSpace(awkwardLine),
			"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
			"pretty": pretty, "pretty, then indented": pretty + "\n " + awkwardLine, "pretty with no indent": flat.String(),
		} {
			importAll(t, st, text)
			check.Equal(t, name, export(t, st), awkwardLine)
			check.NoError(t, st.Delete(t.Context(), "awkward"))
		}
		check.Equal(t, "nothing", importAll(t, st, "\n \n"), store.ImportResult{})
	})
}

func TestImportTakesTheSpecsResponses(t *testing.T) {
	files, err := filepath.Glob(testkit.Shared(t, "spec/response-*.json"))
	check.NoError(t, err)
	stores.Each(t, func(t *testing.T, st *store.Store) {
		var joined strings.Builder
		for _, file := range files {
			text := testkit.ReadShared(t, "spec/"+filepath.Base(file))
			joined.WriteString(string(text) + "\n")
			check.Equal(t, file, importAll(t, st, string(text)), store.ImportResult{Added: 1})
			check.Contains(t, export(t, st), string(jsonx.Minify(text)))
		}
		check.Equal(t, "all again", importAll(t, st, joined.String()), store.ImportResult{Present: 6})
		for _, id := range listed(t, st, store.Filter{}) {
			if c := load(t, st, id); len(c.Messages) == 0 {
				t.Errorf("this conversation has no messages: %+v", c.Summary)
			}
		}
		check.Equal(t, "for an owner", importAll(t, st.As("acme"), joined.String()), store.ImportResult{Added: 6})
	})
}
