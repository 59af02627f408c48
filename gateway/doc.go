// Package gateway serves OpenAI's and Anthropic's APIs from any model, pool or team. A client that was written for
// either vendor needs only another base URL, and gains hand-over, fallback, caps, storage and the viewer.
//
// A [Gateway] stands beside a server, whose client, store, teams, keys and limits it shares:
//
//	srv, err := server.New(server.Options{Client: client, Store: st})
//	…
//	mux := http.NewServeMux()
//	mux.Handle("/", srv)
//	mux.Handle("/v1/", gateway.New(srv, gateway.Options{}))
//
// docs/gateway.md says what each route does, and how to point each client at it.
//
// To read the source, begin with the routes in gateway.go. A codec reads each request (protocols.go), turn.go sends it
// through the client, and reply.go has the codec write what comes back. team.go does the same for a team, memory.go
// finds the replies that a request refers to, imperfect.go takes some errors for replies, and errors.go puts the rest
// in the client's terms. Package internal/protocol/inbound explains the translation itself.
package gateway
