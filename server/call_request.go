package server

import (
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// readCallRequest gives the whole request of a stored call.
func (s *Server) readCallRequest(x *httpapi.Exchange) error {
	if isEndUser(x) {
		return httpapi.Forbidden("an end user is not shown requests, since they hold instructions and what tools have said")
	}
	withLinks, err := wantsLinks(x)
	if err != nil {
		return err
	}

	stored, err := loadCallRequest(x, withLinks)
	if err != nil {
		return err
	}
	// A run's request has its team's instructions and tools, which the conversation does not show.
	if stored.Team != "" {
		if err := access.CheckTeam(x.Ctx, stored.Team); err != nil {
			return err
		}
	}
	req, err := stored.Decode()
	if err != nil {
		return x.FromStore(err)
	}

	// They were masked when they were recorded, but an import may hold anything.
	req.ProviderOptions = sent.MaskOptions(req.ProviderOptions)
	if withLinks {
		linkRequestMedia(req)
	}
	return httpapi.ReplyLargeJSON(x, req)
}

// loadCallRequest makes room for the whole conversation, since a request is put together from its messages and calls.
func loadCallRequest(x *httpapi.Exchange, withLinks bool) (*sent.Stored, error) {
	load := sent.Load
	measure := (*storage.Tx).ConversationSize
	if withLinks {
		load = sent.LoadForShowing
		measure = (*storage.Tx).OutlineSize
	}
	if err := x.HoldConversation(pathID(x), measure); err != nil {
		return nil, err
	}

	var stored *sent.Stored
	err := x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(x.Scope(), pathID(x))
		if err != nil {
			return err
		}
		stored, err = load(tx, c, x.R.PathValue("call"))
		return err
	})
	if err != nil {
		return nil, x.FromStore(err)
	}
	return stored, nil
}
