package openaiapi

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/wire"
)

func encodeEmbedding(req *agx.Request, format string) (*wire.Message, error) {
	head := wire.NewSettings(req)
	head.Optional("encoding_format", cmp.Or(req.EncodingFormat, format))
	if req.Dimensions > 0 {
		head.Key("dimensions").Int(req.Dimensions)
	}
	settings, err := wire.MergeOptions(&head, req, "input")
	if err != nil {
		return nil, err
	}
	w := wire.NewBody(settings, req)
	if w.Key("input"); len(req.Input) == 1 {
		w.String(req.Input[0])
	} else {
		w.Strings(req.Input)
	}
	return &wire.Message{Path: "/embeddings", Body: w.Close('}').Buf, Params: wire.Params(settings)}, nil
}

// embeddingDecoder reads one vector at a time, since the reply's text is several times the size of its numbers.
type embeddingDecoder struct {
	reply   *wire.Reply
	vectors []indexedVector
	size    int
	scratch []byte
}

type indexedVector struct {
	index  int
	values []float32
}

func (d *embeddingDecoder) Event(data jsonx.Value) error { return wire.Unexpected(data) }

func (d *embeddingDecoder) ReadBody(body io.Reader) error {
	rest, err := d.readVectors(jsontext.NewDecoder(body, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)))
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed && !errors.Is(err, io.ErrUnexpectedEOF) {
		return &agx.Error{Kind: agx.KindBadReply, Message: "the reply is not JSON: " + jsonx.Explain(err).Problem}
	}
	if err != nil {
		return err
	}
	return d.Whole(rest)
}

// readVectors consumes the reply, and returns it without its data.
func (d *embeddingDecoder) readVectors(in *jsontext.Decoder) (jsonx.Value, error) {
	if in.PeekKind() != '{' {
		value, err := in.ReadValue()
		return jsonx.Value(value), err
	}
	var rest jsonx.Writer
	rest.Open('{')
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != '}' {
		var token jsontext.Token
		if token, err = in.ReadToken(); err != nil {
			break
		}
		if key := token.String(); key == "data" && in.PeekKind() == '[' {
			err = d.readData(in)
		} else {
			var value jsontext.Value
			value, err = in.ReadValue()
			rest.Key(key).Raw(value)
		}
	}
	return rest.Close('}').Buf, err
}

func (d *embeddingDecoder) readData(in *jsontext.Decoder) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	for in.PeekKind() != ']' {
		entry, err := in.ReadValue()
		if err != nil {
			return err
		}
		if err := d.readEntry(entry); err != nil {
			return err
		}
	}
	_, err := in.ReadToken()
	return err
}

func (d *embeddingDecoder) readEntry(entry []byte) error {
	v := indexedVector{index: len(d.vectors)}
	s := jsonx.Scan(entry)
	for key := range s.Keys() {
		switch {
		case s.Null():
		case string(key) == "index":
			v.index = s.Index()
		case string(key) == "embedding" && s.Peek() == '"':
			v.values = d.fromBase64(s.Text(new([]byte)))
		case string(key) == "embedding":
			v.values = make([]float32, 0, d.size)
			for range s.Elements() {
				v.values = append(v.values, readFloat(&s))
			}
		default:
			s.Skip()
		}
	}
	if !s.Done() || len(v.values) == 0 {
		return wire.Unexpected(entry)
	}
	d.size, d.vectors = len(v.values), append(d.vectors, v)
	return nil
}

// readFloat consumes a number as the nearest float32.
func readFloat(s *jsonx.Scanner) float32 {
	if f, ok := s.ShortFloat32(); ok {
		return f
	}
	f, err := strconv.ParseFloat(string(s.Number()), 32)
	if err != nil {
		s.Fail()
	}
	return float32(f)
}

func (d *embeddingDecoder) fromBase64(text []byte) []float32 {
	var err error
	if d.scratch, err = base64.StdEncoding.AppendDecode(d.scratch[:0], text); err != nil || len(d.scratch)%4 != 0 {
		return nil
	}
	values := make([]float32, len(d.scratch)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(d.scratch[4*i:]))
	}
	return values
}

func (d *embeddingDecoder) Whole(rest jsonx.Value) error {
	if len(d.vectors) == 0 || wire.HasError(rest) {
		return wire.Unexpected(rest)
	}
	res := &d.reply.Response
	res.Object.ID, res.Object.Model = rest.Get("id").Text(), rest.Get("model").Text()
	ReadUsage(rest.Get("usage"), res)
	// A stable sort also serves the servers that give every vector the index 0.
	slices.SortStableFunc(d.vectors, func(a, b indexedVector) int { return cmp.Compare(a.index, b.index) })
	res.Embeddings = make([][]float32, len(d.vectors))
	for i, v := range d.vectors {
		res.Embeddings[i] = v.values
	}
	d.reply.Close("")
	return nil
}
