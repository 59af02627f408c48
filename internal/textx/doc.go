// Package textx reads text as people save it, and shapes it for error messages.
//
// The helpers are independent of each other. decode.go converts encodings, read.go bounds input, expand.go fills in
// environment variables, and message.go and suggest.go make the pieces of a message.
package textx
