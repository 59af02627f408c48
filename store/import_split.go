package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// An export has one value on each line, but a response that a person saved is often spread over many. A JSON decoder
// could read both, but would lose its place at the first bad value. So the input is read by lines, and they are joined
// for as long as brackets are open. Whether the result is JSON is left to the caller.

const (
	// maxImportValue bounds one conversation in an import, in bytes.
	maxImportValue = 1 << 30
	// importBufferBytes is how much of the input is read ahead.
	importBufferBytes = 64 << 10
)

var byteOrderMark = []byte("\uFEFF")

// eachValue visits each value of the input, with the number of the line on which it begins. It stops at the first error
// of visit or of r.
func eachValue(r io.Reader, visit func(line int, text jsonx.Value) error) error {
	asUTF8 := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	// A bufio.Scanner would search a long line from its start again after every read.
	limited := &io.LimitedReader{R: asUTF8}
	lines := bufio.NewReaderSize(limited, importBufferBytes)

	joiner := lineJoiner{visit: visit}
	for number := 1; ; number++ {
		limited.N = maxImportValue
		line, err := lines.ReadBytes('\n')
		isLast := errors.Is(err, io.EOF)
		if isLast && limited.N == 0 {
			return errs.Invalid("", "line %d: it is longer than %d MiB", number, maxImportValue>>20)
		}
		if err != nil && !isLast {
			return errs.Invalid("", "line %d: %v", number, err)
		}

		if err := joiner.add(number, line); err != nil {
			return err
		}
		if isLast {
			return joiner.flush()
		}
	}
}

// lineJoiner gathers the lines of one value at a time.
type lineJoiner struct {
	visit func(line int, text jsonx.Value) error

	// pending is the value so far, or nil. It began on firstLine, and has open brackets yet to close.
	pending   jsonx.Value
	firstLine int
	open      int
}

// add takes a line with its ending, and may keep its memory.
func (j *lineJoiner) add(number int, line []byte) error {
	line = bytes.TrimPrefix(line, byteOrderMark) // files that were joined keep their marks
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}

	if j.pending != nil && !continues(j.pending, line) {
		if err := j.flush(); err != nil {
			return err
		}
	}
	if j.pending == nil {
		j.firstLine = number
		j.pending = line
	} else {
		j.pending = append(j.pending, line...)
	}
	j.open += bracketsOpened(line)

	if j.open > 0 {
		return nil
	}
	return j.flush()
}

// flush visits the pending value, finished or not, which the visitor may keep.
func (j *lineJoiner) flush() error {
	text := j.pending
	j.pending = nil
	j.open = 0
	if text == nil {
		return nil
	}
	return j.visit(j.firstLine, text)
}

// continues guesses whether a line goes on with an unfinished value. If that value was in fact cut off, its brackets
// will never close, and it must not swallow the good lines after it.
func continues(unfinished, line jsonx.Value) bool {
	if len(unfinished) > maxImportValue {
		return false
	}
	if line[0] == '{' && line.Valid() { // a whole object, with no indent
		return false
	}

	unfinished = bytes.TrimSpace(unfinished)
	last := unfinished[len(unfinished)-1]
	awaitsMore := strings.IndexByte("[,:", last) >= 0
	beginsInside := strings.IndexByte(" \t\"}],", line[0]) >= 0
	return awaitsMore || beginsInside
}

// bracketsOpened returns how many more brackets a line opens than it closes, outside strings.
func bracketsOpened(line []byte) int {
	opened := 0
	inString := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++ // the next byte is escaped
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			opened++
		case c == '}' || c == ']':
			opened--
		}
	}
	return opened
}
