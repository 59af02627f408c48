package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestUnknownKeysAndItemsAreNotMangledOnOneProtocol(t *testing.T) {
	r := newRig(t)
	eachPair(t, func(t *testing.T, from, to *api) {
		const block = `{"type":"hologram","depth":1.50}`
		const message = `{"role":"user","content":[` + block + `],"mood":"calm"}`
		r.provider.script(answering)
		reply := r.in(t).talk(from, to.model).set(`"novelty":{"b":1,"a":[2.50]}`).add(message).say("Hello")

		sent := r.provider.last(t).body
		if from == to {
			check.Contains(t, sent, `"novelty":{"b":1,"a":[2.50]}`, message)
			check.Equal(t, "warnings", reply.warnings(), "")
			return
		}
		check.Lacks(t, sent, "novelty", "hologram")
		check.Contains(t, reply.warnings(), `"path":"novelty"`, `"path":"`+from.historyKey+`[0].content[0]"`)
	})
}

func TestUnknownEventsAndItemsAreNotLostFromAStreamOnOneProtocol(t *testing.T) {
	r := newRig(t)
	streams := map[*api]http.HandlerFunc{
		viaChat: streaming(
			`{"id":"c1","novelty":7,"choices":[{"index":0,"delta":{"role":"assistant","content":"Hi.","hologram":1}}]}`,
			lastChunk("stop"), "[DONE]"),
		viaResponses: streaming(
			`{"type":"response.created","response":{"id":"resp_1","status":"in_progress"}}`,
			`{"type":"response.novel","novelty":7}`,
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"hologram","id":"h_1"}}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"hologram","id":"h_1"}}`,
			`{"type":"response.completed","response":{"id":"resp_1","status":"completed",
				"output":[{"type":"hologram","id":"h_1"}]}}`),
		viaMessages: streaming(
			`{"type":"message_start","message":{"id":"msg_1","role":"assistant","usage":{"input_tokens":3}}}`,
			`{"type":"novel","novelty":7}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"hologram"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}`,
			`{"type":"message_stop"}`),
	}
	eachAPI(t, func(t *testing.T, from *api) {
		r.provider.script(streams[from])
		reply := r.in(t).talk(from, from.model).streamed(true).say("Hello")
		check.Contains(t, reply.body, `"novelty":7`, `"hologram"`)
	})
}

func TestABetaFieldNeverGoesWithoutItsHeader(t *testing.T) {
	r := newRig(t)
	betas := []struct {
		from                 *api
		header, value, field string
	}{
		{viaMessages, "Anthropic-Beta", "context-management-2025-06-27,novel-2027", "context_management"},
		{viaResponses, "Openai-Beta", "novel=v1", "context_management"},
		{viaChat, "Openai-Beta", "novel=v1", "novel_hint"},
	}
	for _, beta := range betas {
		for _, to := range apis {
			t.Run(beta.from.name+" to "+to.name, func(t *testing.T) {
				r.provider.script(answering)
				c := r.in(t).with(beta.header, beta.value).talk(beta.from, to.model)
				reply := c.set(quote(beta.field) + `:{"edits":[]}`).say("Hello")

				sent := r.provider.last(t)
				if beta.from == to {
					check.Equal(t, "the header", sent.header.Get(beta.header), beta.value)
					check.Equal(t, "the field", at(sent.body, beta.field), `{"edits":[]}`)
					return
				}
				check.Lacks(t, sent.all(), beta.value, beta.field)
				check.Contains(t, reply.warnings(), beta.field)
			})
		}
	}
}

// asClaudeCode has the shape of that client's requests.
func asClaudeCode(c caller, model string) *talk {
	c = c.with("Anthropic-Version", "2026-10-21").with("Anthropic-Beta", "novel-2027").with("Anthropic-Novel", "yes")
	return c.talk(viaMessages, model).set(`
		"system":[{"type":"text","text":"x-anthropic-billing-header: cch=1a2b;"},
			{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral"}}],
		"thinking":{"type":"adaptive","display":"omitted"},
		"context_management":{"edits":[]},
		"output_config":{"effort":"low","task_budget":{"total":9}},
		"metadata":{"user_id":"session-1"},
		"tools":[{"name":"look","input_schema":{"type":"object"},"defer_loading":true,"eager_input_streaming":true}]`)
}

func TestClaudeCodesHeadersAndFieldsGoToAnthropicAndNowhereElse(t *testing.T) {
	r := newRig(t)
	for _, model := range []string{claudeModel, "smart", "claudes"} {
		t.Run(model, func(t *testing.T) {
			r.provider.script(answering)
			c := asClaudeCode(r.in(t), model).add(user("Hello"))
			c.post("/v1/messages?beta=true", c.body()).ok()

			sent := r.provider.last(t)
			for name, values := range c.header {
				check.Equal(t, name, sent.header[name], values)
			}
			for key, value := range c.settings.Without("model").Members() {
				check.Equal(t, key, withoutSpace(at(sent.body, key)), withoutSpace(string(value)))
			}
		})
	}
	for _, to := range []*api{viaChat, viaResponses} {
		t.Run(to.name, func(t *testing.T) {
			asClaudeCode(r.in(t), to.model).say("Hello")
			check.Lacks(t, r.provider.last(t).all(), "Anthropic", "context_management", "defer_loading", "task_budget")
		})
	}
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func TestTheBillingBlockDoesNotSpoilOtherVendorsCaches(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, to *api) {
		r.provider.script(answering)
		asClaudeCode(r.in(t), to.model).say("Hello")

		sent := r.provider.last(t).body
		check.Contains(t, sent, "Be brief.")
		if to == viaMessages {
			check.Equal(t, "the first block", at(sent, "system.0.text"), "x-anthropic-billing-header: cch=1a2b;")
		} else {
			check.Lacks(t, sent, "billing", "cch=")
		}
	})
}

func TestLateSystemMessagesAreNotMovedToTheTop(t *testing.T) {
	r := newRig(t)
	eachPair(t, func(t *testing.T, from, to *api) {
		kind := "text"
		if from == viaResponses {
			kind = "input_text"
		}
		const late = `{"role":"system","content":[{"type":%q,"text":"Now rhyme.","cache_control":{"type":"ephemeral"}}]}`
		r.provider.script(answering)
		c := r.in(t).talk(from, to.model)
		c.add(user("One"), assistant("Two"), user("Three"), fmt.Sprintf(late, kind)).next()

		sent := r.provider.last(t).body
		before, after, _ := strings.Cut(at(sent, to.historyKey), "Three")
		check.Contains(t, after, "Now rhyme.")
		check.Equal(t, "how often it is sent", strings.Count(string(sent), "Now rhyme."), 1)
		if to == viaMessages {
			check.Contains(t, after, "cache_control")
			check.Lacks(t, before, "cache_control")
		}
	})
}

func TestTheReplyNamesTheModelThatWasAskedFor(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, from *api) {
		eachMode(t, func(t *testing.T, streams bool) {
			reply := r.in(t).talk(from, "smart").streamed(streams).say("Hello")
			check.Equal(t, "model", at(reply.whole, "model"), "smart")
			check.Equal(t, modelHeader, reply.header.Get(modelHeader), "claude:"+claudeModel)
			check.Lacks(t, reply.body, claudeModel)
		})
	})
}
