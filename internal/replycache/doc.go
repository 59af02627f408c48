// Package replycache carries, in contexts, what the parts of the reply cache tell each other.
//
// The store's middleware only offers a shelf to a call (offer.go). The client looks there in the provider's place,
// beneath all the middleware, so a key's limits, a budget and a recorder see a hit as any other call, in whatever order
// they were added. The client then notes what it has used on a trail (trail.go), by which a call's record names its
// cached reply, and a run takes back one that it has refused.
package replycache
