package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"iter"

	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

var errNoLines = errs.Invalid("", "the batch has no lines")

// scanner turns a batch's input into rows, and learns on the way what identifies it.
type scanner struct {
	count int
	hash  hash.Hash
}

func newScanner() *scanner { return &scanner{hash: sha256.New()} }

// digest is of the lines' numbers, files and requests, so the way in which they were written makes no difference.
func (s *scanner) digest() string { return hex.EncodeToString(s.hash.Sum(nil)) }

// rows yields the whole input. An error is the last thing that it yields.
func (s *scanner) rows(ctx context.Context, lines Lines) iter.Seq2[storage.BatchLine, error] {
	return func(yield func(storage.BatchLine, error) bool) {
		err := s.scan(ctx, lines, func(row storage.BatchLine) bool { return yield(row, nil) })
		if err != nil {
			yield(storage.BatchLine{}, err)
		}
	}
}

// scan passes each row to keep, until that returns false.
func (s *scanner) scan(ctx context.Context, lines Lines, keep func(storage.BatchLine) bool) error {
	last := 0
	for line, err := range lines {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if line.Number <= last {
			return errs.Invalid("lines", "line %d follows %d, but their numbers must rise from 1", line.Number, last)
		}
		last = line.Number
		s.count++

		row := rowOf(line)
		fmt.Fprintf(s.hash, "%d %q %s\n", row.Number, row.File, []byte(row.Request))
		if !keep(row) {
			return nil
		}
	}
	if s.count == 0 {
		return errNoLines
	}
	return nil
}

func rowOf(line Line) storage.BatchLine {
	row := storage.BatchLine{Number: line.Number, State: storage.LinePending}
	err := line.Err
	if err == nil {
		row.Request, err = batchrun.EncodeRequest(line.Request)
	}
	if err != nil {
		row = failedWith(line.Number, err).row()
	}
	row.File = line.File
	return row
}
