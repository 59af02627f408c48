package access

import "github.com/agx-framework/agx/internal/storage"

// LineLength returns how many of a process's writes to a key are waiting or being made.
func LineLength(db *storage.DB, keyID string) int {
	lines.Lock()
	defer lines.Unlock()
	if l := lines.byID[lineID{db, keyID}]; l != nil {
		return l.length
	}
	return 0
}
