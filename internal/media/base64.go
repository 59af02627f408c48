package media

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const base64Mark = ";base64,"

// DataURL returns data as a data URL.
func DataURL(mediaType string, data []byte) string {
	var out strings.Builder
	out.Grow(len("data:") + len(mediaType) + len(base64Mark) + base64.StdEncoding.EncodedLen(len(data)))
	out.WriteString("data:" + mediaType + base64Mark)
	var chunk [4096]byte
	for len(data) > 0 {
		n := min(len(data), len(chunk)/4*3)
		out.Write(encode(&chunk, data[:n]))
		data = data[n:]
	}
	return out.String()
}

// Join returns the data URL of a payload that is already base64.
func Join(mediaType, payload string) string { return "data:" + mediaType + base64Mark + payload }

// IsDataURL reports whether an address holds its content.
func IsDataURL(address string) bool {
	return len(address) >= 5 && strings.EqualFold(address[:5], "data:")
}

// Split returns the media type and the base64 payload of a data URL. Any other
// text is returned as the payload.
func Split(address string) (mediaType, payload string) {
	if !IsDataURL(address) {
		return "", address
	}
	header, payload, _ := strings.Cut(address[len("data:"):], ",")
	if !strings.HasSuffix(strings.ToLower(header), ";base64") {
		if text, err := url.PathUnescape(payload); err == nil {
			payload = text
		}
		payload = base64.StdEncoding.EncodeToString([]byte(payload))
	}
	return Label(header, ""), payload
}

// notBase64 is 0 for the standard alphabet and 1 for every other byte.
var notBase64 = func() (table [256]byte) {
	for c := range table {
		if (byte(c)|0x20)-'a' >= 26 && byte(c)-'0' >= 10 && c != '+' && c != '/' {
			table[c] = 1
		}
	}
	return table
}()

func isStandard(payload string) bool {
	if len(payload)%4 != 0 {
		return false
	}
	rest, bad := strings.TrimSuffix(strings.TrimSuffix(payload, "="), "="), byte(0)
	for ; len(rest) >= 8; rest = rest[8:] {
		bad |= notBase64[rest[0]] | notBase64[rest[1]] | notBase64[rest[2]] | notBase64[rest[3]] |
			notBase64[rest[4]] | notBase64[rest[5]] | notBase64[rest[6]] | notBase64[rest[7]]
	}
	for i := range len(rest) {
		bad |= notBase64[rest[i]]
	}
	return bad == 0
}

// Standard returns base64 in its standard, padded form on one line. It takes
// wrapped, unpadded and URL-safe text.
func Standard(payload string) (string, error) {
	if payload != "" && isStandard(payload) {
		return payload, nil
	}
	var out strings.Builder
	out.Grow(len(payload) + 2)
	for i, c := range strings.TrimRight(payload, "= \t\r\n") {
		switch {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
		case c == '-':
			out.WriteByte('+')
		case c == '_':
			out.WriteByte('/')
		case c < 128 && notBase64[c] == 0:
			out.WriteByte(byte(c))
		default:
			return "", fmt.Errorf("not base64: %q at character %d", c, i+1)
		}
	}
	switch {
	case out.Len() == 0:
		return "", errors.New("empty")
	case out.Len()%4 == 1:
		return "", errors.New("not base64: it is cut short")
	}
	out.WriteString("=="[:(4-out.Len()%4)%4])
	return out.String(), nil
}

// Decode returns the bytes of base64 in any of the forms that Standard takes, or of a data URL.
func Decode(text string) ([]byte, error) {
	_, payload := Split(strings.TrimSpace(text))
	payload, err := Standard(payload)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(payload)
}

// SniffBase64 is Sniff for standard base64.
func SniffBase64(payload string) string {
	var head [24]byte
	n, _ := base64.StdEncoding.Decode(head[:], []byte(payload[:min(len(payload), 32)])) // what decodes is enough
	return Sniff(head[:n])
}
