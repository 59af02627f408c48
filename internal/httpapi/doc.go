// Package httpapi has the steps that all of AGX's HTTP routes share, whichever protocol they speak: site checks, keys
// and sign-in, limits, idempotency, streams, errors, the log and the count of requests. It has no routes of its own.
//
// A [Front] is the state that one server's routes share. Package server makes it, and another package reaches it with
// [Of]. [Front.Handler] puts the steps around a [Route], whose function is given each request as an [Exchange].
//
// # A request's path
//
// Begin reading at handle.go, which takes the steps in order, and then route.go, for what a route can ask of them:
//
//  1. trace.go finds the caller's span.
//  2. site.go refuses the request if it comes from another site's page.
//  3. auth.go finds out who is calling, and limits.go gives the request a slot from pool.go. Its scope and its rate
//     are checked. A public route skips this step.
//  4. query.go refuses an unknown parameter. idempotency.go claims its key, or has outcome.go see to a repeat.
//  5. The route's function reads its input with body.go and form.go, makes room for what it will load with history.go,
//     and asks a model through client.go.
//  6. It answers through reply.go, or through stream.go if it sends events. An error or a panic goes to errors.go,
//     which picks the status. redact.go keeps the server's own secrets out of either.
//  7. handle.go logs and counts the request, and gives back its slot and its memory.
package httpapi
