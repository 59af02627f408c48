package server

import (
	"cmp"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

var errEndUserSearch = forbidden("an end user cannot search, since that would also find what tools have said")

func (s *Server) listConversations(h *httpRequest) error {
	q := h.query()
	filter := store.Filter{
		Search:     cmp.Or(q.text("q"), q.text("search")),
		Model:      q.text("model"),
		Status:     agx.Status(q.text("status")),
		FailedCall: q.boolean("failed_call"),
		Since:      q.time("since"),
		Until:      q.time("until"),
		Limit:      q.count("limit"),
		Cursor:     q.text("cursor"),
	}
	if q.err != nil {
		return q.err
	}

	if h.isEndUser() && filter.Search != "" {
		return errEndUserSearch
	}

	page, err := h.store().List(h.ctx, filter)
	if err != nil {
		return h.fromStore(err)
	}
	if h.isEndUser() {
		for i := range page.Conversations {
			page.Conversations[i].Metadata = nil
		}
	}
	return replyJSON(h, http.StatusOK, page)
}

func (s *Server) readConversation(h *httpRequest) error {
	withLinks, err := h.wantsLinks()
	if err != nil {
		return err
	}
	read := h.store().Conversation
	measure := (*storage.Tx).ConversationSize
	if withLinks {
		read = h.store().Outline
		measure = (*storage.Tx).OutlineSize
	}

	if err := h.holdConversation(h.id(), measure); err != nil {
		return err
	}
	conversation, err := read(h.ctx, h.id())
	if err != nil {
		return h.fromStore(err)
	}

	hideInCalls(conversation.Calls)
	if withLinks {
		linkMedia(conversation)
	}
	if h.isEndUser() {
		conversation.Messages = onlySaid(conversation.Messages)
		conversation.Calls = []store.Call{}
		conversation.Metadata = nil
	}
	return replyLargeJSON(h, conversation)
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

	id := ids.Ordered()
	err := s.db.Write(h.ctx, func(tx *storage.Tx) error {
		source, err := tx.Conversation(h.scope(), h.id())
		if err != nil {
			return err
		}
		length := cmp.Or(body.Length, &source.Length)
		return tx.SaveFork(id, source, *length)
	})
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusCreated, map[string]string{"id": id})
}
