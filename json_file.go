package agx

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// MarshalJSON writes the fields that are set, with Data as base64 under "buffer". It leaves out Reader.
func (f File) MarshalJSON() ([]byte, error) {
	type fields File
	return jsonx.MarshalOpen(fields(f), f.Extra)
}

// UnmarshalJSON reads a file. Its buffer is base64, a list of bytes or a Node.js Buffer.
func (f *File) UnmarshalJSON(data []byte) error {
	type Fields File
	var read struct {
		Fields
		Buffer buffer `json:"buffer"`
	}
	if err := jsonx.UnmarshalOpen(data, &read, &read.Extra); err != nil {
		return err
	}
	*f = File(read.Fields)
	f.Data = read.Buffer.data
	return nil
}

const expectedBuffer = `expected the file's bytes as base64 or as {"type":"Buffer","data":[…]}`

// buffer reads File.Data.
type buffer struct{ data []byte }

func (b *buffer) UnmarshalJSON(data []byte) error {
	value := jsonx.Value(data)
	switch value.Kind() {
	case 'n':
		return nil
	case '"':
		return b.readBase64(value.Text())
	case '{':
		return b.readNumbers(value.Get("data"))
	}
	return b.readNumbers(value)
}

func (b *buffer) readBase64(text string) error {
	data, err := media.Decode(text)
	if err != nil {
		return fmt.Errorf("%s, but %q is %w", expectedBuffer, textx.Excerpt(text, 24), err)
	}
	b.data = data
	return nil
}

// readNumbers uses the scanner, since a large upload is tens of millions of them.
func (b *buffer) readNumbers(list jsonx.Value) error {
	b.data = make([]byte, 0, bytes.Count(list, []byte(","))+1)
	s := jsonx.Scan(list)
	for range s.Elements() {
		n := s.Index()
		if n > math.MaxUint8 {
			s.Fail()
		}
		b.data = append(b.data, byte(n))
	}
	if !s.Done() {
		return errors.New(expectedBuffer)
	}
	return nil
}
