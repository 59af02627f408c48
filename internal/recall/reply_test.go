package recall_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/recall"
)

func (g gateway) reply(id string) []agx.Message {
	g.t.Helper()
	reply, err := recall.Reply(g.t.Context(), g.db(), g.owner, id, nil)
	check.NoError(g.t, err)
	return []agx.Message{reply}
}

func TestAReplyIsFoundByItsID(t *testing.T) {
	onEachEngine(t, func(t *testing.T, g gateway) {
		first := g.send(assistant(thought("hm"), text("Hello")), user("Hi"))
		second := g.send(said("Yes"), user("Hi"), said("Hello"), user("More"))
		stored := g.load(first.conversation).Messages

		check.Equal(t, "the first reply", g.reply(first.id), stored[1:2])
		check.Equal(t, "its history", g.history(first.id), stored[:2])
		check.Equal(t, "the second's history", g.history(second.id), stored)
		run, err := recall.RunOf(t.Context(), g.db(), g.owner, first.id)
		check.NoError(t, err)
		check.Equal(t, "its run", run, "")

		g.as("other").wantUnknown(first.id)
		g.as("").wantUnknown(first.id)
		g.wantUnknown("0123")
	})
}

func TestAReplyIsFoundByTheIDOfAHostedPart(t *testing.T) {
	search := from(responses, `{"type":"web_search_call","id":"ws_1"}`, agx.Part{Type: agx.PartProvider})
	image := from(responses, `{"id":"ig_1"}`, agx.Part{Type: agx.PartImage, ImageURL: "https://example.com/1.png"})
	onEachEngine(t, func(t *testing.T, g gateway) {
		g.send(assistant(search, image, from(responses, `{"id":"msg_1"}`, text("Older"))), user("Hi"))
		g.send(assistant(search, text("Newer")), user("Again"))
		_, err := g.try("", replying(assistant(search, text("Not to be found"))), user("Once more"))
		check.NoError(t, err)

		check.Equal(t, "by an image", transcript(g.reply("ig_1")), "Older")
		check.Equal(t, "by a repeated id", transcript(g.reply("ws_1")), "Newer")
		g.wantUnknown("msg_1")
		g.wantUnknown("")
		g.as("other").wantUnknown("ws_1")
	})
}

func TestInstructionsKeepTheirID(t *testing.T) {
	withID := func(id string, rest ...agx.Message) []agx.Message {
		system := agx.System("Be brief")
		system.ID = id
		return append([]agx.Message{system}, rest...)
	}
	for _, ids := range [][2]string{{"instructions", "instructions"}, {"", "instructions"}, {"instructions", ""}} {
		onEachEngine(t, func(t *testing.T, g gateway) {
			first := g.send(said("Hello"), withID(ids[0], user("Hi"))...)
			for _, answer := range []string{"Continued", "Forked"} {
				turn := g.send(said(answer), withID(ids[1], user("Hi"), said("Hello"), user("More"))...)
				check.Equal(t, answer, g.history(turn.id)[0].ID, ids[1])
			}
			check.Equal(t, "the first turn's", g.history(first.id)[0].ID, ids[0])

			for _, id := range []string{ids[0], ids[0], ids[1], ids[1]} {
				turn := g.send(said("Shared"), withID(id, user("An example"), said("Its answer"), user("Go"))...)
				check.Equal(t, "in a shared start", g.history(turn.id)[0].ID, id)
			}
		})
	}
}
