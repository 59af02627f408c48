package server

import (
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// readCallRequest gives the whole request of a stored call.
func (s *Server) readCallRequest(h *httpRequest) error {
	if h.isEndUser() {
		return forbidden("an end user is not shown requests, since they hold instructions and what tools have said")
	}
	withLinks, err := h.wantsLinks()
	if err != nil {
		return err
	}

	stored, err := h.loadCallRequest(withLinks)
	if err != nil {
		return err
	}
	// A run's request has its team's instructions and tools, which the conversation does not show.
	if stored.Team != "" {
		if err := access.CheckTeam(h.ctx, stored.Team); err != nil {
			return err
		}
	}
	req, err := stored.Decode()
	if err != nil {
		return h.fromStore(err)
	}

	// They were masked when they were recorded, but an import may hold anything.
	req.ProviderOptions = sent.MaskOptions(req.ProviderOptions)
	if withLinks {
		linkRequestMedia(req)
	}
	return replyLargeJSON(h, req)
}

// loadCallRequest makes room for the whole conversation, since a request is put together from its messages and calls.
func (h *httpRequest) loadCallRequest(withLinks bool) (*sent.Stored, error) {
	load := sent.Load
	measure := (*storage.Tx).ConversationSize
	if withLinks {
		load = sent.LoadForShowing
		measure = (*storage.Tx).OutlineSize
	}
	if err := h.holdConversation(h.id(), measure); err != nil {
		return nil, err
	}

	var stored *sent.Stored
	err := h.server.db.Read(h.ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(h.scope(), h.id())
		if err != nil {
			return err
		}
		stored, err = load(tx, c, h.r.PathValue("call"))
		return err
	})
	if err != nil {
		return nil, h.fromStore(err)
	}
	return stored, nil
}
