package batch_test

import (
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

func (r *rig) export() string {
	r.t.Helper()
	var text strings.Builder
	check.NoError(r.t, r.store.Export(r.t.Context(), &text))
	return text.String()
}

func (r *rig) importAll(text string) store.ImportResult {
	r.t.Helper()
	result, err := r.store.Import(r.t.Context(), strings.NewReader(text))
	check.NoError(r.t, err)
	return result
}

func (r *rig) rows(table string) (count int) {
	r.t.Helper()
	check.NoError(r.t, storage.Of(r.store).Pool().QueryRowContext(r.t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
	return count
}

// mixedLines has a long string, vectors and a line that is none.
func mixedLines() batch.Lines {
	embedding := &agx.Request{Model: "openai:text-embedding-3-small", Input: []string{"a"}}
	return batch.Requests(ask(onOpenAI, strings.Repeat("long ", 500)), embedding, nil, ask(onClaude, "q4"))
}

func TestABatchIsExportedAndImported(t *testing.T) {
	from := onSQLite(t)
	b, err := from.Run(t.Context(), batch.Input{Lines: mixedLines()}, batch.RunOptions{USD: agx.Dollars(1e-9), Concurrency: 1})
	check.ErrorIs(t, err, agent.ErrUnfinished)
	early := from.export()
	b, err = from.Resume(t.Context(), b.ID, batch.RunOptions{USD: agx.Dollars(1)})
	check.NoError(t, err)
	whole := from.export()

	onEachEngine(t, func(t *testing.T, to *rig) {
		check.Equal(t, "the early export", to.importAll(early), store.ImportResult{Added: 1})
		_, err := to.Resume(t.Context(), b.ID, batch.RunOptions{})
		check.ErrorIs(t, err, agent.ErrChanged)
		check.Equal(t, "the later one", to.importAll(whole), store.ImportResult{Extended: 1})
		check.Equal(t, "both again", to.importAll(early+whole), store.ImportResult{Present: 2})

		check.Equal(t, "results", to.results(b.ID), from.results(b.ID))
		check.Equal(t, "the ledger", to.ledger(), from.ledger())
		check.Equal(t, "its export", to.export(), whole)
	})
}

func TestAnImportRefusesABadPartOfABatch(t *testing.T) {
	r := onSQLite(t)
	b := r.complete(batch.Input{Lines: questions(1, onOpenAI)}, batch.RunOptions{})
	conversation, _, _ := strings.Cut(r.export(), "\n")
	part := `{"version":2,"batch":"` + b.Conversation + `",`
	for text, want := range map[string]string{
		part + `"line":2,"state":"pending","request":{}}`:           "must follow the line of conversation",
		conversation + "\n" + part + `"line":0}`:                    "line: expected a number from 1",
		conversation + "\n" + part + `"line":2,"state":"answered"}`: "result: expected an object",
	} {
		result, err := r.store.Import(t.Context(), strings.NewReader(text))
		check.Equal(t, "refused", result.Refused, 1)
		check.Contains(t, err.Error(), want)
	}
}

func TestDeletingABatchLeavesOnlyItsSpend(t *testing.T) {
	onEachEngine(t, func(t *testing.T, r *rig) {
		deleted := r.complete(batch.Input{Lines: mixedLines()}, batch.RunOptions{})
		exported := r.export()
		r.complete(batch.Input{Lines: mixedLines()}, batch.RunOptions{})
		spent := r.ledger()

		check.NoError(t, r.store.Delete(t.Context(), deleted.Conversation))
		_, err := r.Get(t.Context(), deleted.ID)
		check.ErrorIs(t, err, store.ErrNotFound)
		_, err = r.store.Prune(t.Context(), store.PruneOptions{Before: time.Now().Add(time.Hour)})
		check.NoError(t, err)
		check.Equal(t, "lines and blobs", []int{r.rows("agx_batch_lines"), r.rows("agx_blobs")}, []int{0, 0})
		check.Equal(t, "the ledger", r.ledger(), spent)

		r.importAll(exported)
		check.Equal(t, "the ledger after an import", r.ledger(), spent)
		check.Equal(t, "the export after that", r.export(), exported)
	})
}

func TestABatchCannotBeForked(t *testing.T) {
	r := onSQLite(t)
	b, err := r.Run(t.Context(), batch.Input{Lines: questions(1, onOpenAI)}, batch.RunOptions{})
	check.NoError(t, err)
	runs, err := agent.NewRunner(agent.Options{Store: r.store})
	check.NoError(t, err)
	_, err = runs.Fork(t.Context(), b.ID, agent.ForkOptions{Step: "send"})
	check.ErrorIs(t, err, agx.KindInvalidInput)
}
