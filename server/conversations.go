package server

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/store"
)

func (s *Server) listConversations(x *exchange) error {
	q := query{x: x}
	filter := store.Filter{
		Search: cmp.Or(q.text("q"), q.text("search")), Model: q.text("model"), Status: agx.Status(q.text("status")),
		Since: q.time("since"), Until: q.time("until"), Limit: q.count("limit"), Cursor: q.text("cursor"),
	}
	if q.err != nil {
		return q.err
	}
	page, err := x.store().List(x.ctx, filter)
	return reply(x, http.StatusOK, page, err)
}

func (s *Server) readConversation(x *exchange) error {
	c, err := x.store().Conversation(x.ctx, x.id())
	if err == nil && x.r.URL.Query().Get("media") == "links" {
		for i, m := range c.Messages {
			linkMedia(m.Content, strconv.Itoa(i))
		}
		for _, call := range c.Calls {
			for _, m := range slices.Concat(call.Input, cmp.Or(call.Response, &agx.Response{}).Messages) {
				linkMedia(m.Content, "")
			}
		}
	}
	return reply(x, http.StatusOK, c, err)
}

// linkMedia replaces each data URL by "media:TYPE;PLACE", for the media route. A call's copy has no place.
func linkMedia(parts []agx.Part, within string) {
	for i := range parts {
		p, place := &parts[i], ""
		if within != "" {
			place = within + "." + strconv.Itoa(i)
		}
		for _, address := range [...]*string{&p.ImageURL, &p.FileURL} {
			if media.IsDataURL(*address) {
				mediaType, _ := media.Split(*address)
				*address = "media:" + mediaType + ";" + place
			}
		}
		linkMedia(p.Content, place)
	}
}

// readMedia serves an attachment by its place: the message's index and the part's, as in 3.1.
func (s *Server) readMedia(x *exchange) error {
	messages, err := x.store().Messages(x.ctx, x.id())
	if err != nil {
		return err
	}
	var part agx.Part
	for _, m := range messages {
		part.Content = append(part.Content, agx.Part{Content: m.Content})
	}
	for step := range strings.SplitSeq(x.r.PathValue("place"), ".") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(part.Content) {
			part = part.Content[i]
		} else {
			part = agx.Part{}
		}
	}
	_, data := part.Media()
	if data == nil {
		return fmt.Errorf("an attachment at that place: %w", store.ErrNotFound)
	}
	// Only the bytes decide the type, and they never prove one that can hold a script.
	mediaType := cmp.Or(media.Sniff(data), media.Binary)
	if !media.IsImage(mediaType) {
		x.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": cmp.Or(part.Name, "file")}))
	}
	x.w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	x.write(http.StatusOK, mediaType, data)
	return nil
}

func (s *Server) deleteConversation(x *exchange) error {
	if err := x.store().Delete(x.ctx, x.id()); err != nil {
		return err
	}
	x.writeNothing()
	return nil
}

func (s *Server) forkConversation(x *exchange) error {
	var body struct {
		Length *int `json:"length"`
	}
	if err := decode(x, &body); err != nil {
		return err
	}
	if body.Length == nil {
		messages, err := x.store().Messages(x.ctx, x.id())
		if body.Length = new(len(messages)); err != nil {
			return err
		}
	}
	id, err := x.store().Fork(x.ctx, x.id(), *body.Length)
	return reply(x, http.StatusCreated, map[string]string{"id": id}, err)
}
