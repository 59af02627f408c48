package server

import (
	"net/http"
	"slices"

	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// createdKey is the only reply that has a key's secret.
type createdKey struct {
	store.Key
	Secret string `json:"secret"`
}

func (s *Server) listKeys(x *httpapi.Exchange) error {
	keys, err := x.Store().Keys(x.Ctx)
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, map[string][]store.Key{"keys": keys})
}

func (s *Server) createKey(x *httpapi.Exchange) error {
	var body keyRequest
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	wanted, err := body.key()
	if err != nil {
		return err
	}
	// From the first key on, the local user needs one too, and only an admin's leads back to these routes.
	if x.IsLocalUser() && !slices.Contains(wanted.Scopes, store.ScopeAdmin) {
		return storage.Conflictf("the first key makes this server ask everyone for one, you too; " +
			"give it the scope admin, and make other keys with it")
	}

	key, secret, err := x.Store().CreateKey(x.Ctx, wanted)
	if err != nil {
		return x.FromStore(err)
	}
	x.RememberLost() // the reply has a secret, so it is not kept for a repeat
	return httpapi.ReplyJSON(x, http.StatusCreated, createdKey{Key: key, Secret: secret})
}

func (s *Server) readKey(x *httpapi.Exchange) error {
	key, err := x.Store().Key(x.Ctx, pathID(x))
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, key)
}

func (s *Server) updateKey(x *httpapi.Exchange) error {
	var body keyLimits
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	if err := body.validate(); err != nil {
		return err
	}
	key, err := x.Store().UpdateKey(x.Ctx, pathID(x), body.update())
	if err != nil {
		return x.FromStore(err)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, key)
}

func (s *Server) revokeKey(x *httpapi.Exchange) error {
	if err := x.Store().RevokeKey(x.Ctx, pathID(x)); err != nil {
		return x.FromStore(err)
	}
	return s.readKey(x)
}
