package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// Wherever a command takes an id, it takes the start of one, or lastWord. The functions here return the whole id. What
// matches nothing comes back as it was typed, for the command to treat as any unknown id. It is not quoted here, since
// it may be a key's secret.

const (
	// lastWord stands for the newest of its kind, unless something was imported with that very id.
	lastWord = "last"
	// maxCandidates is how many ids the error for an ambiguous start lists.
	maxCandidates = 10
)

// idSource is where the ids of one kind are found.
type idSource struct {
	noun string
	// startingWith returns more than maxCandidates if there are that many, and among them any that is the whole text.
	startingWith func(text string) ([]store.Candidate, error)
	// newest returns "" if there is none.
	newest func() (string, error)
}

func (s idSource) wholeID(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	matches, err := s.startingWith(typed)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(matches, func(m store.Candidate) bool { return m.ID == typed }) {
		return typed, nil
	}
	if strings.EqualFold(typed, lastWord) {
		return s.last()
	}

	isLonger := func(m store.Candidate) bool { return !strings.EqualFold(m.ID, typed) }
	if whole := slices.DeleteFunc(slices.Clone(matches), isLonger); len(whole) > 0 {
		matches = whole
	}
	switch len(matches) {
	case 0:
		return typed, nil
	case 1:
		return matches[0].ID, nil
	}
	return "", s.ambiguous(typed, matches)
}

func (s idSource) last() (string, error) {
	id, err := s.newest()
	if err == nil && id == "" {
		return "", usageError("there is no %s yet, so %s names none", s.noun, lastWord)
	}
	return id, err
}

func (s idSource) ambiguous(typed string, matches []store.Candidate) error {
	var list strings.Builder
	for _, match := range matches[:min(len(matches), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s  %s", match.ID, textx.Excerpt(match.Title, maxCellWidth))
	}
	if len(matches) > maxCandidates {
		list.WriteString("\n  and more")
	}
	return usageError("more than one %s has an id that begins with %q; give more of it:%s", s.noun, typed, list.String())
}

func storedIDs(ctx context.Context, st *store.Store, kind store.IDKind) idSource {
	find := func(text string) ([]store.Candidate, error) { return st.Candidates(ctx, kind, text, maxCandidates+1) }
	return idSource{noun: string(kind), startingWith: find}
}

// conversationID takes lastWord for the first conversation that agx log lists.
func conversationID(ctx context.Context, st *store.Store, typed string) (string, error) {
	source := storedIDs(ctx, st, store.ConversationIDs)
	source.newest = func() (string, error) {
		page, err := st.List(ctx, store.Filter{Limit: 1})
		if err != nil || len(page.Conversations) == 0 {
			return "", err
		}
		return page.Conversations[0].ID, nil
	}
	return source.wholeID(typed)
}

// conversationIDs looks them all up before a command acts on any, since that could change what the others stand for.
func conversationIDs(ctx context.Context, st *store.Store, typed []string) ([]string, error) {
	var ids []string
	for _, text := range typed {
		id, err := conversationID(ctx, st, text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// continuedID is conversationID for --conversation. There lastWord means what --continue does, so that it never adds to
// the conversation of a server's caller.
func continuedID(ctx context.Context, st *store.Store, typed string, namesModel bool) (string, error) {
	source := storedIDs(ctx, st, store.ConversationIDs)
	source.newest = func() (string, error) { return latestToContinue(ctx, st, namesModel) }
	return source.wholeID(typed)
}

// runID takes lastWord for the first run that agx agent list lists.
func runID(ctx context.Context, runs *agent.Runner, typed string) (string, error) {
	source := storedIDs(ctx, runs.Store(), store.RunIDs)
	source.newest = func() (string, error) {
		page, err := runs.List(ctx, agent.Filter{Limit: 1})
		if err != nil || len(page) == 0 {
			return "", err
		}
		return page[0].ID, nil
	}
	return source.wholeID(typed)
}

// findRun returns the run that an argument names.
func findRun(ctx context.Context, runs *agent.Runner, typed string) (*agent.Run, error) {
	id, err := runID(ctx, runs, typed)
	if err != nil {
		return nil, err
	}
	return runs.Get(ctx, id)
}

// keyID takes lastWord for the newest key that agx keys list lists, even if that is revoked.
func keyID(ctx context.Context, st *store.Store, typed string) (string, error) {
	source := storedIDs(ctx, st, store.KeyIDs)
	source.newest = func() (string, error) {
		keys, err := st.Keys(ctx)
		if err != nil || len(keys) == 0 {
			return "", err
		}
		return keys[len(keys)-1].ID, nil
	}
	return source.wholeID(typed)
}

// callID takes lastWord for the call that began to wait last.
//
// It looks among all the run's calls, and not only those that wait. Otherwise a command that is repeated could settle
// the next call, if that has an id with the same start.
func callID(ctx context.Context, runs *agent.Runner, run *agent.Run, typed string) (string, error) {
	source := idSource{noun: "call"}
	source.startingWith = func(text string) ([]store.Candidate, error) {
		calls, err := callsOf(ctx, runs, run)
		differs := func(call store.Candidate) bool {
			return !strings.HasPrefix(strings.ToLower(call.ID), strings.ToLower(text))
		}
		return slices.DeleteFunc(calls, differs), err
	}
	source.newest = func() (string, error) {
		if len(run.Waiting) == 0 {
			return "", usageError("no call of run %s is waiting, so %s names none", run.ID, lastWord)
		}
		newest := run.Waiting[0]
		for _, waiting := range run.Waiting {
			if !waiting.Since.Before(newest.Since) {
				newest = waiting
			}
		}
		return newest.Call, nil
	}
	return source.wholeID(typed)
}

// callsOf returns every id that a run's calls have had.
func callsOf(ctx context.Context, runs *agent.Runner, run *agent.Run) ([]store.Candidate, error) {
	var calls []store.Candidate
	seen := map[string]bool{"": true}
	err := eachEvent(ctx, runs, run, 0, func(ev agent.Event) {
		for _, id := range []string{ev.Replaces, ev.Call} {
			if !seen[id] {
				seen[id] = true
				calls = append(calls, store.Candidate{ID: id, Title: ev.Tool + " " + string(ev.Arguments)})
			}
		}
	})
	return calls, err
}

// noteWholeID says what a command is about to act on, unless the user has spelt that out.
func (a *app) noteWholeID(noun, typed, id string) {
	if id != typed {
		a.note("%s %s", noun, id)
	}
}
