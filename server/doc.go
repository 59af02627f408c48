// Package server serves AGX over HTTP: requests, conversations, runs and usage under /api/v1/, and a web viewer at /.
// [New] returns the handler, and /openapi.json describes its routes.
//
// Until the store has an API key, the handler answers the local machine only. Once it has one, every route with data
// needs a key. A program with its own sign-in sets Owner in [Options] instead.
//
// # A request's path
//
// Begin reading at routes.go, for the list of routes, and handle.go, for the steps that all of them share:
//
//  1. server.go gives the request to its route.
//  2. site.go refuses it if it comes from another site's page.
//  3. auth.go finds out who is calling and checks the scope, and limits.go gives it a slot and counts it against the
//     key's rate. A public route skips this step.
//  4. query.go refuses an unknown parameter. idempotency.go claims its key, or has outcome.go answer a repeat.
//  5. The route's function reads its input with query.go, body.go and upload.go, makes room for what it will load with
//     history.go, and does its work. The functions are in requests.go, conversations.go, media.go, runs.go,
//     run_decisions.go, run_events.go, info.go and health.go.
//  6. It answers through reply.go, or through stream.go if it sends events. An error or a panic goes to errors.go,
//     which picks the status. redact.go keeps the server's own secrets out of either.
//  7. handle.go logs the request, counts it in metrics.go, and gives back its slot and its memory.
//
// The remaining routes are the viewer's files, in viewer.go, and the API's description, in openapi.go.
package server
