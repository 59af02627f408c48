package server

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Every caller is described by an access.Key, so that the routes need not know how it was recognised. There are three
// ways, and the first that applies decides:
//
//  1. The program has its own sign-in, Options.SignIn or Owner. The store's keys are then not looked at.
//  2. The store has never had a key, and the request comes straight from this machine. The caller is an admin.
//  3. The request carries the secret of a key. That is looked up every time, so that revoking it takes effect at once.
//
// The scopes of the key say what the caller may do, and its owner says to whose data. No route checks the owner: each
// works on the view of the store or of the runner that is given below, in which other owners' data does not exist.

// localUser is the caller on a server with no keys. Nothing may change it.
var localUser = &access.Key{Name: "local user", Scopes: []string{access.ScopeAdmin}}

// authenticate returns the caller's key. If the store cannot be read, nobody is let in.
func (h *httpRequest) authenticate() (*access.Key, error) {
	if h.server.opts.SignIn != nil {
		if err := h.joinLine(); err != nil {
			return nil, err
		}
		defer h.leaveLine()
		return h.signIn()
	}

	if isLocal(h.r) {
		required, err := h.keysRequired()
		if err != nil {
			return nil, err
		}
		if !required {
			return localUser, nil
		}
	}

	secret := secretOf(h.r)
	if secret == "" {
		return nil, unauthenticated("send an API key as Authorization: Bearer KEY; agx keys create makes one")
	}
	return h.lookUpKey(secret)
}

// lookUpKey takes a query, and those must be bounded: by its owner's slots for a secret that was good the last time,
// and by the line for any other.
func (h *httpRequest) lookUpKey(secret string) (*access.Key, error) {
	owners := &h.server.ownerOfSecret
	hash := sha256.Sum256([]byte(secret))
	owner, known := owners.Load(hash)
	if known {
		if err := h.takeSlot(owner.(string)); err != nil {
			return nil, err
		}
	} else {
		if err := h.joinLine(); err != nil {
			return nil, err
		}
		defer h.leaveLine()
	}

	key, err := access.Authenticate(h.ctx, h.server.db, secret)
	if err != nil {
		return nil, h.fromStore(err)
	}
	if key == nil {
		owners.Delete(hash)
		return nil, unauthenticated("the API key is unknown or revoked, or has expired")
	}
	if !known {
		owners.Store(hash, key.Owner)
	}
	if !known && !key.ExpiresAt.IsZero() { // short-lived keys would otherwise fill the map
		time.AfterFunc(time.Until(key.ExpiresAt), func() { owners.Delete(hash) })
	}
	return key, nil
}

// signIn makes up a key for the caller that the program recognises.
func (h *httpRequest) signIn() (*access.Key, error) {
	caller, err := h.server.opts.SignIn(h.r)
	if err != nil {
		return nil, unauthenticated(err.Error())
	}
	// A missing header must not become an owner that all such callers share.
	if !access.ValidOwner(caller.Owner) {
		return nil, unauthenticated("the caller is not signed in")
	}

	wanted := access.Key{
		Name:      cmp.Or(caller.Name, caller.Owner),
		Owner:     caller.Owner,
		Teams:     caller.Teams,
		Models:    caller.Models,
		Values:    caller.Values,
		CapUSD:    caller.CapUSD,
		PerMinute: caller.PerMinute,
	}
	for _, scope := range caller.Scopes {
		wanted.Scopes = append(wanted.Scopes, string(scope))
	}
	if wanted.Scopes == nil {
		wanted.Scopes = []string{access.ScopeChat}
	}
	key, err := access.SignIn(h.ctx, h.server.db, wanted)
	if errors.Is(err, agx.KindInvalidInput) { // the mistake is the program's, and not the client's
		return nil, errors.New("SignIn: " + agx.AsError(err).Message)
	}
	if err != nil {
		return nil, h.fromStore(err)
	}
	return key, nil
}

// keysRequired reports whether the store has ever had a key. Revoking the last one must not open the server, so a yes
// is remembered. A no is not, since another process may make the first key at any time.
func (h *httpRequest) keysRequired() (bool, error) {
	if h.server.hasKeys.Load() {
		return true, nil
	}
	found, err := access.Any(h.ctx, h.server.db)
	if err != nil {
		return false, h.fromStore(err)
	}
	if found {
		h.server.hasKeys.Store(true)
	}
	return found, nil
}

// isLocal reports whether a request was made on this machine. What a proxy here passes on arrives from loopback too,
// so any sign of one counts against it.
func isLocal(r *http.Request) bool {
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"} {
		if r.Header.Get(name) != "" {
			return false
		}
	}
	return isLoopback(r.RemoteAddr) && isLoopback(r.Host)
}

// secretOf returns a request's bearer token, or else its X-Api-Key, or "".
func secretOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return strings.TrimSpace(cmp.Or(token, r.Header.Get("X-Api-Key")))
}

func (h *httpRequest) isAdmin() bool { return h.key.Has(access.ScopeAdmin) }

// store returns the view of the store that the caller may see: its owner's, with its users' if it can mint their keys,
// or for an admin the whole.
func (h *httpRequest) store() *store.Store {
	if h.isAdmin() {
		return h.server.opts.Store
	}
	view := h.server.opts.Store.As(h.key.Owner)
	h.showUsersIn(view)
	return view
}

func (h *httpRequest) showUsersIn(view *store.Store) {
	if h.key.Has(access.ScopeMint) {
		storage.ShowUsers(view)
	}
}

// scope is that view, as package storage takes it.
func (h *httpRequest) scope() storage.Scope { return storage.ScopeOf(h.store()) }

// runner is to runs as store is to conversations.
func (h *httpRequest) runner() *agent.Runner {
	if h.isAdmin() {
		return h.server.opts.Runner
	}
	runner := h.server.opts.Runner.As(h.key.Owner)
	h.showUsersIn(runner.Store())
	return runner
}
