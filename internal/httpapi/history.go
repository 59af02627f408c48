package httpapi

import (
	"errors"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// A request of a few bytes can load a conversation of many megabytes. So a route first asks the store how large that
// is, and charges it to the memory budget. What does not exist costs nothing here, and the route then reports it.

// HoldConversation makes room for as much of a conversation as measure counts.
func (x *Exchange) HoldConversation(id string, measure func(*storage.Tx, *storage.Conversation) int64) error {
	return x.holdMeasured(func(tx *storage.Tx) (int64, error) {
		c, err := tx.Conversation(x.Scope(), id)
		if err != nil {
			return 0, err
		}
		return measure(tx, c), nil
	})
}

// HoldJournal makes room for the entries of a run. Every route that names a run comes here, so it also refuses one of a
// team that the caller may not use.
func (x *Exchange) HoldJournal(id string) error {
	return x.holdMeasured(func(tx *storage.Tx) (int64, error) {
		run, err := tx.Run(x.Scope(), id)
		if err != nil {
			return 0, err
		}
		if err := access.CheckTeam(x.Ctx, run.Team); err != nil {
			return 0, err
		}
		return tx.JournalSize(run), nil
	})
}

// HoldLines makes room for all the lines of a run, as an evaluation has them.
func (x *Exchange) HoldLines(id string) error {
	return x.holdMeasured(func(tx *storage.Tx) (int64, error) {
		run, err := tx.Run(x.Scope(), id)
		if err != nil {
			return 0, err
		}
		return tx.LinesSize(tx.ConversationAt(run.Conversation)), nil
	})
}

func (x *Exchange) holdMeasured(measure func(*storage.Tx) (int64, error)) error {
	var size int64
	err := x.Front.DB.Read(x.Ctx, func(tx *storage.Tx) (err error) {
		size, err = measure(tx)
		return err
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return x.FromStore(err)
	}
	return x.HoldStored(size)
}

// HoldStored charges the size of something that is about to be read from the store.
//
// A conversation can grow past the whole budget, and must still be readable. So none is charged more than three
// quarters of it, which lets one such request through at a time.
func (x *Exchange) HoldStored(size int64) error {
	most := x.Front.Memory.Common.Capacity / 4 * 3
	err := x.HoldMemory(min(size, most))
	if err != nil && x.memory.urgent { // a large run must still be possible to end, though only a few at a time
		return x.HoldMemory(min(size, spareMemory/4))
	}
	return err
}
