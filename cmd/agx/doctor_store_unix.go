//go:build unix

package main

import "golang.org/x/sys/unix"

// isWriteDenied reports whether a file is closed to this user's writes, or lies on a read-only file system.
func isWriteDenied(path string) bool { return unix.Access(path, unix.W_OK) != nil }
