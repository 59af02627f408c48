package server

import (
	"net/http"

	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/sent"
	"github.com/agx-framework/agx/internal/storage"
)

// makeCase gives a conversation's last answered turn as YAML, for a suite's list of cases.
func (s *Server) makeCase(x *httpapi.Exchange) error {
	if err := checkMayReadCases(x); err != nil {
		return err
	}
	if err := x.HoldConversation(pathID(x), (*storage.Tx).ConversationSize); err != nil {
		return err
	}
	made, err := eval.CaseFrom(x.Ctx, x.Store(), pathID(x))
	if err != nil {
		return x.FromStore(err)
	}

	// They were masked when they were recorded, but an import may hold anything.
	if made.Request != nil {
		made.Request.ProviderOptions = sent.MaskOptions(made.Request.ProviderOptions)
	}
	text, err := made.YAML()
	if err != nil {
		return err
	}
	return httpapi.ReplyJSON(x, http.StatusOK, string(text))
}
