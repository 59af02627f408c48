package server

import (
	"cmp"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

func (s *Server) listConversations(h *httpRequest) error {
	q := h.query()
	filter := store.Filter{
		Search: cmp.Or(q.text("q"), q.text("search")),
		Model:  q.text("model"),
		Status: agx.Status(q.text("status")),
		Since:  q.time("since"),
		Until:  q.time("until"),
		Limit:  q.count("limit"),
		Cursor: q.text("cursor"),
	}
	if q.err != nil {
		return q.err
	}

	page, err := h.store().List(h.ctx, filter)
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusOK, page)
}

func (s *Server) readConversation(h *httpRequest) error {
	conversation, err := h.store().Conversation(h.ctx, h.id())
	if err != nil {
		return h.fromStore(err)
	}

	for i := range conversation.Calls {
		call := &conversation.Calls[i]
		call.Error = hideCause(call.Error)
	}
	if h.r.URL.Query().Get("media") == "links" {
		linkMedia(conversation)
	}
	return replyJSON(h, http.StatusOK, conversation)
}

func (s *Server) deleteConversation(h *httpRequest) error {
	if err := h.store().Delete(h.ctx, h.id()); err != nil {
		return h.fromStore(err)
	}
	h.replyEmpty(http.StatusNoContent)
	return nil
}

// forkConversation starts a conversation from the first messages of another, or from all of them.
func (s *Server) forkConversation(h *httpRequest) error {
	var body struct {
		Length *int `json:"length"`
	}
	if err := decodeBody(h, &body); err != nil {
		return err
	}
	if body.Length == nil {
		messages, err := h.store().Messages(h.ctx, h.id())
		if err != nil {
			return h.fromStore(err)
		}
		body.Length = new(len(messages))
	}

	id, err := h.store().Fork(h.ctx, h.id(), *body.Length)
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusCreated, map[string]string{"id": id})
}
