package agx

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// ReadFile returns the file at path as an attachment. It refuses one over 128 MiB.
func ReadFile(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, &Error{Kind: KindInvalidInput, Message: err.Error(), Err: err}
	}
	defer f.Close()
	data, err := readAtMost(f, Limits{}.requestBytes(), path)
	if err == nil && len(data) == 0 {
		return File{}, invalid(path, "the file is empty")
	}
	return File{Data: data, Name: filepath.Base(path)}, err
}

// Part returns the file as an image or file part of a message.
func (f File) Part() (Part, error) {
	part, err := f.part(Limits{}, "", new(warnings))
	if err != nil {
		return Part{}, err
	}
	return part, nil
}

// Media returns the type and the bytes of an image or file part. The bytes are
// nil when the part only has an address.
func (p Part) Media() (mediaType string, data []byte) {
	address := p.address()
	if !media.IsDataURL(address) {
		return media.OfURL(address), nil
	}
	mediaType, _ = media.Split(address)
	data, _ = media.Decode(address) // nil stands for the failure
	return cmp.Or(media.Sniff(data), mediaType), data
}

func (p *Part) address() string { return cmp.Or(p.ImageURL, p.FileURL) }

func (f *File) title() string {
	if f.Name == "" {
		return "the file"
	}
	return fmt.Sprintf("%q", f.Name)
}

// loaded returns the file with its content in Data, where a reader or base64 held it.
func (f File) loaded(limits Limits, path string, notes *warnings) (File, *Error) {
	switch {
	case len(f.Data) > 0:
	case f.Reader != nil:
		data, err := readAtMost(f.Reader, limits.requestBytes(), path)
		if err != nil {
			return f, AsError(err)
		}
		f.Data = data
	case f.Base64 != "" || media.IsDataURL(f.URL):
		text := cmp.Or(f.Base64, f.URL)
		data, err := media.Decode(text)
		if err != nil && (f.URL == "" || text == f.URL) {
			return f, invalid(path, "%s is %v", f.title(), err)
		}
		if err != nil {
			notes.add(WarnFileURLUsed, path, "the base64 of %s is %v; its url is used", f.title(), err)
			f.Base64 = ""
			return f.loaded(limits, path, notes)
		}
		label, _ := media.Split(text)
		f.Data, f.MediaType = data, cmp.Or(f.MediaType, label)
	case f.URL != "":
		return f, nil
	case f.Path != "":
		return f, invalid(path+".path", "only the agx command reads a path; send the bytes, or use agx.ReadFile in Go")
	}
	if len(f.Data) == 0 {
		return f, invalid(path, "%s is empty: give base64, buffer or url", f.title())
	}
	if len(f.Data) > limits.requestBytes() {
		return f, invalid(path, "%s is larger than the limit of %s (limits.request_bytes)", f.title(), textx.Size(limits.requestBytes()))
	}
	f.Reader, f.Base64, f.URL = nil, "", ""
	return f, nil
}

// identified returns the file with the media type that its bytes have.
func (f File) identified(path string, notes *warnings) File {
	label := media.Label(f.MediaType, f.Name)
	if f.Data == nil {
		f.MediaType = cmp.Or(label, media.OfURL(f.URL))
		return f
	}
	stated := f.MediaType != ""
	f.MediaType, f.Data = identify(label, f.Data)
	if stated && label != "" && label != f.MediaType && !media.IsText(label) {
		notes.add(WarnMediaTypeCorrected, path, "%s is labelled %s, but its bytes are %s", f.title(), label, f.MediaType)
	}
	return f
}

// identify goes by the bytes, and by the label where they prove nothing.
func identify(label string, data []byte) (string, []byte) {
	if proven := media.Sniff(data); proven != "" {
		if proven == "video/mp4" && label == "audio/mp4" { // one container for both
			return label, data
		}
		return proven, data
	}
	if label == media.PDF && media.HoldsPDF(data) {
		return label, data
	}
	if text, ok := media.AsText(data); ok {
		if !media.IsText(label) {
			label = media.Text
		}
		return label, text
	}
	if label == "" || media.IsText(label) || media.IsImage(label) || label == media.PDF {
		label = media.Binary
	}
	return label, data
}

func (f File) part(limits Limits, path string, notes *warnings) (Part, *Error) {
	f, err := f.loaded(limits, path, notes)
	if err != nil {
		return Part{}, err
	}
	if f = f.identified(path, notes); f.Data != nil {
		return mediaPart(f.MediaType, media.DataURL(f.MediaType, f.Data), f.Name), nil
	}
	if !isFetchable(f.URL) {
		return Part{}, invalid(path+".url", "%q is not an address that a provider can fetch", textx.Excerpt(f.URL, 60))
	}
	return mediaPart(cmp.Or(f.MediaType, "image/"), f.URL, f.Name), nil
}

func mediaPart(mediaType, address, name string) Part {
	if media.IsImage(mediaType) {
		return Part{Type: PartImage, ImageURL: address}
	}
	return Part{Type: PartFile, FileURL: address, Name: name}
}

func isFetchable(address string) bool {
	scheme, _, found := strings.Cut(address[:min(len(address), 10)], "://")
	scheme = strings.ToLower(scheme)
	return found && (scheme == "https" || scheme == "http")
}

// cleanAddress returns a part's data URL in its standard form, with the media type of its bytes.
func cleanAddress(p *Part) (address, mediaType string, err error) {
	address = p.address()
	label, payload := media.Split(address)
	standard, err := media.Standard(payload)
	if err != nil {
		return "", "", errors.New("its content is " + err.Error())
	}
	if mediaType = media.SniffBase64(standard); mediaType == "" {
		data, _ := base64.StdEncoding.DecodeString(standard) // Standard checked it
		mediaType, data = identify(media.Label(label, p.Name), data)
		return media.DataURL(mediaType, data), mediaType, nil
	}
	if standard != payload || address[:max(0, len(address)-len(payload))] != media.Join(mediaType, "") {
		address = media.Join(mediaType, standard)
	}
	return address, mediaType, nil
}

// refusal says why the API cannot take an attachment, or returns "".
func (d *Dialect) refusal(mediaType, address string) string {
	isImage := media.IsImage(mediaType)
	if !media.IsDataURL(address) {
		if !isImage && d.NoFileURLs {
			return "this provider cannot fetch a file by its address; send its bytes"
		}
		return ""
	}
	accepted := d.MediaTypes == nil || media.IsText(mediaType)
	for _, t := range d.MediaTypes {
		accepted = accepted || t == mediaType || (strings.ContainsAny(t[max(0, len(t)-1):], "/.") && strings.HasPrefix(mediaType, t))
	}
	if !accepted {
		return fmt.Sprintf("this provider does not take %s; it takes text in UTF-8 or UTF-16, %s", mediaType, strings.Join(d.MediaTypes, ", "))
	}
	limit := d.MaxFileBase64
	if isImage {
		limit = d.MaxImageBase64
	}
	if _, payload := media.Split(address); limit > 0 && len(payload) > limit {
		return fmt.Sprintf("it is %s as base64, over this provider's limit of %s", textx.Size(len(payload)), textx.Size(limit))
	}
	return ""
}
