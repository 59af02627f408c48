package batch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textfile"
)

// JSONLines reads one request from each line of r, as [agx.ParseRequest] does and within the same limits. A line has
// the number that an editor shows, and a blank one is skipped. The result can be ranged over once, and r is not closed.
func JSONLines(r io.Reader, limits agx.Limits) Lines {
	return linesOf(func(yield func(Line) bool) error {
		text := textfile.NewReader(r, cmp.Or(limits.RequestBytes, limit.RequestBytes))
		for {
			next, err := text.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if next.IsBlank() {
				continue
			}

			line := Line{Number: next.Number, Err: next.Err}
			if next.Err == nil {
				line.Request, line.Err = parseLine(next.Text, limits)
			}
			if !yield(line) {
				return nil
			}
		}
	})
}

func parseLine(text []byte, limits agx.Limits) (*agx.Request, error) {
	if opening := string(bytes.TrimSpace(text)); opening == "{" || opening == "[" {
		return nil, errs.Invalid("", "each request must be whole on a line of its own, with no list around them")
	}
	req, err := agx.ParseRequest(bytes.NewReader(text), limits)
	if err != nil {
		failure := agx.AsError(err)
		failure.Message = strings.Replace(failure.Message, "(line 1, column", "(column", 1) // it has seen only this line
		return nil, failure
	}
	if len(req.Messages) == 0 && isProvidersLine(text) {
		return nil, errs.Invalid("", "it is a line of a provider's own batch file; give a request in AGX's format")
	}
	return req, nil
}

func isProvidersLine(line jsonx.Value) bool {
	return line.Get("custom_id") != nil && (line.Get("body") != nil || line.Get("params") != nil)
}
