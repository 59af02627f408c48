package server

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A conversation's attachments can be far larger than its text, so a client may ask for links in their stead, and fetch
// each when it needs it. A link is "media:TYPE;PLACE". The place is a message's index and then a part's, as in 3.1,
// with one more index for a part within a tool's result.

// noPlace is the place of the copies that a call's record holds, which cannot be fetched.
const noPlace = ""

// wantsLinks reads the parameter media.
func wantsLinks(x *httpapi.Exchange) (bool, error) {
	switch queryOf(x).list("media") {
	case "":
		return false, nil
	case "links":
		return true, nil
	}
	return false, errs.Invalid("media", `expected "links"`)
}

// linkMedia replaces each data URL in a conversation by a link.
func linkMedia(conversation *store.Conversation) {
	for i, message := range conversation.Messages {
		linkParts(message.Content, strconv.Itoa(i))
	}

	for _, call := range conversation.Calls {
		for _, message := range call.Input {
			linkParts(message.Content, noPlace)
		}
		if call.Response == nil {
			continue
		}
		for _, message := range call.Response.Messages {
			linkParts(message.Content, noPlace)
		}
	}
}

// linkRequestMedia replaces each attachment of a stored request by a link.
func linkRequestMedia(req *agx.Request) {
	for _, message := range req.Messages {
		linkParts(message.Content, noPlace)
	}
	for i := range req.Files {
		linkFile(&req.Files[i])
	}
	linkFile(req.File)
	if req.Image != nil {
		linkFile(req.Image.Mask)
	}
}

// linkFile gives a file, which may be nil, a link for its URL in place of its content.
func linkFile(file *agx.File) {
	switch {
	case file == nil:
	case file.Data != nil || file.Base64 != "":
		file.URL = link(cmp.Or(file.MediaType, media.Sniff(file.Data), media.Binary), noPlace)
		file.Data = nil
		file.Base64 = ""
	default:
		file.URL = linkTo(file.URL, noPlace)
	}
}

// linkParts changes the parts of the message, or of the tool's result, that is at a place.
func linkParts(parts []agx.Part, parentPlace string) {
	for i := range parts {
		place := noPlace
		if parentPlace != noPlace {
			place = parentPlace + "." + strconv.Itoa(i)
		}

		part := &parts[i]
		part.ImageURL = linkTo(part.ImageURL, place)
		part.FileURL = linkTo(part.FileURL, place)
		linkParts(part.Content, place)
	}
}

// linkTo returns the link for a data URL, and any other address as it is.
func linkTo(address, place string) string {
	if !media.IsDataURL(address) {
		return address
	}
	mediaType, _ := media.Split(address)
	return link(mediaType, place)
}

func link(mediaType, place string) string { return "media:" + mediaType + ";" + place }

// readMedia serves the attachment that a link stands for.
func (s *Server) readMedia(x *httpapi.Exchange) error {
	part, err := readAttachment(x)
	if err != nil {
		return x.FromStore(err)
	}
	_, data := part.Media()
	if data == nil {
		return fmt.Errorf("an attachment at that place: %w", store.ErrNotFound)
	}

	// The bytes are anyone's, and are served from the viewer's origin, so they must never run as a page. Their label is
	// ignored, and sniffing finds no type that can hold a script.
	mediaType := cmp.Or(media.Sniff(data), media.Binary)
	header := x.W.Header()
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	if !media.IsImage(mediaType) {
		params := map[string]string{"filename": cmp.Or(part.Name, "file")}
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", params))
	}
	x.Reply(http.StatusOK, mediaType, data)
	return nil
}

// readAttachment returns the part at the place that the path names, and reads nothing else of its conversation.
func readAttachment(x *httpapi.Exchange) (part agx.Part, err error) {
	place := parsePlace(x.R.PathValue("place"))
	isInResult := len(place) > 2
	if isInResult && isEndUser(x) {
		return part, fmt.Errorf("an attachment at that place: %w", store.ErrNotFound)
	}
	err = x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(x.Scope(), pathID(x))
		if err != nil {
			return err
		}
		found, err := tx.FindAttachment(c, place)
		if err != nil {
			return err
		}
		if err := x.HoldStored(found.Size); err != nil {
			return err
		}
		part = tx.ReadAttachment(found)
		return nil
	})
	return part, err
}

// parsePlace returns the indexes of a place, or nil if it is none.
func parsePlace(place string) []int {
	var indexes []int
	for step := range strings.SplitSeq(place, ".") {
		i, err := strconv.Atoi(step)
		if err != nil {
			return nil
		}
		indexes = append(indexes, i)
	}
	return indexes
}
