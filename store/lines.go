package store

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agx-framework/agx/internal/jsonx"
)

// maxImportLine bounds one conversation in an import.
const maxImportLine = 1 << 30

// eachValue yields each line, or the lines of one value that is spread over several, with its line number.
func eachValue(r io.Reader, visit func(line int, text jsonx.Value) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxImportLine)
	var pending jsonx.Value
	number, first, depth := 1, 0, 0
	flush := func() error {
		text := pending
		if pending, depth = nil, 0; text == nil {
			return nil
		}
		return visit(first, text)
	}
	for ; lines.Scan() && lines.Err() == nil; number++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")) // files that were joined keep their marks
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if pending != nil && (!continues(pending, line) || len(pending) > maxImportLine) {
			if err := flush(); err != nil {
				return err
			}
		}
		if pending == nil {
			first = number
		}
		pending = append(append(pending, line...), '\n')
		if depth += nesting(line); depth <= 0 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return invalid("line %d: %v", number, err)
	}
	return flush()
}

// continues reports whether a line goes on with an unfinished value. A line
// that was cut must not swallow the good ones after it.
func continues(unfinished, line jsonx.Value) bool {
	if line[0] == '{' && line.Valid() {
		return false
	}
	unfinished = bytes.TrimSpace(unfinished)
	return strings.IndexByte(" \t\"}],", line[0]) >= 0 || strings.IndexByte("[,:", unfinished[len(unfinished)-1]) >= 0
}

// nesting returns how many more brackets a line opens than it closes.
func nesting(line []byte) (depth int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return depth
}
