// Package batchsteps lets package providerbatch use the two halves of a Client's work by themselves: what comes before
// a call, and what comes after. They are no part of package agx's API, so it leaves them here.
//
// Package agx imports this one, which so cannot name its types. Package providerbatch states the methods that it needs.
package batchsteps

var provided any

// Provide is for package agx, when the program starts.
func Provide[Steps any](steps Steps) { provided = steps }

// As returns what was provided. It panics if that lacks one of the interface's methods.
func As[Steps any]() Steps { return provided.(Steps) }
