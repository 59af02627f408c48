package agx_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// trimming returns a copy of the reply with a new message, which has lost its id.
func trimming(ctx context.Context, next nextCall) (*agx.Response, error) {
	res, err := next(ctx)
	if err != nil {
		return nil, err
	}
	trimmed := *res
	trimmed.Messages = []agx.Message{agx.Assistant(strings.TrimSpace(res.Text()))}
	return &trimmed, nil
}

func TestRepliesThatDifferInMoreThanTextAreToldApart(t *testing.T) {
	calling := func(tool string) agxtest.Reply {
		return agxtest.Reply{Calls: []agxtest.Call{{Name: tool, Arguments: `{"path":"a"}`}}}
	}
	drawing := func(data string) agxtest.Reply {
		return agxtest.Reply{Response: replyOf(agx.Part{Type: agx.PartImage, ImageURL: "data:image/png;base64," + data})}
	}
	for name, replies := range map[string][]agxtest.Reply{
		"tools":  {calling("read_file"), calling("delete_file")},
		"images": {drawing("AAAA"), drawing("BBBB")},
	} {
		for hook, choose := range bothHooks(firstOfTwo) {
			o := streamed.try(t, agxtest.Script(replies...).Client().With(choose), greeting())
			lastDone := o.events[len(o.events)-2]
			check.Equal(t, name+", "+hook, lastDone.Part, o.res.Messages[0].Content[0])
		}
	}
}

func TestAnEditedReplyIsShownAndNotItsRival(t *testing.T) {
	keepingTheID := func(ctx context.Context, next nextCall) (*agx.Response, error) {
		res, err := next(ctx)
		check.NoError(t, err)
		edited := *res
		edited.Messages = slices.Clone(res.Messages)
		edited.Messages[0].Content = []agx.Part{words("Edited.")}
		return &edited, nil
	}
	for _, edit := range []func(context.Context, nextCall) (*agx.Response, error){keepingTheID, trimming} {
		for hook, choose := range bothHooks(firstOfTwo) {
			client := agxtest.Script(agxtest.Reply{Text: "winner\n"}, agxtest.Reply{Text: "loser\n"}).Client()
			var o outcome
			for ev, err := range client.With(bothHooks(edit)[hook], choose).Stream(t.Context(), new(greeting())) {
				check.NoError(t, err)
				o.events = append(o.events, ev)
			}
			check.Equal(t, hook, strings.TrimSpace(o.shown()), "winner")
		}
	}
}

func TestRepliesWhoseEventsHaveNoIDAreToldApart(t *testing.T) {
	client := agxtest.Script(agxtest.Reply{Text: "One."}, agxtest.Reply{Text: "Two."}).Client()
	o := streamed.try(t, client.With(bothHooks(secondOfTwo)["request"], holdBack), agx.Request{File: testkit.Audio()})
	check.Equal(t, "text", o.shown(), "Two.")
	for _, ev := range o.events {
		check.Equal(t, "the id in a transcript's "+string(ev.Name), ev.MsgID, "")
	}
}

func TestACopyOfAPartialReplyIsNotStreamedAgain(t *testing.T) {
	for hook, rescue := range bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		_, err := next(ctx)
		rescued := *agx.AsError(err).Partial
		rescued.Object.Status = agx.StatusIncomplete
		return &rescued, nil
	}) {
		o := streamed.try(t, agxtest.Script(agxtest.Reply{Text: "Dear", Err: agx.KindTimeout}).Client().With(rescue), greeting())
		check.Equal(t, hook+": resets", o.count(agx.StreamReset), 0)
	}
}

func TestRescuingAPartialReplyDoesNotUndoAFilter(t *testing.T) {
	client := providerFunc(func(_ context.Context, _ *agx.Request, yield func(agx.Event, error) bool) {
		thought := agx.Part{Type: agx.PartReasoning, Text: "Private."}
		yield(agx.Event{Name: agx.ReasoningDelta, Part: thought}, nil)
		yield(agx.Event{Name: agx.TextDelta, ContentIndex: 1, Part: words("Dear")}, nil)
		yield(agx.Event{}, &agx.Error{Kind: agx.KindTimeout, Partial: replyOf(thought, words("Dear"))})
	}).client(t, agx.Options{})
	rescue := bothHooks(func(ctx context.Context, next nextCall) (*agx.Response, error) {
		_, err := next(ctx)
		return agx.AsError(err).Partial, nil
	})["request"]
	filter := agx.Middleware{Request: func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		return next(ctx, req, func(ev agx.Event) bool { return ev.Part.Type == agx.PartReasoning || emit(ev) })
	}}

	o := streamed.try(t, client.With(rescue, filter), greeting())
	check.Equal(t, "events of reasoning", o.count(agx.ReasoningDelta)+o.count(agx.ReasoningDone), 0)
	check.Equal(t, "done events of text", o.count(agx.TextDone), 1)
}
