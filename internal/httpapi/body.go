package httpapi

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

const (
	// maxAhead bounds what is allocated for bytes that have been announced, and may never come.
	maxAhead = 1 << 20
	// minPiece is for a body that is longer than was announced, as when a middleware decompresses it.
	minPiece = 4096
)

// payload is a body: its JSON, and the fields beside that if it is multipart.
type payload struct {
	text   []byte
	fields []FormField
}

// ReadBody returns the JSON of a body that has no files. It is not parsed, and may be empty.
//
// A route reads its body once, with this, [Exchange.ReadJSONAndUploads] or [Exchange.ReadForm]. The bytes are charged
// to the memory budget as they arrive, and every error is one to return to the client.
func (x *Exchange) ReadBody() ([]byte, error) {
	if x.route.AnyForm && x.IsForm() {
		return nil, errs.Invalid("", "expected a body of JSON, and not multipart/form-data")
	}
	text, uploads, err := x.ReadJSONAndUploads()
	if err != nil {
		return nil, err
	}
	if len(uploads) > 0 {
		return nil, errs.Invalid(uploads[0].Name, "this route takes no files")
	}
	return text, nil
}

// ReadJSONAndUploads reads a body of AGX's own API. That is either multipart, with the JSON in the field request and
// the uploads in file, files and mask, or JSON alone under any other Content-Type.
func (x *Exchange) ReadJSONAndUploads() (text []byte, uploads []FormField, err error) {
	body, err := x.readPayload()
	return body.text, body.fields, err
}

// readAhead reads the body for a step that comes before the route, which then gets it from readPayload.
func (x *Exchange) readAhead() error {
	body, err := x.readPayload()
	x.unparsed = &body
	return err
}

func (x *Exchange) readPayload() (payload, error) {
	if body := x.unparsed; body != nil {
		x.unparsed = nil // so that the text is not held beside what is parsed from it
		return *body, nil
	}
	stop := x.interruptReads()
	defer stop()

	if x.IsForm() {
		return x.readMultipart()
	}
	text, err := x.readText()
	return payload{text: text}, err
}

func (x *Exchange) readText() ([]byte, error) {
	length := x.R.ContentLength
	if length <= 0 || length > int64(x.Front.MaxBodyBytes) { // the first read refuses one that is too long
		return readAll(x.body())
	}
	return readAnnounced(x.body(), int(length))
}

// readAnnounced reads a body whose length is known. One that is shorter than maxAhead is never copied, and a longer one
// only once.
func readAnnounced(body io.Reader, length int) ([]byte, error) {
	var pieces [][]byte
	// One more byte leaves room for the read that finds the end.
	piece := make([]byte, 0, min(length, maxAhead-1)+1)
	for {
		n, err := body.Read(piece[len(piece):cap(piece)])
		piece = piece[:len(piece)+n]
		length -= n

		atEnd := err == io.EOF // a wrapped EOF is a body that was cut short
		switch {
		case atEnd && pieces == nil:
			return piece, nil
		case atEnd:
			return slices.Concat(append(pieces, piece)...), nil
		case err != nil:
			return nil, fromBody(err)
		case len(piece) == cap(piece):
			pieces = append(pieces, piece)
			piece = make([]byte, 0, min(max(length+1, minPiece), maxAhead))
		}
	}
}

// readAll reads a body, or a part of one, to its end.
func readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fromBody(err)
	}
	return data, nil
}

// fromBody gives a kind to an error from reading a body. Unless it is one of the limits, the client sent a bad body.
func fromBody(err error) error {
	if overLimit, ok := errors.AsType[*agx.Error](err); ok {
		return overLimit
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &agx.Error{Kind: agx.KindTimeout, Code: CodeStalled, Message: "the body stopped arriving", Retryable: true}
	}
	return errs.Invalid("", "reading the body: %v", err)
}
