package httpapi

import (
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
)

// What a route may need in place of one of the scopes of package access.
const (
	// Public routes hold no data. They need no key, and take no slot, so that a probe gets through a full server.
	Public = "public"
	// AnyKey routes only read, which every key may do with its owner's data.
	AnyKey = "any"
)

// Route is a method and a path, with the function that answers it.
type Route struct {
	// Pattern is as http.ServeMux takes it. It also names the route in the log and in the metrics.
	Pattern string
	// Needs is the scope that the caller must have, or Public, or AnyKey.
	Needs string
	// Serve either sends the reply, or returns an error without having sent anything. It is also called for a repeat of
	// a request whose outcome was a model's reply or a run: see [Earlier].
	Serve func(*Exchange) error
	// ReplyError, if it is not nil, sends an error in place of [ErrorBody]. It is called only if nothing has been sent,
	// with an error that the client may see. The Exchange's Key may be nil.
	//
	// Such a route speaks another protocol, whose replies may hold a conversation's content. So none is stored with an
	// idempotency key, and only a success that was a model's reply or a run can be given again.
	ReplyError func(x *Exchange, e *agx.Error)

	// Query names the parameters that it reads, with spaces between them. Any other is refused.
	Query string
	// AnyQuery routes do not have their parameters checked.
	AnyQuery bool
	// AnyForm routes take a multipart body with any fields, which they read with [Exchange.ReadForm].
	AnyForm bool

	// Urgent routes are served even when the server is full, or the key is over its rate: a caller must always be able
	// to stop spending.
	Urgent bool
	// Unrated routes only prepare for a request that does count against the key's rate.
	Unrated bool
	// SkipsKeyStep is for a POST that changes nothing, or that finds its idempotency key itself.
	SkipsKeyStep bool
}

// sharesKeyStep reports whether the shared steps see to the route's Idempotency-Key, as they do for all that change
// something.
func (rt *Route) sharesKeyStep() bool {
	return rt.Needs != Public && !strings.HasPrefix(rt.Pattern, http.MethodGet) && !rt.SkipsKeyStep
}

// isRated reports whether a request counts against its key's rate.
func (rt *Route) isRated() bool {
	startsWork := rt.Needs == access.ScopeChat || rt.Needs == access.ScopeCall || rt.Needs == access.ScopeMint
	return startsWork && !rt.Urgent && !rt.Unrated
}
