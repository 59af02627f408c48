package server

import (
	"errors"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A request of a few bytes can load a conversation of many megabytes. So a route first asks the store how large that
// is, and charges it to the memory budget. What does not exist costs nothing here, and the route then reports it.

// holdConversation makes room for as much of a conversation as measure counts.
func (h *httpRequest) holdConversation(id string, measure func(*storage.Tx, *storage.Conversation) int64) error {
	return h.holdMeasured(func(tx *storage.Tx) (int64, error) {
		c, err := tx.Conversation(h.scope(), id)
		if err != nil {
			return 0, err
		}
		return measure(tx, c), nil
	})
}

// holdJournal makes room for the entries of a run. Every route that names a run comes here, so it also refuses one of a
// team that the caller may not use.
func (h *httpRequest) holdJournal(id string) error {
	return h.holdMeasured(func(tx *storage.Tx) (int64, error) {
		run, err := tx.Run(h.scope(), id)
		if err != nil {
			return 0, err
		}
		if err := access.CheckTeam(h.ctx, run.Team); err != nil {
			return 0, err
		}
		return tx.JournalSize(run), nil
	})
}

func (h *httpRequest) holdMeasured(measure func(*storage.Tx) (int64, error)) error {
	var size int64
	err := h.server.db.Read(h.ctx, func(tx *storage.Tx) (err error) {
		size, err = measure(tx)
		return err
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return h.fromStore(err)
	}
	return h.holdStored(size)
}

// holdStored charges the size of something that is about to be read from the store.
//
// A conversation can grow past the whole budget, and must still be readable. So none is charged more than three
// quarters of it, which lets one such request through at a time.
func (h *httpRequest) holdStored(size int64) error {
	most := h.server.memory.common.capacity / 4 * 3
	err := h.holdMemory(min(size, most))
	if err != nil && h.memory.urgent { // a large run must still be possible to end, though only a few at a time
		return h.holdMemory(min(size, spareMemory/4))
	}
	return err
}
