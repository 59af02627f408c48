package workflow

import (
	"io"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/limit"
)

// buffered returns the files with each Reader read, since a step may be started more than once.
func buffered(files ...agx.File) []agx.File {
	files = slices.Clone(files)
	for i, f := range files {
		if f.Reader == nil || f.Data != nil {
			continue
		}
		data, err := io.ReadAll(io.LimitReader(f.Reader, limit.RequestBytes+1))
		if err != nil { // it matters only if the step has no outcome yet
			files[i].Reader = brokenReader{err}
			continue
		}
		files[i].Reader = nil
		files[i].Data = data
	}
	return files
}

type brokenReader struct{ err error }

func (r brokenReader) Read([]byte) (int, error) { return 0, r.err }
