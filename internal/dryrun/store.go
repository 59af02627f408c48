package dryrun

import "context"

// Inspection holds what the opening of a store has found, when that was to change nothing.
type Inspection struct {
	// Reached says that the database answered. The versions are those of its tables, 0 if it has none, and of the
	// newest that this program knows.
	Reached                bool
	Version, NewestVersion int
}

type inspectionKey struct{}

// Inspect returns a context with which a store is opened only for reading, and so is not migrated. The opening fills in
// the Inspection, even if it then fails. A SQLite file must exist already.
func Inspect(ctx context.Context) (context.Context, *Inspection) {
	found := new(Inspection)
	return context.WithValue(ctx, inspectionKey{}, found), found
}

// InspectionOf returns nil unless ctx comes from Inspect.
func InspectionOf(ctx context.Context) *Inspection {
	found, _ := ctx.Value(inspectionKey{}).(*Inspection)
	return found
}
