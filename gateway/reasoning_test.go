package gateway

import (
	"net/http"
	"slices"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// signedMarks holds what shows that a request to a provider has its reasoning. The simulator checks the signatures.
var signedMarks = map[*api]string{
	viaMessages:  `"signature":"`,
	viaResponses: `"encrypted_content":"`,
	viaChat:      `"data":"opaque"`,
}

// reasonOnChat scripts a call behind signed reasoning, which the simulator does not make on Chat Completions.
func (p *provider) reasonOnChat(streams bool, callID string) {
	message := `{"role":"assistant","reasoning_details":[{"type":"reasoning.encrypted","data":"opaque","index":0}],
		"tool_calls":[{"index":0,"id":"` + callID + `","type":"function",
		"function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}]}`
	if streams {
		p.script(streaming(chunk(message), lastChunk("tool_calls"), "[DONE]"))
	} else {
		p.script(replying(http.StatusOK, `{"choices":[{"index":0,"finish_reason":"tool_calls","message":`+message+"}]}"))
	}
}

// reasonAndCall takes a first turn, whose reply has signed reasoning and a call.
func (r *rig) reasonAndCall(c *talk, to *api) turn {
	c.t.Helper()
	if to == viaChat {
		r.provider.reasonOnChat(c.streams(), "call_1")
	}
	return c.set(c.api.thinks).offer("weather").say("Hello from " + c.t.Name())
}

func TestReasoningIsNotLostOnTheWayThroughAClient(t *testing.T) {
	r := newRig(t)
	r.eachTalk(func(t *testing.T, c *talk, to *api) {
		check.Contains(t, c.answer(r.reasonAndCall(c, to)).text, "cold")
		second := r.provider.last(t).body
		check.Contains(t, second, signedMarks[to])
		check.Lacks(t, second, "agx1.")

		c.say("Thanks")
		checkBeginsWith(t, r.provider.last(t).body, second, to)
	})
}

func TestReasoningNeedsNoStoreWhereAProtocolCarriesIt(t *testing.T) {
	r := newRig(t, withNoStore)
	r.eachTalk(func(t *testing.T, c *talk, to *api) {
		reply := r.reasonAndCall(c, to)
		c.answer(reply)
		sent := r.provider.last(t).body
		if c.api == viaChat {
			check.Lacks(t, sent, signedMarks[to])
		} else {
			check.Contains(t, sent, signedMarks[to])
		}
	})
}

func TestReasoningDoesNotReachAnotherModel(t *testing.T) {
	r := newRig(t)
	others := map[*api]string{viaChat: "openai-chat:other-model", viaResponses: "gpt-5.5", viaMessages: "claude-opus-5"}
	eachPair(t, func(t *testing.T, from, maker *api) {
		c := r.in(t).talk(from, maker.model)
		c.answer(r.reasonAndCall(c, maker))
		history := c.history
		for _, to := range apis {
			c.history = slices.Clip(history)
			c.use(others[to]).say("Thanks")
			check.Lacks(t, r.provider.last(t).body, signedMarks[maker], "agx1.", "Simulated reasoning")
		}
	})
}

var poolOf = map[*api]string{viaMessages: "claudes", viaResponses: "lunas"}

func TestReasoningDoesNotReachAnotherAccountOnTheSameHost(t *testing.T) {
	t.Parallel()
	eachPair(t, func(t *testing.T, from, to *api) {
		if poolOf[to] == "" {
			return
		}
		r := openRig(t) // a member that has failed cools down
		c := r.as("ann").talk(from, poolOf[to])
		reply := r.reasonAndCall(c, to)
		maker := r.provider.last(t).account()

		r.provider.sim.Inject(agxtest.Fault{Status: http.StatusServiceUnavailable})
		check.Contains(t, c.answer(reply).text, "cold")
		sent := r.provider.take()
		check.Equal(t, "the number of requests", len(sent), 2)
		check.Equal(t, "the account that is asked first", sent[0].account(), maker)
		check.Contains(t, sent[0].body, signedMarks[to])
		check.Lacks(t, sent[1].path, maker)
		check.Lacks(t, sent[1].body, signedMarks[to])

		c.say("Thanks")
		check.Equal(t, "the account of the next turn", r.provider.last(t).account(), sent[1].account())
	})
}

func TestReasoningDrawsAConversationToItsMaker(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, from *api) {
		for _, maker := range []string{"east", "west"} {
			c := r.in(t).talk(from, maker+":"+claudeModel).add(user(maker))
			reply := r.reasonAndCall(c, viaMessages)
			c.use("claudes").answer(reply)
			sent := r.provider.last(t)
			check.Equal(t, "the account", sent.account(), maker)
			check.Contains(t, sent.body, signedMarks[viaMessages])
		}
	})
}

func TestAnotherOwnersCallIDRestoresNoReasoning(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, to *api) {
		c := r.as("ann").in(t).talk(viaChat, to.model)
		reply := r.reasonAndCall(c, to)
		c.caller = r.as("bob").in(t)
		c.answer(reply)
		check.Lacks(t, r.provider.last(t).body, signedMarks[to])
	})
}
