//go:build !unix

package main

// hasTypedAhead cannot tell on this system.
func (a *app) hasTypedAhead() bool { return false }
