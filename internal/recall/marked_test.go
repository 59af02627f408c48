package recall_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestALossyHistoryContinuesItsConversation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g = g.speaking(messages) // so that nothing is restored
		reply := assistant(thought("hm"), text(" One"), text(" moment.\n"), call("a", "f", `{"x": 1}`), call("b", "g", `{}`))
		first := g.send(reply, user("Hi"))

		results := []agx.Message{agx.ToolResult("a", "1"), agx.ToolResult("b", "2")}
		split := []agx.Message{user("Hi"), said("One moment."), assistant(call("a", "f", `{"x":1}`), call("b", "g", `{}`))}
		split[0].Content[0].Cache = &agx.Cache{}
		second := g.send(said("Done"), slices.Concat(split, results)...)
		check.Equal(t, "the second turn's conversation", second.conversation, first.conversation)

		joined := assistant(text("One moment."), call("a", "f", `{"x":1.0}`), call("b", "g", `{}`))
		grouped := agx.Message{Role: agx.RoleTool, Content: slices.Concat(results[0].Content, results[1].Content)}
		third := g.send(said("Bye"), user("Hi"), joined, grouped, said("Done"), user("Thanks"))
		check.Equal(t, "the third turn's conversation", third.conversation, first.conversation)

		c := g.load(first.conversation)
		check.Equal(t, "what is stored", transcript(c.Messages), "Hi|(hm) One moment.\nfg|1|2|Done|Thanks|Bye")
		req, err := g.store.Request(t.Context(), c.ID, c.Calls[2].ID)
		check.NoError(t, err)
		check.Equal(t, "the last request", req.Messages, c.Messages[:6])
	})
}

func TestAnotherHistoryStartsAnew(t *testing.T) {
	showing := func(address string) agx.Message {
		m := user("Hi")
		m.Content = append(m.Content, agx.Part{Type: agx.PartImage, ImageURL: "https://example.com/" + address})
		return m
	}
	onEachEngine(t, func(_ *testing.T, g gateway) {
		asked := assistant(call("a", "f", "{}"))
		first := g.send(said("Done"), showing("1.png"), asked, agx.ToolResult("a", "1"))
		for _, start := range [][]agx.Message{
			{showing("2.png"), asked, agx.ToolResult("a", "1"), said("Done")},
			{showing("1.png"), assistant(call("a", "g", "{}")), agx.ToolResult("a", "1"), said("Done")},
			{showing("1.png"), assistant(call("b", "f", "{}")), agx.ToolResult("b", "1"), said("Done")},
			{showing("1.png"), asked, agx.ToolResult("a", "2"), said("Done")},
			{showing("1.png"), asked, agx.ToolResult("a", "1"), said("Undone")},
		} {
			g.wantApart(g.send(said("Bye"), append(start, user("More"))...), first)
		}
	})
}

func TestAConversationThatHasMovedOnIsForked(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(assistant(thought("hm"), text("Hello")), user("Hi"))
		g.send(said("A"), user("Hi"), said("Hello"), user("Go"))
		for _, answer := range []string{"B", "C"} {
			again := g.send(said(answer), user("Hi"), said("Hello"), user("Go"))
			fork := g.load(again.conversation)
			check.Equal(t, "forked from", fork.ForkedFrom, first.conversation)
			check.Equal(t, "its title", fork.Title, "Hi")
			check.Equal(t, "its messages", transcript(fork.Messages), "Hi|(hm)Hello|Go|"+answer)

			next := g.send(said("Bye"), user("Hi"), said("Hello"), user("Go"), said(answer), user("Thanks"))
			check.Equal(t, "the next turn's conversation", next.conversation, fork.ID)

			// The fork's hashes are those of its stored messages, by which other callers find it.
			client := agxtest.Script(agxtest.Reply{Text: "Yes"}).Client().With(g.store.As(g.owner).Recorder())
			res, err := client.Do(t.Context(), &agx.Request{Messages: append(g.history(next.id), user("Still there?"))})
			check.NoError(t, err)
			check.Equal(t, "an unmarked turn's conversation", res.Conversation, fork.ID)
		}
	})
}

func TestTurnsAtOnceEachKeepTheirOwnHistory(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(said("Hello "), user("Hi"))
		questions := []string{"a", "b", "c", "d"}
		var group sync.WaitGroup
		for _, question := range questions {
			group.Go(func() {
				if _, err := g.try(question, replying(said("Yes")), user("Hi"), said("Hello"), user(question)); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		for _, question := range questions {
			check.Equal(t, "the history", transcript(g.history(question)), "Hi|Hello |"+question+"|Yes")
		}
		check.Equal(t, "conversations", g.rows("agx_conversations"), len(questions))
	})
}

func TestAHistoryThatMayBeAnothersJoinsNobody(t *testing.T) {
	for name, replies := range map[string][2]agx.Message{
		"one is stored as it comes back": {said("Hello"), said("Hello\n")},
		"one is restored for both":       {assistant(thought("1"), text("Hello")), assistant(thought("2"), text("Hello"))},
	} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, g gateway) {
				ann := g.send(replies[0], user("Hi"))
				bob := g.send(replies[1], user("Hi"))
				second := g.send(said("Noted"), user("Hi"), said("Hello"), user("A secret"))
				g.wantApart(second, ann, bob)

				third := g.send(said("Bye"), user("Hi"), said("Hello"), user("A secret"), said("Noted"), user("Thanks"))
				check.Equal(t, "the third turn's conversation", third.conversation, second.conversation)
			})
		})
	}
}

func TestAHistoryFromAReplysIDJoinsItsOwnOfSeveral(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g = g.speaking(responses)
		turns := []answered{g.send(said("Hello"), user("Hi")), g.send(said("Hello"), user("Hi"))}
		for _, turn := range turns {
			next := g.send(said("Bye"), append(g.history(turn.id), user("More"))...)
			check.Equal(t, "the conversation", next.conversation, turn.conversation)
		}
	})
}

func TestOtherMetadataOrAnotherOwnerStartsAnew(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.metadata = map[string]string{"user": "ann"}
		first := g.send(said("Hello "), user("Hi"))
		history := []agx.Message{user("Hi"), said("Hello"), user("More")}
		g.wantApart(g.as("other").send(said("A"), history...), first)

		bobs := g
		bobs.metadata = map[string]string{"user": "bob"}
		g.wantApart(bobs.send(said("B"), history...), first)
		check.Equal(t, "the conversation", g.send(said("C"), history...).conversation, first.conversation)
	})
}

func TestAMarkIsOnlyForItsOwnersRecorder(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		history := []agx.Message{user("Hi")}
		client := agxtest.Script(agxtest.Reply{Text: "Hello"}).Client().With(g.store.As("other").Recorder())
		_, err := client.Do(g.turn(history...).Mark(t.Context(), "id"), &agx.Request{Messages: history})
		check.NoError(t, err)
		check.Equal(t, "handles", g.rows("agx_handles"), 0)
	})
}

func TestAFailedTurnLeavesItsConversationToGoOn(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(said("Hello "), user("Hi"))
		history := []agx.Message{user("Hi"), said("Hello"), user("More")}
		_, err := g.try("failed", agxtest.Reply{Err: agx.KindInvalidRequest}, history...)
		check.ErrorIs(t, err, agx.KindInvalidRequest)
		g.wantUnknown("failed")

		check.Equal(t, "the conversation", g.send(said("Yes"), history...).conversation, first.conversation)
		c := g.load(first.conversation)
		check.Equal(t, "the failed call's input", transcript(c.Calls[1].Input), "More")
		check.Equal(t, "the messages", transcript(c.Messages), "Hi|Hello |More|Yes")
	})
}

func TestMessagesThatMiddlewareChangedAreStoredAsTheyWereSent(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		guarded := g
		guarded.outer = editing(func(history []agx.Message) []agx.Message {
			history[0] = user(strings.ReplaceAll(history[0].Text(), "1234", "****"))
			return slices.Insert(history, 0, agx.System("Be kind"))
		})
		first := guarded.send(assistant(thought("hm"), text("Hello")), user("PIN 1234"))
		history := []agx.Message{user("PIN 1234"), said("Hello"), user("More")}
		second := guarded.send(said("Yes"), history...)
		check.Equal(t, "the conversation", second.conversation, first.conversation)
		check.Equal(t, "the messages", transcript(g.history(second.id)), "Be kind|PIN ****|(hm)Hello|More|Yes")

		unguarded := g.send(said("No"), history...)
		check.Equal(t, "the messages without it", transcript(g.history(unguarded.id)), "PIN 1234|(hm)Hello|More|No")
	})
}

func TestAMarkedRequestMayNameItsConversation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(said("Hello"), user("Hi"))
		added := []agx.Message{user("More")}
		client := agxtest.Script(agxtest.Reply{Text: "Yes"}).Client().With(g.store.As(g.owner).Recorder())
		req := &agx.Request{Conversation: first.conversation, Messages: added}
		_, err := client.Do(g.turn(added...).Mark(t.Context(), "named"), req)
		check.NoError(t, err)
		check.Equal(t, "the history", transcript(g.history("named")), "Hi|Hello|More|Yes")
		g.wantApart(g.send(said("Bye"), user("More"), said("Yes"), user("Thanks")), first)
	})
}

func TestARepeatedHistoryIsStoredOnceAndShowsNothingOfTheOthers(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		history := func(change func(first *agx.Message)) []agx.Message {
			all := []agx.Message{user("Q1"), said("A1"), user("Q2"), said("A2"), user("Q3")}
			change(&all[0])
			return all
		}
		plain := history(func(*agx.Message) {})
		for range 3 {
			g.send(said("A3"), plain...)
		}
		check.Equal(t, "messages", g.rows("agx_messages"), 6+2+2)

		named := history(func(m *agx.Message) { m.ID = "mine" })
		marked := history(func(m *agx.Message) { m.Content[0].Cache = &agx.Cache{} })
		spaced := slices.Replace(slices.Clone(plain), 1, 2, said(" A1"))
		trailing := slices.Replace(slices.Clone(plain), 1, 2, said("A1 "))
		parted := slices.Replace(slices.Clone(plain), 1, 2, assistant(text("A"), text("1")))
		for _, sent := range slices.Repeat([][]agx.Message{named, marked, spaced, trailing, parted, plain}, 2) {
			turn := g.send(said("A3"), sent...)
			g.wantApart(turn)
			c := g.load(turn.conversation)
			check.Equal(t, "the title", c.Title, "Q1")
			check.Equal(t, "what is stored", asJSON(t, c.Messages[:5]), asJSON(t, sent))
			req, err := g.store.Request(t.Context(), c.ID, c.Calls[0].ID)
			check.NoError(t, err)
			check.Equal(t, "the request", asJSON(t, req.Messages), asJSON(t, sent))
		}
	})
}

func TestASharedStartOutlivesItsFirstConversation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		ask := func(question string) answered { return g.send(said("Yes"), user("Q1"), said("A1"), user(question)) }
		first := ask("One")
		ask("Two")
		check.NoError(t, g.store.Delete(t.Context(), first.conversation))
		third := ask("Three")
		check.Equal(t, "the history", transcript(g.history(third.id)), "Q1|A1|Three|Yes")
		check.Equal(t, "messages", g.rows("agx_messages"), 4+2)

		client := agxtest.Script(agxtest.Reply{Text: "Bye"}).Client().With(g.store.As(g.owner).Recorder())
		res, err := client.Do(t.Context(), &agx.Request{Messages: append(g.history(third.id), user("More"))})
		check.NoError(t, err)
		check.Equal(t, "an unmarked turn's conversation", res.Conversation, third.conversation)

		g.as("other").send(said("Yes"), user("Q1"), said("A1"), user("Four"))
		check.Equal(t, "messages with another owner's", g.rows("agx_messages"), 4+4+4)
	})
}
