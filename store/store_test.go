package store_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestForkAtAnyMessage(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		messages := []agx.Message{agx.System("a"), agx.User("b"), agx.Assistant("c"), agx.User("d")}
		id := create(t, st, messages...)
		for at := range len(messages) + 1 {
			branch := fork(t, st, id, at)
			check.NoError(t, st.Append(t.Context(), branch, at, agx.User("e")))
			c := load(t, st, branch)
			check.Equal(t, "messages", transcript(c.Messages), transcript(append(messages[:at:at], agx.User("e"))))
			check.Equal(t, "origin", fmt.Sprint(c.ForkedFrom, c.ForkedAt), fmt.Sprint(id, at))
		}
		for _, at := range []int{-1, 5} {
			branch, err := st.Fork(t.Context(), id, at)
			wantError(t, "a fork outside", err, agx.KindInvalidInput)
			check.Equal(t, "its id", branch, "")
		}
		check.Equal(t, "the source", transcript(load(t, st, id).Messages), "a|b|c|d")
	})
}

func TestOneOfManyAppendsWins(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		id := create(t, st, agx.User("Hi"))
		var won atomic.Int32
		var writers sync.WaitGroup
		for range 16 {
			writers.Go(func() {
				if err := st.Append(t.Context(), id, 1, agx.Assistant("a"), agx.User("b")); err == nil {
					won.Add(1)
				} else {
					wantError(t, "a late append", err, store.ErrConflict)
				}
			})
		}
		writers.Wait()
		check.Equal(t, "winners", won.Load(), 1)
		check.Equal(t, "messages", transcript(load(t, st, id).Messages), "Hi|a|b")
	})
}

func TestMessageThatCouldNotBeReadBackIsRefused(t *testing.T) {
	nested := []agx.Part{{Type: agx.PartToolResult, Content: []agx.Part{{Type: agx.PartToolResult, Content: []agx.Part{{Type: agx.PartText}}}}}}
	bad := map[string]agx.Message{
		"no role":      {},
		"nested parts": {Role: agx.RoleTool, Content: nested},
		"deep":         {Role: agx.RoleUser, Extra: agx.Extra(`{"a":` + strings.Repeat("[", 400) + strings.Repeat("]", 400) + "}")},
	}
	stores.Each(t, func(t *testing.T, st *store.Store) {
		id := create(t, st)
		for name, m := range bad {
			_, err := st.Create(t.Context(), m)
			wantError(t, name, err, agx.KindInvalidInput)
			wantError(t, name, st.Append(t.Context(), id, 0, agx.User("Hi"), m), agx.KindInvalidInput)
		}
		check.Equal(t, "messages", only(t, st).Length, 0)
	})
}

func TestDeleteRemovesMediaThatNothingElseUses(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		source := create(t, st, showing(t, picture(1)), showing(t, picture(2)), showing(t, picture(3)))
		branch := fork(t, st, source, 1)
		other := create(t, st, showing(t, picture(2)))
		check.NoError(t, st.Delete(t.Context(), source))
		wantError(t, "a second delete", st.Delete(t.Context(), source), store.ErrNotFound)
		check.Equal(t, "pictures", rows(t, st, "agx_blobs"), 2)
		check.Equal(t, "the fork", asJSON(t, load(t, st, branch).Messages[0]), asJSON(t, showing(t, picture(1))))
		check.NoError(t, st.Delete(t.Context(), branch))
		check.Equal(t, "the other", asJSON(t, load(t, st, other).Messages[0]), asJSON(t, showing(t, picture(2))))
		check.NoError(t, st.Delete(t.Context(), other))
		wantEmpty(t, st)
	})
}

func TestRandomChangesMatchAModel(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		random := rand.New(rand.NewPCG(4, 2))
		model := map[string][]agx.Message{}
		var order []string
		const vocabulary = 30
		someMessages := func() (messages []agx.Message) {
			for range random.IntN(4) {
				text := fmt.Sprintf("w%d ", random.IntN(vocabulary))
				say := []func(string) agx.Message{agx.User, agx.Assistant}[random.IntN(2)]
				messages = append(messages, say(strings.Repeat(text, 1+400*random.IntN(2))))
			}
			return messages
		}
		compare := func() {
			word := fmt.Sprintf("w%d ", random.IntN(vocabulary))
			var holders []string
			for _, id := range slices.Sorted(maps.Keys(model)) {
				got, err := st.Messages(t.Context(), id)
				check.NoError(t, err)
				check.Equal(t, "messages", transcript(got), transcript(model[id]))
				if strings.Contains(transcript(model[id]), word) {
					holders = append(holders, id)
				}
			}
			wantIDs(t, "a search for "+word, slices.Sorted(slices.Values(listed(t, st, store.Filter{Search: word, Limit: 1000}))), holders...)
		}
		for step := 0; step < 500 && !t.Failed(); step++ {
			action := random.IntN(20)
			i := random.IntN(max(len(order), 1))
			switch {
			case action == 0 || len(order) == 0:
				messages := someMessages()
				id := create(t, st, messages...)
				order = append(order, id)
				model[id] = messages
			case action < 9:
				id := order[i]
				messages := someMessages()
				check.NoError(t, st.Append(t.Context(), id, len(model[id]), messages...))
				model[id] = slices.Concat(model[id], messages)
			case action < 15:
				source := model[order[i]]
				at := max(random.IntN(len(source)+1), random.IntN(len(source)+1))
				id := fork(t, st, order[i], at)
				order = append(order, id)
				model[id] = source[:at]
			default:
				check.NoError(t, st.Delete(t.Context(), order[i]))
				delete(model, order[i])
				order = slices.Delete(order, i, i+1)
			}
			if step%20 == 19 {
				compare()
			}
		}
		for _, id := range order {
			check.NoError(t, st.Delete(t.Context(), id))
		}
		wantEmpty(t, st)
	})
}

func TestForksSurviveConcurrentDeletesOfTheirAncestors(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for range 5 {
			history := []agx.Message{showing(t, picture(0))}
			line := []string{create(t, st, history...)}
			survivors := map[string]int{} // by id, with their lengths
			for depth := 1; depth < 6; depth++ {
				survivors[fork(t, st, line[depth-1], depth)] = depth
				line = append(line, fork(t, st, line[depth-1], depth))
				history = append(history, showing(t, picture(byte(depth%2))))
				check.NoError(t, st.Append(t.Context(), line[depth], depth, history[depth]))
			}
			leaf := fork(t, st, line[5], 6)
			late := make([]string, 3)
			var work sync.WaitGroup
			deleteAll := func(ids []string) {
				for _, id := range ids {
					work.Go(func() { wantError(t, "delete", st.Delete(t.Context(), id), nil) })
				}
			}
			deleteAll(line)
			for i := range late {
				work.Go(func() {
					var err error
					late[i], err = st.Fork(t.Context(), leaf, 2*i+1)
					wantError(t, "fork", err, nil)
				})
			}
			work.Wait()
			survivors[leaf] = 6
			for i, id := range late {
				survivors[id] = 2*i + 1
			}
			for id, length := range survivors {
				check.Equal(t, "a fork's messages", asJSON(t, load(t, st, id).Messages), asJSON(t, history[:length]))
			}
			deleteAll(slices.Collect(maps.Keys(survivors)))
			work.Wait()
			wantEmpty(t, st)
		}
	})
}

func TestOwnersSeeOnlyTheirOwn(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		ctx := t.Context()
		owners := []string{"acme", "Acme", "", "a\x00", "a\xff", "' OR ''='"}
		ids := map[string]string{}
		for _, owner := range owners { // the same history must not join another owner's conversation
			history := []agx.Message{agx.User("Hi"), agx.Assistant("Hello"), agx.User("Budget")}
			ids[owner] = answer(t, scripted(st.As(owner), agxtest.Reply{Text: "Yes"}), agx.Request{Messages: history}).Conversation
		}
		for i, owner := range owners {
			view := st.As(owner)
			foreign := ids[owners[(i+1)%len(owners)]]
			check.Equal(t, "forked from", only(t, view).ForkedFrom, "")
			wantIDs(t, "search", listed(t, view, store.Filter{Search: "budget"}), ids[owner])
			check.Equal(t, "export", export(t, view), export(t, st, ids[owner]))
			report, err := view.Usage(ctx, store.UsageQuery{})
			check.NoError(t, err)
			check.Equal(t, "calls", report.Total.Calls, 1)

			_, loadErr := view.Conversation(ctx, foreign)
			_, forkErr := view.Fork(ctx, foreign, 1)
			_, continueErr := scripted(view).Do(ctx, new(saying("", foreign, "Hi")))
			for _, err := range []error{loadErr, forkErr, continueErr, view.Append(ctx, foreign, 4), view.Delete(ctx, foreign), view.Export(ctx, io.Discard, foreign)} {
				wantError(t, "another owner's conversation", err, store.ErrNotFound)
			}
			result, _ := view.Import(ctx, strings.NewReader(export(t, st, foreign)))
			check.Equal(t, "an import over it", result, store.ImportResult{Refused: 1})
		}
		check.Equal(t, "conversations in all", len(listed(t, st, store.Filter{})), len(owners))
	})
}
