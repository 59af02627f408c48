package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// Wherever a command takes an id, it takes the start of one, or lastWord. The functions here return the whole id. What
// matches nothing comes back as it was typed, for the command to treat as any unknown id. It is not quoted here, since
// it may be a key's secret.

const (
	// lastWord stands for the newest of its kind, unless something was imported with that very id. It passes over what
	// has an owner, since a server's callers may share the store.
	lastWord = "last"
	// maxCandidates is how many ids the error for an ambiguous start lists.
	maxCandidates = 10
	// shortestToChange is how many characters of an id a command needs if it changes something.
	shortestToChange = 4
)

// purpose says what a command wants an id for.
type purpose int

const (
	toRead purpose = iota
	toChange
)

// finder returns the ids that a text may name, as [lookup.Conversations] does.
type finder func(ctx context.Context, st *store.Store, text string, limit int) ([]lookup.Candidate, error)

// isUnknownID reports whether a whole id names nothing. A failure of the store is left for the command itself to meet.
func isUnknownID(ctx context.Context, st *store.Store, find finder, id string) bool {
	matches, err := find(ctx, st, id, 1)
	return err == nil && len(matches) == 0
}

// idSource is where the ids of one kind are found.
type idSource struct {
	noun string
	// prefix begins every id, and so says nothing of which is meant.
	prefix string
	find   finder
	// newest returns "" if there is none.
	newest func() (string, error)
}

func (s idSource) wholeID(ctx context.Context, st *store.Store, typed string, use purpose) (string, error) {
	if typed == "" {
		return "", nil
	}
	matches, err := s.find(ctx, st, typed, maxCandidates+1)
	if err != nil {
		return "", err
	}

	shortest := len(s.prefix) + shortestToChange
	switch {
	case slices.ContainsFunc(matches, func(m lookup.Candidate) bool { return m.ID == typed }):
		return typed, nil
	case strings.EqualFold(typed, lastWord):
		return s.last()
	case len(matches) == 0:
		return typed, nil
	case len(matches) > 1:
		return "", s.ambiguous(typed, matches)
	case use == toChange && len(typed) < shortest:
		const format = "to change a %s, give at least %d characters of its id; %q begins %s"
		return "", usageError(format, s.noun, shortest, typed, matches[0].ID)
	}
	return matches[0].ID, nil
}

func (s idSource) last() (string, error) {
	id, err := s.newest()
	if err == nil && id == "" {
		return "", usageError("the command line has made no %s yet, so %s names none", s.noun, lastWord)
	}
	return id, err
}

func (s idSource) ambiguous(typed string, matches []lookup.Candidate) error {
	var list strings.Builder
	for _, match := range matches[:min(len(matches), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s  %s", match.ID, textx.Excerpt(match.Title, display.CellWidth))
	}
	if len(matches) > maxCandidates {
		list.WriteString("\n  and more")
	}
	return usageError("more than one %s has an id that begins with %q; give more of it:%s", s.noun, typed, list.String())
}

func conversationID(ctx context.Context, st *store.Store, typed string, use purpose) (string, error) {
	source := idSource{noun: "conversation", find: lookup.Conversations}
	source.newest = func() (string, error) {
		page, err := st.As("").List(ctx, store.Filter{Limit: 1})
		if err != nil || len(page.Conversations) == 0 {
			return "", err
		}
		return page.Conversations[0].ID, nil
	}
	return source.wholeID(ctx, st, typed, use)
}

// conversationIDs looks them all up before a command acts on any, since that could change what the others stand for.
func conversationIDs(ctx context.Context, st *store.Store, typed []string, use purpose) ([]string, error) {
	var ids []string
	for _, text := range typed {
		id, err := conversationID(ctx, st, text, use)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// continuedID is conversationID for --conversation. There lastWord means what --continue does.
func continuedID(ctx context.Context, st *store.Store, typed string, namesModel bool) (string, error) {
	source := idSource{noun: "conversation", find: lookup.Conversations}
	source.newest = func() (string, error) { return latestToContinue(ctx, st, namesModel) }
	return source.wholeID(ctx, st, typed, toChange)
}

func runID(ctx context.Context, runs *agent.Runner, typed string, use purpose) (string, error) {
	source := idSource{noun: "run", find: lookup.Runs}
	source.newest = func() (string, error) {
		page, err := runs.As("").List(ctx, agent.Filter{Limit: 1})
		if err != nil || len(page) == 0 {
			return "", err
		}
		return page[0].ID, nil
	}
	return source.wholeID(ctx, runs.Store(), typed, use)
}

// findRun returns the run that an argument names.
func findRun(ctx context.Context, runs *agent.Runner, typed string, use purpose) (*agent.Run, error) {
	id, err := runID(ctx, runs, typed, use)
	if err != nil {
		return nil, err
	}
	return runs.Get(ctx, id)
}

// keyID takes lastWord for the newest key that agx keys list lists, even if that is revoked. Every key has an owner,
// but that list leaves out those that a server's callers have made.
func keyID(ctx context.Context, st *store.Store, typed string, use purpose) (string, error) {
	source := idSource{noun: "key", prefix: "key_", find: lookup.Keys}
	source.newest = func() (string, error) {
		keys, err := st.Keys(ctx)
		if err != nil || len(keys) == 0 {
			return "", err
		}
		return keys[len(keys)-1].ID, nil
	}
	return source.wholeID(ctx, st, typed, use)
}

// noteWholeID says what a command is about to act on, unless the user has spelt that out.
func (a *app) noteWholeID(noun, typed, id string) {
	if id != typed {
		a.note("%s %s", noun, id)
	}
}
