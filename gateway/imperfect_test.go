package gateway

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

// askingForCutJSON asks for JSON, with too few tokens for it.
func (c *talk) askingForCutJSON() *talk {
	const schema = `{"type":"object","additionalProperties":false,"required":["` + longName + `"],
		"properties":{"` + longName + `":{"type":"string"}}}`
	settings := map[*api]string{
		viaChat: `"max_tokens":16,"response_format":{"type":"json_schema","json_schema":{"name":"a","schema":` +
			schema + `}}`,
		viaResponses: `"max_output_tokens":16,"text":{"format":{"type":"json_schema","name":"a","schema":` + schema + `}}`,
		viaMessages:  `"max_tokens":16,"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}`,
	}
	return c.set(settings[c.api]).add(user("Hello"))
}

const longName = "a_name_that_is_so_long_that_it_does_not_fit_into_the_sixteen_tokens_of_the_whole_reply"

func TestJSONThatWasCutShortIsAReplyLikeAnyOther(t *testing.T) {
	r := newRig(t)
	reasons := map[*api]string{viaChat: "length", viaResponses: "incomplete", viaMessages: "max_tokens"}
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		plain := r.as(t.Name()).in(t) // one owner's conversations with the same words cannot be told apart
		c.caller = plain.once()
		first := c.turnOf(c.askingForCutJSON().try())
		check.Equal(t, "the reason", first.stop, reasons[c.api])
		check.Contains(t, first.text, "a_name")

		second := c.next()
		check.Equal(t, "the mark of a repeat", second.header.Get(httpapi.ReplayedHeader), "true")
		check.Equal(t, "the repeat's reason", second.stop, first.stop)
		check.Equal(t, "the repeat's text", second.text, first.text)
		check.Equal(t, "requests", len(r.provider.take()), 1)

		c.caller = plain
		if c.api == viaResponses {
			c.continueFrom(second)
		}
		third := c.say("Go on")
		check.Contains(t, r.provider.last(t).body, "Hello", "Go on")
		if !c.streams() {
			check.Equal(t, "the repeat's conversation", second.conversation(), first.conversation())
			check.Equal(t, "the conversation after it", third.conversation(), first.conversation())
		}
	})
}

func TestJSONThatWasCutShortCostsWhatWasReported(t *testing.T) {
	r := newRig(t)
	ann := r.withKey(store.Key{Owner: "ann", CapUSD: usd(t, "1")})
	padded := quote(`{"a":` + strings.Repeat(" ", 1000))
	r.provider.script(replying(http.StatusOK, `{"id":"msg_1","type":"message","role":"assistant",
		"content":[{"type":"text","text":`+padded+`}],
		"stop_reason":"max_tokens","usage":{"input_tokens":3,"output_tokens":16}}`))
	reply := ann.talk(viaChat, claudeModel).askingForCutJSON().next()
	check.Equal(t, "spent", r.spentBy(ann), reply.header.Get(costHeader))
}

func TestAConversationGoesOnAfterARefusalOfJSON(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, from *api) {
		c := r.as(t.Name()).in(t).talk(from, claudeModel).askingForCutJSON()
		r.provider.script(replying(http.StatusOK, `{"id":"msg_1","type":"message","role":"assistant","content":[],
			"stop_reason":"refusal","usage":{"input_tokens":3,"output_tokens":0}}`))
		refusal := c.next()
		if from == viaResponses {
			c.continueFrom(refusal)
		}
		check.Contains(t, c.say("Why not?").text, "a_name")
	})
}

func TestJSONThatWasHeldBackAndCutShortStillFollowsItsReasoning(t *testing.T) {
	r := newRig(t)
	r.provider.script(streaming(
		`{"type":"message_start","message":{"id":"msg_1","role":"assistant","content":[],"usage":{"input_tokens":3}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"[1, 2"}}`,
		`{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":16}}`,
		`{"type":"message_stop"}`,
	))
	c := r.once().talk(viaChat, claudeModel).streamed(true).set(`"response_format":{"type":"json_object"}`)
	c.add(user("Count in JSON"))
	for _, what := range []string{"the reply", "its repeat"} {
		reply := c.turnOf(c.try())
		check.Equal(t, what, reply.text, "[1, 2")
		check.Equal(t, "the reasoning in "+what, strings.Count(string(reply.body), `"reasoning_content":"Hmm."`), 1)
	}

	var exported bytes.Buffer
	check.NoError(t, r.store.Export(t.Context(), &exported))
	_, err := stores.Open(t, stores.Address(t, "sqlite")).Import(t.Context(), &exported)
	check.NoError(t, err)
}
