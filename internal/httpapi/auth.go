package httpapi

import (
	"cmp"
	"context"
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
//  1. The program has its own sign-in, Options.SignIn. The store's keys are then not looked at.
//  2. The store has never had a key, and the request comes straight from this machine. The caller is an admin.
//  3. The request carries the secret of a key. That is looked up every time, so that revoking it takes effect at once.
//
// The scopes of the key say what the caller may do, and its owner says to whose data. No route checks the owner: each
// works on the view of the store or of the runner that is given below, in which other owners' data does not exist.

// localUser is the caller on a server with no keys. Nothing may change it.
var localUser = &access.Key{Name: "local user", Scopes: []string{access.ScopeAdmin}}

// authenticate returns the caller's key. If the store cannot be read, nobody is let in.
func (x *Exchange) authenticate() (*access.Key, error) {
	if x.Front.SignIn != nil {
		if err := x.joinLine(); err != nil {
			return nil, err
		}
		defer x.leaveLine()
		return x.signIn()
	}

	if isLocal(x.R) {
		required, err := x.keysRequired()
		if err != nil {
			return nil, err
		}
		if !required {
			return localUser, nil
		}
	}

	secret := secretOf(x.R)
	if secret == "" {
		return nil, unauthenticated("send an API key as Authorization: Bearer KEY; agx keys create makes one")
	}
	return x.lookUpKey(secret)
}

// lookUpKey takes a query, and those must be bounded: by its owner's slots for a secret that was good the last time,
// and by the line for any other.
func (x *Exchange) lookUpKey(secret string) (*access.Key, error) {
	owners := &x.Front.ownerOfSecret
	hash := sha256.Sum256([]byte(secret))
	owner, known := owners.Load(hash)
	if known {
		if err := x.takeSlot(owner.(string)); err != nil {
			return nil, err
		}
	} else {
		if err := x.joinLine(); err != nil {
			return nil, err
		}
		defer x.leaveLine()
	}

	key, err := access.Authenticate(x.Ctx, x.Front.DB, secret)
	if err != nil {
		return nil, x.FromStore(err)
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
func (x *Exchange) signIn() (*access.Key, error) {
	caller, err := x.Front.SignIn(x.R)
	if err != nil {
		return nil, unauthenticated(err.Error())
	}
	// A missing header must not become an owner that all such callers share.
	if !access.ValidOwner(caller.Owner) {
		return nil, unauthenticated("the caller is not signed in")
	}

	key, err := access.SignIn(x.Ctx, x.Front.DB, caller)
	if errors.Is(err, agx.KindInvalidInput) { // the mistake is the program's, and not the client's
		return nil, errors.New("SignIn: " + agx.AsError(err).Message)
	}
	if err != nil {
		return nil, x.FromStore(err)
	}
	return key, nil
}

// keysRequired reports whether the store has ever had a key. Revoking the last one must not open the server, so a yes
// is remembered. A no is not, since another process may make the first key at any time.
func (x *Exchange) keysRequired() (bool, error) {
	if x.Front.hasKeys.Load() {
		return true, nil
	}
	found, err := access.Any(x.Ctx, x.Front.DB)
	if err != nil {
		return false, x.FromStore(err)
	}
	if found {
		x.Front.hasKeys.Store(true)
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

// IsLocalUser reports whether the caller was let in because the server has no keys.
func (x *Exchange) IsLocalUser() bool { return x.Key == localUser }

// IsAdmin reports whether the caller has the scope admin.
func (x *Exchange) IsAdmin() bool { return x.Key.Has(access.ScopeAdmin) }

// Store returns the view of the store that the caller may see: its owner's, with its users' if it can mint their keys,
// or for an admin the whole.
func (x *Exchange) Store() *store.Store {
	if x.IsAdmin() {
		return x.Front.Store
	}
	view := x.Front.Store.As(x.Key.Owner)
	x.showUsersIn(view)
	return view
}

func (x *Exchange) showUsersIn(view *store.Store) {
	if x.Key.Has(access.ScopeMint) {
		storage.ShowUsers(view)
	}
}

// Scope returns the view of [Exchange.Store], as package storage takes it.
func (x *Exchange) Scope() storage.Scope { return storage.ScopeOf(x.Store()) }

// Runner is to runs as [Exchange.Store] is to conversations.
func (x *Exchange) Runner() *agent.Runner {
	if x.IsAdmin() {
		return x.Front.Runner
	}
	runner := x.Front.Runner.As(x.Key.Owner)
	x.showUsersIn(runner.Store())
	return runner
}

// RecheckKey looks the caller's key up again, for a long request. The error has kind authentication if the key was
// revoked or has expired, and is as from [Exchange.FromStore] if it cannot be read.
func (x *Exchange) RecheckKey(ctx context.Context) error {
	if x.Key.ID == "" {
		return nil // the caller was let in with no API key
	}
	key, err := access.Find(ctx, x.Front.DB, x.Key.ID)
	if err != nil {
		return x.FromStore(err)
	}
	if key == nil || key.HasExpired() {
		return unauthenticated("the API key was revoked, or has expired")
	}
	return nil
}

// KeyStillValid is RecheckKey for a stream that ends without saying why. A key that cannot be read is not valid.
func (x *Exchange) KeyStillValid(ctx context.Context) bool { return x.RecheckKey(ctx) == nil }

// IsStillAdmitted is KeyStillValid, but also notices the store's first key, after which the local user needs one too.
func (x *Exchange) IsStillAdmitted(ctx context.Context) bool {
	if !x.IsLocalUser() {
		return x.KeyStillValid(ctx)
	}
	required, err := x.keysRequired()
	return err == nil && !required
}
