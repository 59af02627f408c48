// Package access keeps the server's API keys, and holds the calls made with each to its model list and its spend cap.
//
// Begin with key.go for what a key is, and keys.go for making, finding, changing and revoking one. Package store
// offers that to programs. The server then puts the key in the request's context, where [Guard], in guard.go, finds it
// before each call to a provider. What a call is expected to cost, and what it is charged, is in spend.go.
// How caps and rates hold across servers is in reserve.go, and why their writes wait in line is in line.go.
package access
