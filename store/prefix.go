package store

import (
	"context"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// IDKind says what an id is of.
type IDKind string

// The kinds that [Store.Candidates] takes.
const (
	ConversationIDs IDKind = "conversation"
	RunIDs          IDKind = "run"
	KeyIDs          IDKind = "key"
)

// Candidate is something whose id a person may have meant.
type Candidate struct {
	// ID is the whole id.
	ID string
	// Title tells it from the others, in words that may change between releases. It may be empty.
	Title string
}

// Candidates returns what has an id that begins with a prefix as it is, in lower case or in upper case. It returns up
// to limit for each of those spellings, and among them any whose whole id that is. No character is a wildcard, and an
// empty prefix finds nothing. An unknown kind, or a limit below 1, gives an error of kind invalid_input.
func (s *Store) Candidates(ctx context.Context, kind IDKind, prefix string, limit int) ([]Candidate, error) {
	find := prefixQueries[kind]
	if find == nil || limit < 1 {
		return nil, errs.Invalid("", "candidates need a known kind of id, and a limit above 0")
	}
	spellings := []string{prefix, strings.ToLower(prefix), strings.ToUpper(prefix)}
	slices.Sort(spellings)
	spellings = slices.Compact(spellings)

	var found []Candidate
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		found = nil
		for _, spelling := range spellings {
			for _, row := range find(tx, s.scope(), spelling, limit) {
				found = append(found, Candidate(row))
			}
		}
		return nil
	})
	return found, err
}

var prefixQueries = map[IDKind]func(*storage.Tx, storage.Scope, string, int) []storage.Candidate{
	ConversationIDs: (*storage.Tx).ConversationsByPrefix,
	RunIDs:          (*storage.Tx).RunsByPrefix,
	KeyIDs:          (*storage.Tx).KeysByPrefix,
}
