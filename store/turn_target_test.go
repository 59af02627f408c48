package store_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// chat is a user whose history the caller keeps, and who always gets the same reply.
type chat struct {
	t        *testing.T
	client   func() *agx.Client
	history  []agx.Message
	metadata map[string]string
	dropsIDs bool
	// first is the conversation of its first turn.
	first string
}

func greeted(t *testing.T, st *store.Store, dropsIDs bool, metadata map[string]string) *chat {
	c := &chat{t: t, metadata: metadata, dropsIDs: dropsIDs}
	c.client = func() *agx.Client { return scripted(st, agxtest.Reply{Text: "Welcome"}) }
	c.first = c.say("Morning")
	return c
}

// say returns the conversation that the turn was stored in.
func (c *chat) say(text string) string {
	c.t.Helper()
	c.history = append(slices.Clip(c.history), agx.User(text))
	res := answer(c.t, c.client(), agx.Request{Messages: c.history, Metadata: c.metadata})
	c.history = append(c.history, res.Messages...)
	if c.dropsIDs {
		c.history[len(c.history)-1].ID = ""
	}
	return res.Conversation
}

// wantApart takes a turn, which must begin a conversation that shows nothing of the others.
func (c *chat) wantApart(st *store.Store, others ...string) {
	c.t.Helper()
	before := export(c.t, st, others...)
	id := c.say("My door code is 4711")
	check.Equal(c.t, "the others", export(c.t, st, others...), before)

	got := load(c.t, st, id)
	check.Equal(c.t, "source", got.ForkedFrom, "")
	check.Equal(c.t, "metadata", got.Metadata, c.metadata)
	asked := len(c.history) - 1
	check.Equal(c.t, "messages", asJSON(c.t, got.Messages[:asked]), asJSON(c.t, c.history[:asked]))
	check.Equal(c.t, "the next turn's conversation", c.say("Thanks"), id)
}

func user(name string) map[string]string { return map[string]string{"user": name} }

func eachCase(t *testing.T, cases map[string]func(*testing.T, *store.Store)) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) { test(t, st.As(name)) })
		}
	})
}

func TestHistoryThatCouldBeAnothersStartsAConversation(t *testing.T) {
	eachCase(t, map[string]func(*testing.T, *store.Store){
		"two matches": func(t *testing.T, st *store.Store) {
			ida := greeted(t, st, true, nil)
			ida.wantApart(st, ida.first, greeted(t, st, true, nil).first)
		},
		"two matches, and the other's metadata by chance": func(t *testing.T, st *store.Store) {
			ida := greeted(t, st, true, map[string]string{"hour": "9"})
			other := greeted(t, st, true, map[string]string{"hour": "10"})
			ida.metadata = other.metadata
			ida.wantApart(st, other.first)
		},
		"the other has gone on": func(t *testing.T, st *store.Store) {
			other := greeted(t, st, false, nil)
			other.say("More")
			greeted(t, st, true, nil).wantApart(st, other.first)
		},
		"one match with other metadata": func(t *testing.T, st *store.Store) {
			other := greeted(t, st, true, user("max"))
			for _, metadata := range []map[string]string{user("ida"), nil} {
				ida := greeted(t, st, true, metadata)
				check.NoError(t, st.Delete(t.Context(), ida.first))
				ida.wantApart(st, other.first)
				check.NoError(t, st.Delete(t.Context(), ida.say("Bye")))
			}
		},
		"one match with another id": func(t *testing.T, st *store.Store) {
			ida := greeted(t, st, false, nil)
			other := greeted(t, st, false, nil)
			check.NoError(t, st.Delete(t.Context(), ida.first))
			ida.wantApart(st, other.first)
		},
		"one match with forks": func(t *testing.T, st *store.Store) {
			ida := greeted(t, st, true, nil)
			ida.wantApart(st, ida.first, fork(t, st, ida.first, 2))
		},
		"an example that every prompt has": func(t *testing.T, st *store.Store) {
			for _, id := range []string{"", "2", ids.UUID()} {
				example := []agx.Message{agx.User("Example " + id), agx.Assistant("Like this")}
				example[1].ID = id
				ida := greeted(t, st, true, nil)
				ida.history = example
				other := ida.say("First")
				ida.history = example
				ida.wantApart(st, other)
			}
		},
		"one reply from a cache": func(t *testing.T, st *store.Store) {
			var kept *agx.Response
			cache := agx.Middleware{Call: func(ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error)) (_ *agx.Response, err error) {
				if len(call.Request.Messages) > 1 {
					return next(ctx)
				}
				if kept == nil {
					kept, err = next(ctx)
				}
				return kept, err
			}}
			ida := chat{t: t, client: func() *agx.Client {
				return agxtest.Script(agxtest.Reply{Text: "Welcome"}).Client().With(st.Recorder(), cache)
			}}
			other := ida
			ida.say("Morning")
			ida.wantApart(st, other.say("Morning"))
		},
	})
}

func TestHistoryThatCanBeNobodyElsesJoinsItsConversation(t *testing.T) {
	eachCase(t, map[string]func(*testing.T, *store.Store){
		"by its id, whatever the metadata": func(t *testing.T, st *store.Store) {
			chats := []*chat{greeted(t, st, false, nil), greeted(t, st, false, nil), greeted(t, st, false, nil)}
			for turn := range 2 {
				for _, c := range chats {
					c.metadata = map[string]string{"turn": fmt.Sprint(turn)}
					check.Equal(t, "conversation", c.say("More"), c.first)
				}
			}
			chats[1].history = chats[1].history[:2]
			check.Equal(t, "the source of an edit", load(t, st, chats[1].say("Edited")).ForkedFrom, chats[1].first)
		},
		"as the only match": func(t *testing.T, st *store.Store) {
			ida := greeted(t, st, true, user("ida"))
			ida.history[1].ID = "2"
			check.Equal(t, "conversation", ida.say("More"), ida.first)
			ida.history = ida.history[:2]
			check.Equal(t, "the source of an edit", load(t, st, ida.say("Edited")).ForkedFrom, ida.first)
		},
		"by an id that forks share, only with its metadata": func(t *testing.T, st *store.Store) {
			template := greeted(t, st, false, nil)
			fork(t, st, template.first, 2)
			ida := *template
			ida.metadata = user("ida")
			check.Equal(t, "source", load(t, st, ida.say("Mine")).ForkedFrom, template.first)
			check.Equal(t, "conversation", template.say("More"), template.first)
		},
	})
}

func TestConversationsThatAreKeptApartStillShareStorage(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const turns = 20
		ida := greeted(t, st, true, nil)
		var conversations []string
		for turn := range turns {
			ida.metadata = map[string]string{"request": fmt.Sprint(turn)}
			conversations = append(conversations, ida.say(fmt.Sprint("Turn ", turn)))
		}
		check.Equal(t, "stored messages", rows(t, st, "agx_messages"), 2+3*turns)

		for _, id := range append(conversations[:turns-1:turns-1], ida.first) {
			check.NoError(t, st.Delete(t.Context(), id))
		}
		check.Equal(t, "messages", transcript(only(t, st).Messages), transcript(ida.history))
	})
}

func TestSharedStorageDoesNotSayWhoAnswers(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		client, _ := servers(t, st, homeAndCloud)
		req := saying("cloud:big", "", "Morning")
		other := answer(t, client, req)
		req.Messages = append(req.Messages, agx.Assistant(other.Text()), agx.User("More"))
		req.Metadata = user("ida")
		_, err := scripted(st, agxtest.Reply{Err: agx.KindQuota}).Do(t.Context(), &agx.Request{Messages: req.Messages, Metadata: req.Metadata})
		check.ErrorIs(t, err, agx.KindQuota)

		last, err := st.LastAnswer(t.Context(), listed(t, st, store.Filter{})[0], "")
		check.NoError(t, err)
		check.Equal(t, "the last answer", last.Status, agx.StatusFailed)
	})
}

// BenchmarkSameGreeting takes the second turn of one of 10,000 conversations that began alike.
func BenchmarkSameGreeting(b *testing.B) {
	for _, engine := range stores.Engines {
		st := stores.Open(b, stores.Address(b, engine))
		var issued []string
		check.NoError(b, storage.Of(st).Write(b.Context(), func(tx *storage.Tx) error {
			for range 10_000 {
				messages := []agx.Message{agx.User("Morning"), agx.Assistant("Welcome")}
				messages[1].ID = ids.UUID()
				issued = append(issued, messages[1].ID)
				tx.SaveConversation(storage.NewConversation(ids.Ordered(), ""), storage.Encode(messages))
			}
			return nil
		}))
		for name, idOf := range map[string]func(int) string{
			"no id":  func(int) string { return "" },
			"recent": func(i int) string { return issued[len(issued)-1-i%len(issued)] },
			"oldest": func(i int) string { return issued[i%len(issued)] },
		} {
			b.Run(engine+"/"+name, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					messages := []agx.Message{agx.User("Morning"), agx.Assistant("Welcome"), agx.User("More")}
					messages[1].ID = idOf(i)
					_, err := scripted(st, agxtest.Reply{Text: "Yes"}).Do(b.Context(), &agx.Request{Messages: messages})
					check.NoError(b, err)
				}
			})
		}
	}
}

func TestNobodyJoinsAConversationThatOnlyInheritedAGreeting(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	r := newRig(t, st)
	greeted := func(question string) agx.Request {
		return agx.Request{Model: onClaude, Messages: []agx.Message{agx.User("Hi"), agx.Assistant("Welcome"), agx.User(question)}}
	}
	first := answer(t, r.Client, greeted("the first question"))
	r.sim.Inject(agxtest.Fault{Status: 400})
	_, err := r.Do(t.Context(), new(greeted("a private question")))
	check.ErrorIs(t, err, agx.KindInvalidRequest)
	check.NoError(t, st.Delete(t.Context(), first.Conversation))

	third := answer(t, r.Client, greeted("the third question"))
	check.Lacks(t, asJSON(t, load(t, st, third.Conversation)), "a private question")
}

func TestHistoryWithAnUnknownReplyJoinsNobody(t *testing.T) {
	st := stores.Open(t, stores.Address(t, "sqlite"))
	r := newRig(t, st)
	first := answer(t, r.Client, saying(onClaude, "", "Hi"))

	elsewhere := agx.Assistant("Noted")
	elsewhere.ID = ids.UUID()
	history := []agx.Message{agx.User("Hi"), agx.Assistant(first.Text()), agx.User("My secret"), elsewhere, agx.User("And?")}
	answer(t, r.Client, agx.Request{Model: onClaude, Messages: history})
	check.Equal(t, "the first conversation's length", load(t, st, first.Conversation).Length, 2)
}
