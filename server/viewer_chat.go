package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/storage"
)

// openConversation makes an empty one. A chat then knows where its first request is stored, even if that is stopped.
func (s *Server) openConversation(x *httpapi.Exchange) error {
	id, err := x.Store().As(x.Key.Owner).Create(x.Ctx)
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusCreated, map[string]string{"id": id})
}

// dropUnusedConversation deletes one whose first request was refused, and leaves any other as it is.
func (s *Server) dropUnusedConversation(x *httpapi.Exchange) error {
	mark, err := readMark(x)
	if err != nil {
		return err
	}
	if mark.length > 0 || mark.calls > 0 || mark.lastRun != "" {
		return &agx.Error{Kind: httpapi.KindConflict, Message: "the conversation is in use"}
	}
	return s.deleteConversation(x)
}

// mark is what a conversation cannot change without changing.
type mark struct {
	updated       int64
	length, calls int
	lastRun       string
}

// serveMark spares a page that is open the reading of a long conversation that has not changed.
func (s *Server) serveMark(x *httpapi.Exchange) error {
	mark, err := readMark(x)
	if err != nil {
		return err
	}
	return httpapi.ReplyJSON(x, http.StatusOK, fmt.Sprint(mark))
}

func readMark(x *httpapi.Exchange) (m mark, err error) {
	err = x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(x.Scope(), pathID(x))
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
		return mark{}, x.FromStore(err)
	}
	return m, nil
}

// serveAnswerer names the provider and the model to which a message that names none would go, or gives "".
func (s *Server) serveAnswerer(x *httpapi.Exchange) error {
	call, err := x.Store().LastAnswer(x.Ctx, pathID(x), agx.TypeText)
	if err != nil && !errors.Is(err, agx.KindInvalidInput) { // with that kind, nobody knows
		return x.FromStore(err)
	}

	name := ""
	isChat := call != nil && call.Type != agx.TypeImage && call.Type != agx.TypeTranscription
	if isChat && !isEndUser(x) {
		name = strings.TrimPrefix(call.Provider+":"+call.Model, ":")
	}
	return httpapi.ReplyJSON(x, http.StatusOK, name)
}

// serveDefaultModel names the model with which a new chat begins, or gives "" if the client has none for the caller.
func (s *Server) serveDefaultModel(x *httpapi.Exchange) error {
	target, err := x.Front.Client.Resolve("")
	if err == nil && target.Pool != "" && !isEndUser(x) { // the members that the key may not use are passed over
		return httpapi.ReplyJSON(x, http.StatusOK, target.Pool)
	}
	if err != nil || isEndUser(x) || !x.Key.Allows(target.Provider, target.Model) {
		return httpapi.ReplyJSON(x, http.StatusOK, "")
	}
	bare, err := x.Front.Client.Resolve(target.Model)
	if err == nil && bare.Provider == target.Provider && bare.Model == target.Model {
		return httpapi.ReplyJSON(x, http.StatusOK, target.Model)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, target.Provider+":"+target.Model)
}
