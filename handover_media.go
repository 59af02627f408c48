package agx

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// repairAttachment cleans an image or a file, and checks that the API takes it. It never returns nil.
//
// One that cannot be sent fails the request if it is new, since the question is probably about it.
// An old one must not end the conversation for good, and is replaced by a note.
func (h *handOver) repairAttachment(at position, p *Part) *Part {
	fromFiles := slices.IndexFunc(h.attachments, func(a attachment) bool { return a.address == p.address() })
	kind := KindInvalidInput
	address, mediaType, err := h.cleanAddress(at, p, fromFiles >= 0)
	if err == nil {
		kind = KindUnsupported
		err = h.model.Dialect.checkAttachment(mediaType, address)
	}
	if err == nil {
		clean := mediaPart(mediaType, address, p.Name)
		if clean.Type == p.Type && clean.ImageURL == p.ImageURL && clean.FileURL == p.FileURL {
			return p
		}
		return new(clean)
	}

	title := fileTitle(p.Name)
	path := at.path()
	if fromFiles >= 0 {
		title = fileTitle(h.attachments[fromFiles].name)
		path = filePath(h.attachments[fromFiles].index)
	}
	if isNew := fromFiles >= 0 || at.message == h.newest; isNew && h.err == nil {
		h.err = &Error{Kind: kind, Path: path, Message: title + " cannot be sent: " + err.Error()}
	}
	h.warnings.add(WarnPartDropped, at.path(), "%s was left out: %v", title, err)
	return new(textPart("[An attachment was left out here: " + title + "]"))
}

// cleanAddress returns a part's address in its standard form, with the media type of its content.
func (h *handOver) cleanAddress(at position, p *Part, alreadyClean bool) (address, mediaType string, err error) {
	address = p.address()
	switch {
	case isFetchable(address) && p.Type == PartImage:
		return address, anyImage, nil
	case isFetchable(address):
		return address, "", nil
	case alreadyClean:
		mediaType, _ = media.Split(address)
		return address, mediaType, nil
	}

	const longestHeader = 200 // so that finding the label never decodes the content
	label, _ := media.Split(address[:min(len(address), longestHeader)])
	address, mediaType, err = cleanDataURL(address, p.Name)
	if err == nil && label != "" && label != mediaType {
		h.warnings.add(WarnMediaTypeCorrected, at.path(), "it is labelled %s, but its bytes are %s", label, mediaType)
	}
	return address, mediaType, err
}

// cleanDataURL returns a data URL, or bare base64, as a standard data URL with the media type of its bytes.
// This runs on every turn for every old attachment, so one that is already clean is neither decoded nor copied.
func cleanDataURL(address, name string) (clean, mediaType string, err error) {
	label, payload := media.Split(address)
	standard, err := media.Standard(payload)
	if err != nil {
		return "", "", fmt.Errorf("its content is %w", err)
	}

	mediaType = media.SniffBase64(standard)
	if mediaType == "" { // its first bytes prove nothing, so all of it must be looked at
		data, _ := base64.StdEncoding.DecodeString(standard) // Standard has checked it
		mediaType, data = identify(media.Label(label, name), data)
		return media.DataURL(mediaType, data), mediaType, nil
	}
	header := address[:max(0, len(address)-len(payload))]
	if standard == payload && header == media.Join(mediaType, "") {
		return address, mediaType, nil
	}
	return media.Join(mediaType, standard), mediaType, nil
}

// checkAttachment says why the API cannot take an attachment.
func (d *Dialect) checkAttachment(mediaType, address string) error {
	isImage := media.IsImage(mediaType)
	if !media.IsDataURL(address) {
		if !isImage && d.NoFileURLs {
			return errors.New("this provider cannot fetch a file by its address; send its bytes")
		}
		return nil
	}
	if !d.takesMediaType(mediaType) {
		return fmt.Errorf("this provider does not take %s; it takes %s, and text in UTF-8 or with a byte order mark",
			cmp.Or(mediaType, media.Binary), strings.Join(d.MediaTypes, ", "))
	}

	most := d.MaxFileBase64
	if isImage {
		most = d.MaxImageBase64
	}
	if _, payload := media.Split(address); isOver(len(payload), most) {
		return fmt.Errorf("it is %s as base64, over this provider's limit of %s", textx.Size(len(payload)), textx.Size(most))
	}
	return nil
}

func (d *Dialect) takesMediaType(mediaType string) bool {
	if d.MediaTypes == nil || media.IsText(mediaType) {
		return true
	}
	return slices.ContainsFunc(d.MediaTypes, func(entry string) bool {
		isPrefix := strings.HasSuffix(entry, "/") || strings.HasSuffix(entry, ".")
		return entry == mediaType || (isPrefix && strings.HasPrefix(mediaType, entry))
	})
}
