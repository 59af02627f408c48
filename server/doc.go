// Package server serves AGX over HTTP: requests, conversations, runs and usage under /api/v1/, and a web viewer at /.
// [New] returns the handler, and /openapi.json describes its routes.
//
// Until the store has an API key, the handler answers the local machine only. Once it has one, every route with data
// needs a key. A program with its own sign-in sets Owner in [Options] instead.
//
// # A request's path
//
// Begin reading at routes.go, for the list of routes. The steps that all of them share are in internal/httpapi.
//
//  1. server.go gives the request to its route.
//  2. httpapi checks the site, the caller, the limits and the query, and sees to an idempotency key.
//  3. The route's function reads its input with query.go, body.go and upload.go, and does its work. The functions are
//     in requests.go, conversations.go, media.go, runs.go, run_decisions.go, run_events.go, info.go and health.go.
//  4. redact.go keeps the server's own secrets out of stored runs and calls, and end_user.go says what an end user is
//     shown of them.
//  5. httpapi sends the reply or the error, logs the request, and has metrics.go count it.
//
// The remaining routes are the viewer's, which viewer.go lists, and the API's description, in openapi.go.
package server
