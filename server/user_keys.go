package server

import (
	"cmp"
	"net/http"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// How long a user's key lasts.
const (
	defaultKeyLife = 15 * time.Minute
	longestKeyLife = 24 * time.Hour
)

// userKeyRequest is the body of a request for a user's key.
type userKeyRequest struct {
	User      string            `json:"user"`
	Scopes    []string          `json:"scopes"`
	Teams     []string          `json:"teams"`
	Models    []string          `json:"models"`
	Values    map[string]string `json:"values"`
	CapUSD    agx.USD           `json:"cap_usd"`
	PerMinute int               `json:"per_minute"`
	ExpiresIn jsonx.Duration    `json:"expires_in"`
}

// userKey is the reply.
type userKey struct {
	ID        string    `json:"id"`
	Secret    string    `json:"secret"`
	Owner     string    `json:"owner"`
	Scopes    []string  `json:"scopes"`
	ExpiresAt time.Time `json:"expires_at"`
}

// mintKey makes a short-lived key for one of the caller's users.
func (s *Server) mintKey(h *httpRequest) error {
	var body userKeyRequest
	if err := decodeBody(h, &body); err != nil {
		return err
	}
	// Nothing would check such a key, and its holder would have all that the caller has.
	if s.opts.SignIn != nil || h.key == localUser {
		return forbidden("only an API key can mint another, on a server that checks keys; agx keys create makes one")
	}
	life := cmp.Or(time.Duration(body.ExpiresIn), defaultKeyLife)
	if life < 0 || life > longestKeyLife {
		return errs.Invalid("expires_in", "a user's key lasts for up to %s", longestKeyLife)
	}

	key, secret, err := access.Mint(h.ctx, s.db, h.key, body.User, access.Key{
		Scopes:    body.Scopes,
		Teams:     body.Teams,
		Models:    body.Models,
		Values:    body.Values,
		CapUSD:    body.CapUSD,
		PerMinute: body.PerMinute,
		ExpiresAt: time.Now().Add(life).UTC().Truncate(time.Millisecond),
	})
	if err != nil {
		return h.fromStore(err)
	}
	h.claim.finish(outcome{Lost: true}) // the reply has a secret, so it is not kept for a repeat
	minted := userKey{ID: key.ID, Secret: secret, Owner: key.Owner, Scopes: key.Scopes, ExpiresAt: key.ExpiresAt}
	return replyJSON(h, http.StatusCreated, minted)
}
