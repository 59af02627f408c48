package server

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// How long a user's key lasts.
const (
	defaultKeyLife = 15 * time.Minute
	longestKeyLife = 24 * time.Hour
)

// userKeyRequest is the body of a request for a user's key.
type userKeyRequest struct {
	User      string            `json:"user"`
	Name      string            `json:"name"`
	Scopes    []string          `json:"scopes"`
	Teams     []string          `json:"teams"`
	Models    []string          `json:"models"`
	Values    map[string]string `json:"values"`
	CapUSD    *agx.USD          `json:"cap_usd"`
	PerMinute *int              `json:"per_minute"`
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
func (s *Server) mintKey(x *httpapi.Exchange) error {
	var body userKeyRequest
	if err := decodeBody(x, &body); err != nil {
		return err
	}
	// Nothing would check such a key, and its holder would have all that the caller has.
	if x.Front.SignIn != nil || x.IsLocalUser() {
		return httpapi.Forbidden("only an API key can mint another, on a server that checks keys; agx keys create makes one")
	}
	wanted, err := body.key(x.Front.Runner.Teams())
	if err != nil {
		return err
	}

	key, secret, err := access.Mint(x.Ctx, x.Front.DB, x.Key, body.User, wanted)
	if err != nil {
		return x.FromStore(err)
	}
	x.RememberLost() // the reply has a secret, so it is not kept for a repeat
	minted := userKey{ID: key.ID, Secret: secret, Owner: key.Owner, Scopes: key.Scopes, ExpiresAt: key.ExpiresAt}
	return httpapi.ReplyJSON(x, http.StatusCreated, minted)
}

// key returns what is asked for. It refuses an empty limit, which would be none: a back end that passes on what a user
// has left does not mean that.
func (r *userKeyRequest) key(teams []string) (access.Key, error) {
	const isEmpty = "that would allow nothing; leave it out to set no limit"
	life := cmp.Or(time.Duration(r.ExpiresIn), defaultKeyLife)
	switch {
	case life < 0 || life > longestKeyLife:
		return access.Key{}, errs.Invalid("expires_in", "a user's key lasts for up to %s", longestKeyLife)
	case r.CapUSD != nil && r.CapUSD.IsZero():
		return access.Key{}, errs.Invalid("cap_usd", isEmpty)
	case r.PerMinute != nil && *r.PerMinute == 0:
		return access.Key{}, errs.Invalid("per_minute", isEmpty)
	case r.Teams != nil && len(r.Teams) == 0:
		return access.Key{}, errs.Invalid("teams", isEmpty)
	case r.Models != nil && len(r.Models) == 0:
		return access.Key{}, errs.Invalid("models", isEmpty)
	}
	for _, team := range r.Teams {
		if !slices.Contains(teams, team) {
			return access.Key{}, errs.Invalid("teams", "there is no team %q here%s", team, textx.Suggest(team, teams))
		}
	}

	return access.Key{
		Name:      r.Name,
		Scopes:    r.Scopes,
		Teams:     r.Teams,
		Models:    r.Models,
		Values:    r.Values,
		CapUSD:    *cmp.Or(r.CapUSD, new(agx.USD)),
		PerMinute: *cmp.Or(r.PerMinute, new(int)),
		ExpiresAt: time.Now().Add(life).UTC().Truncate(time.Millisecond),
	}, nil
}
