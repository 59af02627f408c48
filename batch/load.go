package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// A transaction stores this many lines, or fewer that come to this size.
const (
	loadRows  = 512
	loadBytes = 1 << 20
)

var errNoLines = errs.Invalid("", "the batch has no lines")

// input is what identifies a batch's input.
type input struct {
	Lines int
	// Digest is of the lines' numbers, files and requests, so the way in which they were written makes no difference.
	Digest string
}

// scan reads the whole input, and passes it to keep in pages.
func scan(ctx context.Context, lines Lines, keep func([]storage.BatchLine) error) (input, error) {
	digest := sha256.New()
	var page []storage.BatchLine
	var count, last, size int
	for line, err := range lines {
		if err != nil {
			return input{}, err
		}
		if err := ctx.Err(); err != nil {
			return input{}, err
		}
		if line.Number <= last {
			return input{}, errs.Invalid("lines", "line %d follows %d, but their numbers must rise from 1", line.Number, last)
		}
		last = line.Number
		count++

		row := rowOf(line)
		fmt.Fprintf(digest, "%d %q %s\n", row.Number, row.File, []byte(row.Request))
		page = append(page, row)
		size += len(row.Request)
		if len(page) < loadRows && size < loadBytes {
			continue
		}
		if err := keep(page); err != nil {
			return input{}, err
		}
		page, size = nil, 0
	}

	if count == 0 {
		return input{}, errNoLines
	}
	return input{Lines: count, Digest: hex.EncodeToString(digest.Sum(nil))}, keep(page)
}

func rowOf(line Line) storage.BatchLine {
	row := storage.BatchLine{Number: line.Number, State: storage.LinePending}
	err := line.Err
	if err == nil {
		row.Request, err = encodeRequest(line.Request)
	}
	if err != nil {
		row = failedWith(line.Number, err).row()
	}
	row.File = line.File
	return row
}
