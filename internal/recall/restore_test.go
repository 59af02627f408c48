package recall_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/recall"
)

func TestOnlyWhatAClientCannotCarryIsRestored(t *testing.T) {
	hosted := from(messages, `{"type":"server_tool_use","id":"s"}`, agx.Part{Type: agx.PartProvider})
	reset := said("Hello")
	reset.ReasoningReset = true
	all := []string{chat, responses, messages}
	cases := map[string]struct {
		reply agx.Message
		want  []string
	}{
		"plain":       {said("Hello"), nil},
		"reasoning":   {assistant(thought("hm"), text("Hello")), []string{chat}},
		"only an id":  {assistant(from(responses, `{"id":"m"}`, text("Hello"))), []string{chat}},
		"a phase":     {assistant(from(responses, `{"id":"m","phase":"p"}`, text("Hello"))), []string{chat, messages}},
		"hosted":      {assistant(hosted, text("Hello")), []string{chat, responses}},
		"empty text":  {assistant(from(responses, `{"id":"m"}`, text("")), text("Hello")), all},
		"a new start": {reset, all},
	}
	onEachEngine(t, func(t *testing.T, g gateway) {
		for name, c := range cases {
			var restoredFor []string
			for _, api := range all {
				question := user(name + api)
				g.speaking(api).send(c.reply, question)
				got := g.speaking(api).restore(question, said("Hello"))[1:]
				if asJSON(t, got) != asJSON(t, []agx.Message{said("Hello")}) {
					check.Equal(t, name, asJSON(t, got), asJSON(t, []agx.Message{c.reply}))
					restoredFor = append(restoredFor, api)
				}
			}
			check.Equal(t, name, restoredFor, c.want)
		}
	})
}

func TestRestoreKeepsTheCacheMarkAndLeavesItsInput(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(assistant(thought("hm"), text("Wait"), call("a", "f", "{}")), user("Hi"))
		history := []agx.Message{user("Hi"), said("Wait"), assistant(call("a", "f", "")), agx.ToolResult("a", "1")}
		history[2].Content[0].Cache = &agx.Cache{TTL: "1h"}
		before := asJSON(t, history)

		want := assistant(thought("hm"), text("Wait"), call("a", "f", "{}"))
		want.Content[2].Cache = &agx.Cache{TTL: "1h"}
		check.Equal(t, "restored", g.restore(history...), []agx.Message{history[0], want, history[3]})
		check.Equal(t, "the input", asJSON(t, history), before)
		check.Equal(t, "another owner's", asJSON(t, g.as("other").restore(history...)), before)
	})
}

func TestAReplyIsFoundByItsCallsWhenTheyAgree(t *testing.T) {
	const arguments = `{"a": 1.0, "b": "\u00e9"}`
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(assistant(thought("hm"), text("Wait"), call("call_0", "f", arguments)), user("At noon"))
		g.send(assistant(thought("other"), call("call_0", "f", `{"a":3}`)), user("At noon"))
		for _, question := range []string{"At noon", "At one"} {
			for _, c := range []struct {
				sent agx.Message
				want string
			}{
				{assistant(text("Wait"), call("call_0", "f", `{"b":"é","a":1}`)), "(hm)Waitf"},
				{assistant(call("call_0", "f", arguments)), "(hm)Waitf"},
				{assistant(call("call_0", "f", `{"a":3}`)), "(other)f"},
				{assistant(text("Edited"), call("call_0", "f", arguments)), "Editedf"},
				{assistant(text("Wait"), call("call_0", "f", `{"a":2,"b":"é"}`)), "Waitf"},
				{assistant(text("Wait"), call("call_0", "g", arguments)), "Waitg"},
				{assistant(text("Wait"), call("call_1", "f", arguments)), "Waitf"},
				{assistant(text("Wait"), call("call_0", "f", arguments), call("call_1", "g", "{}")), "Waitfg"},
			} {
				check.Equal(t, "the reply", transcript(g.restore(user(question), c.sent)[1:]), c.want)
			}
		}
	})
}

func TestAReplyIsRestoredAlikeOnLaterTurns(t *testing.T) {
	asked := call("call_0", "f", "{}")
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(assistant(thought("first"), asked), user("Whole"))
		trimmed := []agx.Message{user("Trimmed"), assistant(asked), agx.ToolResult("call_0", "1")}
		g.send(said("Done"), trimmed...)

		g.send(assistant(thought("second"), asked), user("Whole"))
		check.Equal(t, "by its history", transcript(g.restore(user("Whole"), assistant(asked))), "Whole|(first)f")
		check.Equal(t, "once by its calls", transcript(g.restore(trimmed...)), "Trimmed|(first)f|1")
		check.Equal(t, "by calls that two have", transcript(g.restore(user("New"), assistant(asked))), "New|f")

		g.send(said("Hello"), user("Hi"))
		g.send(assistant(thought("another's"), text("Hello")), user("Hi"))
		check.Equal(t, "with nothing hidden", transcript(g.restore(user("Hi"), said("Hello"))), "Hi|Hello")
	})
}

func TestAClientThatDropsTheTextBesideCallsKeepsItsConversation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(assistant(thought("1"), text("Wait"), call("a", "f", "{}")), user("Hi"))
		history := []agx.Message{user("Hi"), assistant(call("a", "f", "{}")), agx.ToolResult("a", "1")}
		g.send(assistant(thought("2"), text("Done")), history...)

		history = append(history, said("Done"), user("Thanks"))
		check.Equal(t, "restored", transcript(g.restore(history...)), "Hi|(1)Waitf|1|(2)Done|Thanks")
		check.Equal(t, "the conversation", g.send(said("Bye"), history...).conversation, first.conversation)
	})
}

func TestAReplyThatWentOnIsRestoredWithItsBeginning(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(assistant(thought("hm"), text("One,")), user("Count"))
		g.send(said(" two"), user("Count"), said("One,"))

		history := []agx.Message{user("Count"), said("One, two"), user("More")}
		check.Equal(t, "restored", transcript(g.restore(history...)), "Count|(hm)One,| two|More")
		check.Equal(t, "the conversation", g.send(said("Three"), history...).conversation, first.conversation)
	})
}

func TestALongHistoryIsRestoredWhole(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		var history, want []agx.Message
		for i := range 2000 {
			question := user(fmt.Sprint("Q", i))
			reply := said("Yes")
			history = append(history, question)
			if i%999 == 0 {
				reply = assistant(thought(fmt.Sprint(i)), text("Yes"))
				g.send(reply, history...)
			}
			history = append(history, said("Yes"))
			want = append(want, question, reply)
		}
		check.Equal(t, "restored", transcript(g.restore(history...)), transcript(want))
	})
}

func TestHoldIsToldWhatWillBeLoaded(t *testing.T) {
	errFull := errors.New("no room")
	long := strings.Repeat("x", 100_000)
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(said(long), user("Hi"))
		history := []agx.Message{user("Hi"), said(long), user("More")}
		turn := g.send(assistant(thought(long+long), text("Yes")), history...)

		var held []int64
		hold := func(bytes int64) error {
			held = append(held, bytes/int64(len(long)))
			return errFull
		}
		_, err := g.turn(history...).Restore(t.Context(), hold)
		check.NoError(t, err)
		_, err = g.turn(append(history, said("Yes"))...).Restore(t.Context(), hold)
		check.ErrorIs(t, err, errFull)
		_, err = recall.Reply(t.Context(), g.db(), g.owner, turn.id, hold)
		check.ErrorIs(t, err, errFull)
		_, err = recall.History(t.Context(), g.db(), g.owner, turn.id, hold)
		check.ErrorIs(t, err, errFull)
		check.Equal(t, "long texts held", held, []int64{2, 2, 3})
	})
}

func TestAHistoryWithNoReplyNeedsNoStore(t *testing.T) {
	turn := recall.New(nil, "acme", chat, []agx.Message{user("Hi")})
	restored, err := turn.Restore(t.Context(), nil)
	check.NoError(t, err)
	check.Equal(t, "restored", transcript(restored), "Hi")
	run, err := turn.LastRun(t.Context(), "")
	check.NoError(t, err)
	check.Equal(t, "the last run", run, "")
}
