package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// openConversation makes an empty one. A chat then knows where its first request is stored, even if that is stopped.
func (s *Server) openConversation(h *httpRequest) error {
	id, err := h.store().As(h.key.Owner).Create(h.ctx)
	if err != nil {
		return h.fromStore(err)
	}
	return replyJSON(h, http.StatusCreated, map[string]string{"id": id})
}

// dropUnusedConversation deletes one whose first request was refused, and leaves any other as it is.
func (s *Server) dropUnusedConversation(h *httpRequest) error {
	mark, err := h.readMark()
	if err != nil {
		return err
	}
	if mark.length > 0 || mark.calls > 0 || mark.lastRun != "" {
		return &agx.Error{Kind: kindConflict, Message: "the conversation is in use"}
	}
	return s.deleteConversation(h)
}

// mark is what a conversation cannot change without changing.
type mark struct {
	updated       int64
	length, calls int
	lastRun       string
}

// serveMark spares a page that is open the reading of a long conversation that has not changed.
func (s *Server) serveMark(h *httpRequest) error {
	mark, err := h.readMark()
	if err != nil {
		return err
	}
	return replyJSON(h, http.StatusOK, fmt.Sprint(mark))
}

func (h *httpRequest) readMark() (m mark, err error) {
	err = h.server.db.Read(h.ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(h.scope(), h.id())
		if err != nil {
			return err
		}
		m = mark{updated: c.Updated, length: c.Length, calls: tx.Totals(c).Calls}
		if run := tx.LastRun(c); run != nil {
			m.lastRun = run.ID
		}
		return nil
	})
	if err != nil {
		return mark{}, h.fromStore(err)
	}
	return m, nil
}

// serveAnswerer names the provider and the model to which a message that names none would go, or gives "".
func (s *Server) serveAnswerer(h *httpRequest) error {
	call, err := h.store().LastAnswer(h.ctx, h.id(), agx.TypeText)
	if err != nil && !errors.Is(err, agx.KindInvalidInput) { // with that kind, nobody knows
		return h.fromStore(err)
	}

	name := ""
	isChat := call != nil && call.Type != agx.TypeImage && call.Type != agx.TypeTranscription
	if isChat && !h.isEndUser() {
		name = strings.TrimPrefix(call.Provider+":"+call.Model, ":")
	}
	return replyJSON(h, http.StatusOK, name)
}

// serveDefaultModel names the model with which a new chat begins, or gives "" if the client has none for the caller.
func (s *Server) serveDefaultModel(h *httpRequest) error {
	target, err := s.client.Resolve("")
	if err != nil || h.isEndUser() || !h.key.Allows(target.Provider, target.Model) {
		return replyJSON(h, http.StatusOK, "")
	}
	bare, err := s.client.Resolve(target.Model)
	if err == nil && bare.Provider == target.Provider && bare.Model == target.Model {
		return replyJSON(h, http.StatusOK, target.Model)
	}
	return replyJSON(h, http.StatusOK, target.Provider+":"+target.Model)
}
