package gateway

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestAClientsConversationIsStoredAsOne(t *testing.T) {
	r := newRig(t)
	r.eachTalk(r.checkStoredAsOne)
}

func TestAClientsConversationIsStoredAsOneOnPostgreSQL(t *testing.T) {
	r := newRig(t, func(s *setup) { s.address = stores.Address(t, "postgres") })
	r.checkStoredAsOne(t, r.talk(viaChat, claudeModel).streamed(true), viaMessages)
}

func (r *rig) checkStoredAsOne(t *testing.T, c *talk, to *api) {
	before := len(r.conversations())
	c.caller = r.as(t.Name()).in(t)
	if c.api != to {
		c.set(`"novelty":1`)
	}
	c.answer(r.reasonAndCall(c, to))
	last := c.say("Thanks")

	check.Equal(t, "new conversations", len(r.conversations())-before, 1)
	stored := r.conversation(r.conversations()[0].ID)
	check.Equal(t, "owner", stored.Owner, t.Name())
	if !c.streams() {
		check.Equal(t, conversationHeader, last.header.Get(conversationHeader), stored.ID)
	}
	var roles []agx.Role
	for _, m := range stored.Messages {
		roles = append(roles, m.Role)
	}
	check.Equal(t, "roles", roles, []agx.Role{"user", "assistant", "tool", "assistant", "user", "assistant"})
	check.Equal(t, "calls", len(stored.Calls), 3)

	for _, made := range stored.Calls {
		check.Equal(t, "the call's key", made.Key, c.keyID)
		if c.api != to && !made.Response.Warned(agx.WarnSettingDropped) {
			t.Errorf("the stored warnings are %v", made.Response.Warnings)
		}
		if to != viaChat && (made.Cost == nil || made.Cost.USD.IsZero()) {
			t.Errorf("the stored cost is %v", made.Cost)
		}
	}
}

func TestNoStoreStoresNothing(t *testing.T) {
	r := newRig(t, withNoStore)
	const private = "xyzzy"
	ann := r.withKey(store.Key{Owner: "ann", CapUSD: usd(t, "100")})
	eachAPI(t, func(t *testing.T, from *api) {
		eachMode(t, func(t *testing.T, streams bool) {
			check.Contains(t, ann.in(t).once().talk(from, claudeModel).streamed(streams).say(private).text, private)
		})
	})
	eachRoute(t, func(_ *testing.T, rt route) { rt.send(ann).ok() })

	c := ann.talk(viaResponses, claudeModel)
	check.Contains(t, c.continueFrom(c.say(private)).add(user("More")).refused(http.StatusBadRequest), "store: false")
	r.awaitIdle()
	check.Equal(t, "conversations", len(r.conversations()), 0)
	check.Equal(t, "the prompt's place in the store's files", bytes.Index(r.storedBytes(), []byte(private)), -1)
}

// referTo replaces a reply at the end of the history with references to its items.
func (c *talk) referTo(reply turn) *talk {
	c.history = c.history[:len(c.history)-len(reply.echo)]
	for _, id := range each(itemsOf(reply.whole.Get("output")), "id") {
		c.add(`{"type":"item_reference","id":` + quote(id) + "}")
	}
	return c
}

// waysToRefer holds those by which a client of Responses leaves a reply out of its history.
var waysToRefer = map[string]func(*talk, turn) *talk{
	"previous_response_id": (*talk).continueFrom,
	"item_reference":       (*talk).referTo,
}

func eachWayToRefer(t *testing.T, test func(t *testing.T, refer func(*talk, turn) *talk)) {
	for name, refer := range waysToRefer {
		t.Run(name, func(t *testing.T) { test(t, refer) })
	}
}

func TestHistoryThatIsReferredToDoesNotVanish(t *testing.T) {
	r := newRig(t)
	eachWayToRefer(t, func(t *testing.T, refer func(*talk, turn) *talk) {
		eachAPI(t, func(t *testing.T, to *api) {
			eachMode(t, func(t *testing.T, streams bool) {
				before := len(r.conversations())
				c := r.in(t).talk(viaResponses, to.model).streamed(streams)
				reply := r.reasonAndCall(c, to)
				reply = refer(c, reply).answer(reply)
				refer(c, reply).say("Thanks")

				sent := r.provider.last(t).body
				check.Contains(t, sent, "Hello from", signedMarks[to], "cold", "This is a simulated reply", "Thanks")
				check.Lacks(t, sent, "_agx", `"previous_response_id"`, `"item_reference"`)
				check.Equal(t, "new conversations", len(r.conversations())-before, 1)
			})
		})
	})
}

func TestAReferenceThatResolvesNothingIsRefused(t *testing.T) {
	r := newRig(t, allowing("*"))
	ann := r.as("ann")
	spoilers := map[string]func(c *talk, reply turn){
		"another owner":        func(c *talk, _ turn) { c.caller = r.as("bob").in(c.t) },
		"another owner, admin": func(c *talk, _ turn) { c.caller = r.as("bob", store.ScopeAdmin).in(c.t) },
		"deleted": func(c *talk, reply turn) {
			check.NoError(c.t, r.store.Delete(c.t.Context(), reply.header.Get(conversationHeader)))
		},
		"store false": func(*talk, turn) {},
	}
	eachWayToRefer(t, func(t *testing.T, refer func(*talk, turn) *talk) {
		for name, spoil := range spoilers {
			c := ann.in(t).talk(viaResponses, openAIModel)
			if name == "store false" {
				c.set(`"store":false`)
			}
			reply := c.say("Private, " + name)
			spoil(c, reply)
			r.provider.take()

			refer(c, reply).add(user("What did I say?"))
			for _, path := range []string{c.api.path, countPaths[c.api]} {
				check.Contains(t, c.post(path, c.body()).refused(http.StatusBadRequest, false), "store: false")
			}
			check.Equal(t, name+": requests", len(r.provider.take()), 0)
		}
	})
}
