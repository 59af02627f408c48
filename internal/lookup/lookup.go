// Package lookup finds things in a store for the command line, in ways that are no part of the public API.
package lookup

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// Candidate is something whose id a person may have meant.
type Candidate = storage.Candidate

// uuid matches the ids that AGX gives conversations and runs. Any other came with an import, and may be the start of a
// second, as chat1 is of chat12.
var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsUUID reports whether an id is of the kind that AGX makes.
func IsUUID(id string) bool { return uuid.MatchString(id) }

// Conversations returns those that a text may name: the one whose whole id it is, and those with a UUID that begins
// with it, in lower or in upper case. If there are more than limit, it returns at least that many. No character is a
// wildcard, and an empty text finds nothing.
func Conversations(ctx context.Context, st *store.Store, text string, limit int) ([]Candidate, error) {
	return find(ctx, st, (*storage.Tx).ConversationsByPrefix, uuid.MatchString, text, limit)
}

// Runs is [Conversations] for runs.
func Runs(ctx context.Context, st *store.Store, text string, limit int) ([]Candidate, error) {
	return RunsOf("")(ctx, st, text, limit)
}

// RunsOf returns [Runs] for those of one team, or of any if that is empty.
func RunsOf(team string) func(ctx context.Context, st *store.Store, text string, limit int) ([]Candidate, error) {
	query := func(tx *storage.Tx, scope storage.Scope, prefix string, limit int) []Candidate {
		return tx.RunsByPrefix(scope, team, prefix, limit)
	}
	return func(ctx context.Context, st *store.Store, text string, limit int) ([]Candidate, error) {
		return find(ctx, st, query, uuid.MatchString, text, limit)
	}
}

// Keys is [Conversations] for API keys, all of whose ids AGX has made.
func Keys(ctx context.Context, st *store.Store, text string, limit int) ([]Candidate, error) {
	return find(ctx, st, (*storage.Tx).KeysByPrefix, func(string) bool { return true }, text, limit)
}

type prefixQuery func(tx *storage.Tx, scope storage.Scope, prefix string, limit int) []Candidate

func find(
	ctx context.Context, st *store.Store, query prefixQuery, isOwn func(id string) bool, text string, limit int,
) ([]Candidate, error) {
	spellings := []string{text, strings.ToLower(text), strings.ToUpper(text)}
	slices.Sort(spellings)
	spellings = slices.Compact(spellings)
	isUnnamed := func(c Candidate) bool { return c.ID != text && !isOwn(c.ID) }

	var found []Candidate
	err := storage.Of(st).Read(ctx, func(tx *storage.Tx) error {
		found = nil
		for _, spelling := range spellings {
			// Imported ids may fill a page, and must not hide that a start fits two others.
			for size := limit; ; size *= 8 {
				page := query(tx, storage.ScopeOf(st), spelling, size)
				isAll := len(page) < size
				page = slices.DeleteFunc(page, isUnnamed)
				if isAll || len(page) >= limit {
					found = append(found, page...)
					break
				}
			}
		}
		return nil
	})
	return found, err
}

// PrepareSearch indexes what a search would otherwise have to index first. It may run beside any other work.
func PrepareSearch(ctx context.Context, st *store.Store) error {
	return storage.Of(st).UpdateSearchIndex(ctx)
}

// HoldsEvaluation reports whether a conversation's newest run is an evaluation, or a trial of one.
func HoldsEvaluation(ctx context.Context, st *store.Store, conversation string) (holds bool, err error) {
	err = storage.Of(st).Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(storage.ScopeOf(st), conversation)
		if err != nil {
			return err
		}
		run := tx.LastRun(c)
		holds = run != nil && storage.IsEvaluations(run.Team)
		return nil
	})
	return holds, err
}
