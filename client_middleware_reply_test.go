package agx_test

import (
	"context"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

func answering(text string) map[string]agx.Middleware {
	bare := &agx.Response{Messages: []agx.Message{{Content: []agx.Part{words(text)}}}}
	return bothHooks(func(context.Context, nextCall) (*agx.Response, error) { return bare, nil })
}

func TestAReplyThatMiddlewareBuildsIsFilledIn(t *testing.T) {
	for hook, canned := range answering("Canned.") {
		eachWay(t, func(t *testing.T, w way) {
			client := agxtest.Script().Client().With(canned)
			res := w.succeed(t, client, greeting())
			check.Equal(t, hook+": type", res.Type, agx.TypeText)
			check.Equal(t, hook+": status", res.Object.Status, agx.StatusCompleted)
			check.Equal(t, hook+": stop reason", res.Object.StopReason, agx.StopEnd)
			check.Equal(t, hook+": role", res.Messages[0].Role, agx.RoleAssistant)
			if id := res.Messages[0].ID; id == "" || id == w.succeed(t, client, greeting()).Messages[0].ID {
				t.Errorf("%s: the id %q is not this reply's own", hook, id)
			}
		}, "any")
	}
}

func TestATranscriptThatMiddlewareBuildsIsTheUsers(t *testing.T) {
	for hook, canned := range answering("Canned.") {
		res := way{}.succeed(t, agxtest.Script().Client().With(canned), agx.Request{File: testkit.Audio()})
		check.Equal(t, hook, res.Messages[0].Role, agx.RoleUser)
	}
}

func TestAReplyThatMiddlewareBuildsIsHeldToTheSchema(t *testing.T) {
	type bill struct {
		Total int `json:"total"`
	}
	for hook, canned := range answering(`{"total":42}`) {
		got, _, err := agx.Extract[bill](t.Context(), agxtest.Script().Client().With(canned), new(greeting()))
		check.NoError(t, err)
		check.Equal(t, hook, got, bill{42})
	}
	for _, canned := range answering(`{"total":"many"}`) {
		req := greeting()
		req.Schema, _ = agx.SchemaFor[bill]()
		way{}.wantFailure(t, agxtest.Script().Client().With(canned), req, agx.KindBadOutput)
	}
}
