//go:build !unix

package sqlite

// isWriteDenied knows no more than a file's mode says.
func isWriteDenied(string) bool { return false }
