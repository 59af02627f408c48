package replay

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/transport/frames"
)

// setFrames takes a body that is in Amazon's frames, with JSON in each. It reports false for any other.
func (r *reply) setFrames(body []byte) bool {
	const exception = "\x00" // no event has this name
	if body[0] >= '\t' {     // the first byte of a frame's length is less
		return false
	}
	reader := frames.NewReader(nil, bytes.NewReader(body), math.MaxInt32)
	reader.ErrorName = exception

	var events []event
	for {
		frame, err := reader.Next()
		data := jsonx.Value(frame.Data)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) && len(events) > 0:
			r.Frames = events
			r.Cut = cmp.Or(r.Cut, cutBroken)
			return true
		case errors.Is(err, io.EOF):
			r.Frames = events
			return true
		case err != nil || !isJSON(data):
			return false
		case string(frame.Name) == exception:
			events = append(events, event{Exception: data.Get("type").Text(), Data: data.Without("type")})
		default:
			events = append(events, frameOf(string(frame.Name), data))
		}
	}
}

// frameOf leaves out "p", which is padding of a random length.
func frameOf(name string, data jsonx.Value) event {
	chunk, err := base64.StdEncoding.DecodeString(data.Get("bytes").Text())
	if name == "chunk" && err == nil && isJSON(chunk) {
		return event{Name: name, Chunk: jsonx.Minify(chunk)}
	}
	if data.Get("p") != nil {
		data = data.Without("p")
	}
	return event{Name: name, Data: jsonx.Minify(data)}
}

// appendFrame writes the layout that package frames describes.
func appendFrame(stream []byte, e event) []byte {
	const preludeAndChecksums = 16
	headers := appendHeader(appendHeader(nil, ":message-type", "event"), ":event-type", e.Name)
	if e.Exception != "" {
		headers = appendHeader(appendHeader(nil, ":message-type", "exception"), ":exception-type", e.Exception)
	}
	headers = appendHeader(headers, ":content-type", "application/json")
	payload := jsonx.Minify(e.Data)
	if len(e.Chunk) > 0 {
		payload = encode(map[string][]byte{"bytes": jsonx.Minify(e.Chunk)})
	}

	frame := binary.BigEndian.AppendUint32(nil, uint32(preludeAndChecksums+len(headers)+len(payload)))
	frame = withChecksum(binary.BigEndian.AppendUint32(frame, uint32(len(headers))))
	return append(stream, withChecksum(slices.Concat(frame, headers, []byte(payload)))...)
}

func appendHeader(headers []byte, name, value string) []byte {
	const typeString = 7
	headers = append(append(headers, byte(len(name))), name...)
	headers = binary.BigEndian.AppendUint16(append(headers, typeString), uint16(len(value)))
	return append(headers, value...)
}

func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}
