package sim

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
)

const imageTypes = "image/jpeg image/png image/gif image/webp"

// sniffBase64 returns the media type of encoded bytes, or false if they do not decode.
func sniffBase64(encoded string) (mediaType string, ok bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	return http.DetectContentType(data), err == nil && len(data) > 0
}

// splitDataURL returns the label and the payload of a base64 data URL.
func splitDataURL(url string) (label, encoded string, ok bool) {
	rest, isData := strings.CutPrefix(url, "data:")
	label, encoded, ok = strings.Cut(rest, ";base64,")
	return label, encoded, ok && isData
}

// audioExtensions lists the file extensions that suit data, or "" if it is not recognised.
func audioExtensions(data []byte) string {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case starts("RIFF"):
		return "wav"
	case starts("fLaC"):
		return "flac"
	case starts("OggS"):
		return "ogg oga"
	case starts("\x1a\x45\xdf\xa3"):
		return "webm"
	case len(data) > 8 && string(data[4:8]) == "ftyp":
		return "mp4 m4a"
	case starts("ID3") || len(data) > 1 && data[0] == 0xff && data[1]&0xe0 == 0xe0:
		return "mp3 mpeg mpga"
	}
	return ""
}
