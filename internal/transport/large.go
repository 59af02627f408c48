package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
)

// This file is for bodies that are too large for memory, in both directions.

// lineBuffer is how much of a file of lines is read at a time.
const lineBuffer = 64 << 10

// attachUpload makes an upload a request's body. It calls progress whenever a piece has been taken.
func attachUpload(req *http.Request, upload *io.SectionReader, progress func()) {
	req.ContentLength = upload.Size()
	req.GetBody = func() (io.ReadCloser, error) {
		fromStart := io.NewSectionReader(upload, 0, upload.Size())
		return io.NopCloser(io.TeeReader(fromStart, progressWriter(progress))), nil
	}
	req.Body, _ = req.GetBody()
}

type progressWriter func()

func (progress progressWriter) Write(piece []byte) (int, error) {
	progress()
	return len(piece), nil
}

// Lines yields the lines of the body that are not blank, each valid until the next. The limit on the size of a reply
// holds for each line, and not for their sum. An error is the last thing that it yields.
func (r *Response) Lines() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		limit := r.endpoint.config.HTTP.MaxReplyBytes
		r.body.anySize = true
		scanner := bufio.NewScanner(&r.body)
		scanner.Buffer(make([]byte, min(lineBuffer, limit)), limit)
		for scanner.Scan() && scanner.Err() == nil { // after a failure, the scanner hands out the piece that it has
			line := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\uFEFF")))
			if len(line) > 0 && !yield(line, nil) {
				return
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(nil, errTooLarge("line", limit, "max_reply_bytes"))
		case err != nil:
			yield(nil, err)
		}
	}
}

// Size returns how many bytes of the body have been read.
func (r *Response) Size() int { return r.body.size }
