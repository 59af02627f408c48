package protocol

import (
	"cmp"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
)

// FileText returns the content of a file part, if it is text.
func FileText(p *agx.Part) (text string, isText bool) {
	if !media.IsDataURL(p.FileURL) {
		return "", false
	}
	if mediaType, _ := media.Split(p.FileURL); !media.IsText(mediaType) {
		return "", false
	}
	_, data := p.Media()
	return string(data), true
}

// EncloseFile presents a text file to a protocol that has no place for one but the message's own text.
func EncloseFile(name, text string) string {
	return "<file name=" + string(jsonx.Quote(name)) + ">\n" + strings.TrimSuffix(text, "\n") + "\n</file>"
}

// UploadName returns a name that is safe to send for a file. It has
// the extension of the file's real media type, which is what servers go by.
func UploadName(name, mediaType string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		if r < ' ' || r == '"' {
			return '_'
		}
		return r
	}, name)

	extension := media.Extension(mediaType)
	if extension == "" {
		return cmp.Or(name, "file")
	}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		name = name[:dot]
	}
	return cmp.Or(name, "file") + "." + extension
}
