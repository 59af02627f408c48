// Package media tells what a file is from its bytes, and handles base64 and data URLs.
package media

import (
	"bytes"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/textx"
)

// Media types that the code treats specially.
const (
	PDF    = "application/pdf"
	Text   = "text/plain"
	Binary = "application/octet-stream"
)

// formats lists each media type with its extensions, the usual one first.
var formats = []struct{ mediaType, extensions string }{
	{"image/png", "png"}, {"image/jpeg", "jpg jpeg"}, {"image/gif", "gif"}, {"image/webp", "webp"},
	{"image/svg+xml", "svg"}, {"image/heic", "heic"}, {"image/avif", "avif"}, {"image/tiff", "tiff tif"},
	{"image/bmp", "bmp"}, {PDF, "pdf"},
	{"audio/mpeg", "mp3 mpga mpeg"}, {"audio/wav", "wav"}, {"audio/ogg", "ogg oga opus"}, {"audio/flac", "flac"},
	{"audio/webm", "webm"}, {"audio/mp4", "m4a"}, {"video/mp4", "mp4"}, {"audio/aac", "aac"},
	{Text, "txt"}, {"text/markdown", "md"}, {"text/csv", "csv"}, {"text/html", "html"}, {"application/json", "json"},
}

var synonyms = map[string]string{
	"image/jpg": "image/jpeg", "audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav", "audio/wave": "audio/wav",
	"audio/x-flac": "audio/flac", "audio/m4a": "audio/mp4", "audio/x-m4a": "audio/mp4", "video/webm": "audio/webm",
}

var signatures = []struct {
	at              int
	mark, mediaType string
}{
	{0, "\x89PNG\r\n\x1a\n", "image/png"}, {0, "\xff\xd8\xff", "image/jpeg"}, {0, "GIF87a", "image/gif"},
	{0, "GIF89a", "image/gif"}, {0, "II*\x00", "image/tiff"}, {0, "MM\x00*", "image/tiff"}, {0, "%PDF-", PDF},
	{0, "OggS\x00", "audio/ogg"}, {0, "fLaC", "audio/flac"}, {0, "\x1a\x45\xdf\xa3", "audio/webm"},
	{4, "ftypheic", "image/heic"}, {4, "ftypheix", "image/heic"}, {4, "ftypmif1", "image/heic"},
	{4, "ftypavif", "image/avif"}, {4, "ftypM4A", "audio/mp4"}, {4, "ftyp", "video/mp4"},
}

// Sniff returns the media type that a file's first bytes prove, or "".
func Sniff(head []byte) string {
	has := func(at int, mark string) bool {
		return len(head) >= at+len(mark) && string(head[at:at+len(mark)]) == mark
	}
	for _, s := range signatures {
		if has(s.at, s.mark) {
			return s.mediaType
		}
	}
	switch {
	case has(0, "RIFF") && has(8, "WEBP"):
		return "image/webp"
	case has(0, "RIFF") && has(8, "WAVE"):
		return "audio/wav"
	case has(0, "BM") && has(6, "\x00\x00\x00\x00"):
		return "image/bmp"
	case has(0, "ID3") && len(head) > 3 && head[3] < 5:
		return "audio/mpeg"
	case len(head) > 1 && head[0] == 0xFF && head[1]&0xE6 == 0xE2: // a layer III frame
		return "audio/mpeg"
	case len(head) > 1 && head[0] == 0xFF && head[1]&0xF6 == 0xF0:
		return "audio/aac"
	}
	return ""
}

// HoldsPDF reports whether a PDF begins in the first kilobyte, which is as far as readers look.
func HoldsPDF(data []byte) bool { return bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) }

// Label cleans a media type as people write it. With none, it goes by the name's extension.
func Label(mediaType, name string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	if usual, ok := synonyms[mediaType]; ok {
		return usual
	}
	if mediaType != "" && mediaType != Binary && !strings.ContainsAny(mediaType, ", \t\r\n\"") {
		return mediaType
	}
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	for _, f := range formats {
		for known := range strings.FieldsSeq(f.extensions) {
			if known == extension {
				return f.mediaType
			}
		}
	}
	return ""
}

// OfURL guesses a media type from the extension in a URL.
func OfURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return Label("", parsed.Path)
}

// Extension returns the usual extension of a media type, with no dot, or "".
func Extension(mediaType string) string {
	for _, f := range formats {
		if f.mediaType == mediaType {
			usual, _, _ := strings.Cut(f.extensions, " ")
			return usual
		}
	}
	return ""
}

// IsImage reports whether a media type is an image's.
func IsImage(mediaType string) bool { return strings.HasPrefix(mediaType, "image/") }

// IsText reports whether files of a media type are read as text.
func IsText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || mediaType == "application/json"
}

// AsText returns data as UTF-8 with plain line ends, if it is text in UTF-8 or UTF-16.
func AsText(data []byte) ([]byte, bool) {
	text := textx.ToUTF8(data)
	if len(text) == 0 || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, false
	}
	if !bytes.Contains(text, []byte("\r\n")) {
		return text, true
	}
	plain := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if content, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			plain = append(append(plain, bytes.TrimRight(content, "\r")...), '\n')
		} else {
			plain = append(plain, line...)
		}
	}
	return plain, true
}
