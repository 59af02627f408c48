package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// An import has four steps, each with a file. import_split.go cuts the input into JSON values, and import_read.go reads
// a value as a conversation. import_check.go finds what is wrong with that by itself. import_save.go compares it with
// what is stored, and writes what is new, with import_run.go for its runs. The lines of a batch follow its
// conversation, and import_batch.go takes them through the last three steps.
//
// A commit for each conversation would be slow, so many share a transaction. One that is refused must not fail the
// others, and nothing of it can be rolled back. So every reason to refuse it is found before its first write.

const (
	// A transaction ends once it has this many conversations, or this much of the input.
	importBatchSize  = 200
	importBatchBytes = 4 << 20
	// maxNamedRefusals bounds the lines that an import's error names.
	maxNamedRefusals = 20
)

// ImportResult counts the conversations of an import. Each is counted once.
type ImportResult struct {
	// Added were new to the store.
	Added int `json:"added"`
	// Extended were already stored, and gained later messages, calls or runs, or the progress of a run.
	Extended int `json:"extended"`
	// Present were already stored whole, and changed nothing.
	Present int `json:"present"`
	// Refused were not valid, have the id of a stored conversation with other content or another owner, or would change
	// one whose run is live in this store. Nothing of them was stored.
	Refused int `json:"refused"`
}

// Import reads what [Store.Export] wrote, or responses in AGX's format, each of which becomes a conversation. The JSON
// may be spread over lines, and may be UTF-16 if it has a byte order mark.
//
// Each conversation is stored whole or not at all, and importing it again adds nothing, so an import that was cut short
// can simply be repeated. It keeps its id and its owner, except that a view from [Store.As] owns all that it imports.
// A later export adds to an earlier one, and an earlier one changes nothing. A run that an import adds or extends is
// never carried on unless it is resumed with force. A conversation that was deleted here comes back without its calls
// being counted again.
//
// A bad line is skipped, and the others are still imported. The error is then of kind invalid_input, and names the
// first 20 by number. A failure of r or of the database ends the import. With any error, the result says what was done.
func (s *Store) Import(ctx context.Context, r io.Reader) (ImportResult, error) {
	im := importer{store: s}
	err := eachValue(r, func(line int, text jsonx.Value) error {
		im.read(line, text)
		if !im.batchIsFull() {
			return nil
		}
		return im.saveBatch(ctx)
	})

	// What was read before the input failed is saved too.
	err = errors.Join(err, im.saveBatch(ctx))
	if err != nil {
		return im.result, err
	}
	if im.result.Refused > 0 {
		return im.result, errs.Invalid("", "%d not imported:\n%v", im.result.Refused, errors.Join(im.refusals...))
	}
	return im.result, nil
}

// importer is the state of one import.
type importer struct {
	store *Store
	// batch has been read, and is not yet saved. It came from batchBytes of input.
	batch      []batchItem
	batchBytes int
	// latest is the last conversation that has been saved or refused, to which the lines of a batch may belong.
	latest host

	result   ImportResult
	refusals []error
}

// batchItem is a conversation in a batch, with what the latest attempt at the transaction made of it. It may have a
// part in place of the conversation.
type batchItem struct {
	line     int
	incoming *incoming
	part     *incomingPart

	outcome outcome
	refusal error
}

// read adds a value to the batch, or refuses it.
func (im *importer) read(line int, text jsonx.Value) {
	size := len(text) // taken first, so that the text can be freed once it is parsed
	item := batchItem{line: line}
	var err error
	if isBatchPart(text) {
		item.part, err = readBatchPart(text)
	} else {
		item.incoming, err = readIncoming(text, im.store.scope())
	}
	if err != nil {
		im.refuse(line, err)
		return
	}
	im.batch = append(im.batch, item)
	im.batchBytes += size
}

func (im *importer) batchIsFull() bool {
	return len(im.batch) >= importBatchSize || im.batchBytes >= importBatchBytes
}

// saveBatch empties the batch into the store. Its conversations are counted only once they are committed.
func (im *importer) saveBatch(ctx context.Context) error {
	batch := im.batch
	im.batch = nil
	im.batchBytes = 0
	if len(batch) == 0 {
		return nil
	}

	var latest host
	err := im.store.db().Write(ctx, func(tx *storage.Tx) error {
		latest = host{id: im.latest.id, owner: im.latest.owner, refused: im.latest.refused}
		for i := range batch {
			item := &batch[i]
			if item.part != nil {
				item.outcome, item.refusal = item.part.save(tx, &latest)
				continue
			}
			item.outcome, item.refusal = item.incoming.save(tx, im.store.scope())
			c := &item.incoming.conversation
			latest = host{id: c.ID, owner: c.Owner, refused: item.outcome == refused}
		}
		return nil
	})
	if err != nil {
		return err
	}

	im.latest = latest
	for _, item := range batch {
		im.count(item)
	}
	return nil
}

func (im *importer) count(item batchItem) {
	switch item.outcome {
	case added:
		im.result.Added++
	case extended:
		im.result.Extended++
	case present:
		im.result.Present++
	case refused:
		im.refuse(item.line, item.refusal)
	}
}

func (im *importer) refuse(line int, reason error) {
	im.result.Refused++
	if len(im.refusals) < maxNamedRefusals {
		im.refusals = append(im.refusals, fmt.Errorf("line %d: %w", line, reason))
	}
}
