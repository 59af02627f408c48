package replycache

import "context"

// Route is what the cache must know of the way to a provider, and a preview does not show.
type Route struct {
	// Query and Headers are the configuration's, which a preview masks. A gateway may choose the model by them. They may
	// hold secrets, so only their digest is ever kept.
	Query   string
	Headers map[string][]string
	// HasRecordings says that the provider's calls are recorded or replayed. A hit would be missing from the recordings,
	// or would hide a miss.
	HasRecordings bool
}

type routeKey struct{}

// AskRoute returns a context for a preview, which fills in the Route if it is a built-in provider's.
func AskRoute(ctx context.Context) (context.Context, *Route) {
	route := new(Route)
	return context.WithValue(ctx, routeKey{}, route), route
}

// TellRoute does nothing unless ctx comes from [AskRoute].
func TellRoute(ctx context.Context, route Route) {
	if asked, ok := ctx.Value(routeKey{}).(*Route); ok {
		*asked = route
	}
}
