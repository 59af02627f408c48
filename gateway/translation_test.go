package gateway

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestASystemPromptThatIsJoinedToTheBillingLineIsKept(t *testing.T) {
	r := newRig(t)
	const joined = `"x-anthropic-billing-header: cch=1a2b;\nBe brief."`
	for _, system := range []string{joined, `[{"type":"text","text":` + joined + "}]"} {
		for _, model := range []string{openAIModel, chatModel, "claude:another-vendors"} {
			_, sent := r.trySettings(viaMessages, model, `"system":`+system)
			check.Contains(t, sent, "Be brief.")
			check.Lacks(t, sent, "cch=")
		}
		_, sent := r.trySettings(viaMessages, claudeModel, `"system":`+system)
		check.Contains(t, sent, joined)
	}
}

func TestWhatAMessageLosesOnAnotherProtocolHasAWarning(t *testing.T) {
	r := newRig(t)
	res, _ := r.trySettings(viaChat, claudeModel, `"messages":[{"role":"user","name":"Ann","content":"Hi"}]`)
	check.Contains(t, res.ok().warnings(), "messages[0].name")

	res, _ = r.trySettings(viaMessages, openAIModel, `"messages":[{"role":"user","content":[{"type":"document",
		"context":"A draft.","citations":{"enabled":true},"source":{"type":"content","content":[
		{"type":"text","text":"Hi"},{"type":"image","source":{"type":"url","url":"http://127.0.0.1/a.png"}}]}}]}]`)
	check.Contains(t, res.ok().warnings(), "content[0].context", "content[0].citations", "source.content[1]")
}

func TestOfTwoLimitsOnlyTheOneThatWasReadIsSent(t *testing.T) {
	r := newRig(t)
	_, sent := r.trySettings(viaChat, chatModel, `"max_completion_tokens":7,"max_tokens":99999`)
	check.Contains(t, sent, `_tokens":7`)
	check.Lacks(t, sent, "99999")
}
