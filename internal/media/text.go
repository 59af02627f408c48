package media

import (
	"bytes"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/textx"
)

// AsText returns data as UTF-8 with "\n" for each "\r\n", and reports whether it is text at all. Text is UTF-8, or
// UTF-16 that begins with a byte order mark. It is not empty, and holds no NUL.
func AsText(data []byte) ([]byte, bool) {
	text := textx.ToUTF8(data)
	if len(text) == 0 || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, false
	}
	return withUnixLineEnds(text), true
}

func withUnixLineEnds(text []byte) []byte {
	if !bytes.Contains(text, []byte("\r\n")) {
		return text
	}

	plain := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		content, ended := bytes.CutSuffix(line, []byte("\n"))
		if !ended {
			return append(plain, line...)
		}
		plain = append(plain, bytes.TrimRight(content, "\r")...)
		plain = append(plain, '\n')
	}
	return plain
}
