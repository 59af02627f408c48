package gateway

import (
	"context"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestTheSameAnswerToTheSameQuestionIsNoRepeat(t *testing.T) {
	const questions = 4
	nag := agent.NewTool("nag", "", func(ctx context.Context, _ struct{}) (string, error) {
		for range questions {
			if _, err := agent.Ask(ctx, "Go on?"); err != nil {
				return "", err
			}
		}
		return "all agreed", nil
	})
	o := newOffice(t, withTeams(soloTeam("nagger", nag)))
	c := o.talk(viaResponses, "team:nagger")
	reply := c.say("use nag")
	for range questions {
		c.continueFrom(reply)
		reply = c.say("Yes")
	}
	check.Equal(t, "the answer", reply.text, "Done: all agreed")
}

func TestOneUsersHistoryNeverContinuesAnothersRun(t *testing.T) {
	o := newOffice(t)
	as := func(name string) *talk { return o.talk(viaChat, "team:desk").set(`"user":` + quote(name)) }
	ann := as("ann")
	anns := ann.say("Hi")

	// An application may show one user a reply that it has kept from another.
	copied := as("eve").add(user("Hi")).add(anns.echo...).say("What did I say?")
	if copied.conversation() == anns.conversation() {
		t.Error("the message went to another user's conversation")
	}

	bob := as("bob")
	bobs := bob.say("Hi")
	check.Equal(t, "bob's conversation", bob.say("More").conversation(), bobs.conversation())
	check.Equal(t, "ann's conversation", ann.say("More").conversation(), anns.conversation())
}
