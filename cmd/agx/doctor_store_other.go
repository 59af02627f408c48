//go:build !unix

package main

// isWriteDenied cannot tell more than a file's mode does on this system.
func isWriteDenied(string) bool { return false }
