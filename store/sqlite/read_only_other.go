//go:build !unix

package sqlite

// withoutLocks names SQLite's access to files that takes no locks.
const withoutLocks = "win32-none"

// isWriteDenied knows no more than a file's mode says.
func isWriteDenied(string) bool { return false }
