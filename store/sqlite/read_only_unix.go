//go:build unix

package sqlite

import (
	"errors"
	"io/fs"
	"syscall"
)

// isWriteDenied reports whether a file is closed to this user's writes, or lies on a read-only file system.
func isWriteDenied(path string) bool {
	const forWriting = 2
	err := syscall.Access(path, forWriting)
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
