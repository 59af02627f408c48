package server

import (
	"cmp"
	"net/http"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

var errEndUserSearch = httpapi.Forbidden("an end user cannot search, since that would also find what tools have said")

func (s *Server) listConversations(x *httpapi.Exchange) error {
	q := queryOf(x)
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

	if isEndUser(x) && filter.Search != "" {
		return errEndUserSearch
	}

	page, err := x.Store().List(x.Ctx, filter)
	if err != nil {
		return x.FromStore(err)
	}
	if isEndUser(x) {
		for i := range page.Conversations {
			page.Conversations[i].Metadata = nil
		}
	}
	return httpapi.ReplyJSON(x, http.StatusOK, page)
}

func (s *Server) readConversation(x *httpapi.Exchange) error {
	withLinks, err := wantsLinks(x)
	if err != nil {
		return err
	}
	read := x.Store().Conversation
	measure := (*storage.Tx).ConversationSize
	if withLinks {
		read = x.Store().Outline
		measure = (*storage.Tx).OutlineSize
	}

	if err := x.HoldConversation(pathID(x), measure); err != nil {
		return err
	}
	conversation, err := read(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}

	hideInCalls(conversation.Calls)
	if withLinks {
		linkMedia(conversation)
	}
	if isEndUser(x) {
		conversation.Messages = access.OnlySaid(conversation.Messages)
		conversation.Calls = []store.Call{}
		conversation.Metadata = nil
	}
	return httpapi.ReplyLargeJSON(x, conversation)
}

func (s *Server) deleteConversation(x *httpapi.Exchange) error {
	if err := x.Store().Delete(x.Ctx, pathID(x)); err != nil {
		return x.FromStore(err)
	}
	x.ReplyEmpty(http.StatusNoContent)
	return nil
}

// forkConversation starts a conversation from the first messages of another, or from all of them.
func (s *Server) forkConversation(x *httpapi.Exchange) error {
	var body struct {
		Length *int `json:"length"`
	}
	if err := decodeBody(x, &body); err != nil {
		return err
	}

	id := ids.Ordered()
	err := x.Front.DB.Write(x.Ctx, func(tx *storage.Tx) error {
		source, err := tx.Conversation(x.Scope(), pathID(x))
		if err != nil {
			return err
		}
		length := cmp.Or(body.Length, &source.Length)
		return tx.SaveFork(id, source, *length)
	})
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusCreated, map[string]string{"id": id})
}
