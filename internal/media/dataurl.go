package media

import (
	"encoding/base64"
	"net/url"
	"strings"
)

const (
	dataScheme = "data:"
	base64Mark = ";base64,"
)

// DataURL returns data as a base64 data URL. It allocates once, however large the file is.
func DataURL(mediaType string, data []byte) string {
	var out strings.Builder
	out.Grow(len(dataScheme) + len(mediaType) + len(base64Mark) + base64.StdEncoding.EncodedLen(len(data)))
	out.WriteString(dataScheme)
	out.WriteString(mediaType)
	out.WriteString(base64Mark)

	// A Builder does not lend out its memory, so each piece is encoded on the stack and copied. A piece is a multiple
	// of three bytes, so that only the last one is padded.
	var encoded [4096]byte
	const pieceBytes = len(encoded) / 4 * 3
	for len(data) > 0 {
		piece := data[:min(len(data), pieceBytes)]
		out.Write(base64.StdEncoding.AppendEncode(encoded[:0], piece))
		data = data[len(piece):]
	}
	return out.String()
}

// Join returns the data URL of a payload that is already base64. It does not check the payload.
func Join(mediaType, payload string) string { return dataScheme + mediaType + base64Mark + payload }

// IsDataURL reports whether an address begins with "data:", in any letter case.
func IsDataURL(address string) bool {
	return len(address) >= len(dataScheme) && strings.EqualFold(address[:len(dataScheme)], dataScheme)
}

// Split returns the media type of a data URL, as [Label] spells it, and its payload in base64. A payload that is
// percent-encoded is converted, and one that claims to be base64 is not checked. Text that is not a data URL is
// returned as the payload, with no type.
func Split(address string) (mediaType, payload string) {
	if !IsDataURL(address) {
		return "", address
	}

	label, payload, _ := strings.Cut(address[len(dataScheme):], ",")
	if !strings.HasSuffix(strings.ToLower(label), ";base64") {
		if text, err := url.PathUnescape(payload); err == nil {
			payload = text
		}
		payload = base64.StdEncoding.EncodeToString([]byte(payload))
	}
	return Label(label, ""), payload
}
