// Package limit holds the bounds on input that several packages must agree on.
package limit

const (
	// RequestBytes is the default bound on a request's JSON, and on each file.
	RequestBytes = 128 << 20
	// Depth is the default bound on the nesting of a request's JSON, and the
	// fixed one for a schema and for a tool's arguments.
	Depth = 256
	// Values is the default bound on the number of keys and values in a request's JSON.
	Values = 1_000_000
)
