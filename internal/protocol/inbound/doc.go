// Package inbound holds what the codecs share for their other direction, in which AGX is the server: they read a
// client's request, and write its reply. Like the codecs, it does no I/O.
//
// A codec reads a body into a [Request] (request.go, with value.go and history.go). That holds an agx.Request, which
// takes the usual path through the Client, and beside it the client's own words. When the Client has picked a
// provider, aim.go decides what goes there:
//
//   - A provider with another protocol gets the agx.Request, and a warning names all that had no place in it.
//   - One with the client's protocol is called native. It gets the client's own words wherever neither middleware nor
//     fitting has changed what was read from them (native.go). So unknown keys and items pass through. relax.go
//     lifts those of fitting's rules that are only a guess for it.
//
// The reply is always written from AGX's events, which have been repaired and have passed the middleware. They go
// through sequence.go to a codec's [Writer], which also sees a native provider's own events, for what AGX did not read.
//
// tools.go makes plain functions of the client's tools, and seal.go lets reasoning travel through a client.
package inbound
