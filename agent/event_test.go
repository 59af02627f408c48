package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func TestEventsComeOnceAndInOrderFromAnyPosition(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		const length = 2 + 40*3 + 3 // more than a page
		r := scriptedOn(t, st, solo(adder()), append(sums(40), says("Done."))...)
		id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go."})).ID
		follow := func(after int) {
			next := after + 1
			for ev, err := range r.Events(t.Context(), id, after) {
				if err != nil || (!ev.Live && ev.Sequence != next) {
					t.Errorf("after %d: want event %d, got %d and %v", after, next, ev.Sequence, err)
				}
				if !ev.Live {
					next++
				}
			}
			check.Equal(t, fmt.Sprint("the last event after ", after), next-1, length)
		}
		var readers sync.WaitGroup
		for _, after := range []int{0, 2, 60} {
			readers.Go(func() { follow(after) })
		}
		r.resume(id, agent.StatusCompleted)
		readers.Wait()
		for _, after := range []int{0, 1, length - 101, length - 100, length - 1, length} {
			follow(after)
		}
	})
}

// awaitListener returns once a notification gets through, since PostgreSQL's listener connects in the background.
func awaitListener(ctx context.Context, db *storage.DB) {
	notifications, cancel := db.Subscribe("probe", 1)
	defer cancel()
	for {
		db.Publish(ctx, "probe", "")
		select {
		case <-notifications:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func TestEventsCarryTheLiveTextOfAStartedRun(t *testing.T) {
	stores.Each(t, func(t *testing.T, st *store.Store) {
		answer := "Here: " + strings.Repeat("é<\x01", 3000) // more than one notification holds
		shown := make(chan struct{})
		r := scriptedOn(t, st, solo(), says(answer)).hooked(agent.Hooks{AfterModel: func(ctx context.Context, _ agent.Step, _ *agx.Response) error {
			select {
			case <-shown:
			case <-ctx.Done():
			}
			return nil
		}})
		awaitListener(t.Context(), storage.Of(st))
		id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go.", Limits: agent.Limits{Time: 30 * time.Second}})).ID
		var worker sync.WaitGroup
		defer worker.Wait()
		var text string
		for ev, err := range r.Events(t.Context(), id, 0) {
			check.NoError(t, err)
			switch ev.Name {
			case agent.RunStarted:
				worker.Go(func() { check.ErrorIs(t, errorOf(r.Resume(t.Context(), id, agent.ResumeOptions{})), nil) })
			case agx.TextDelta:
				text += ev.Part.Text
				if text == answer {
					close(shown)
				}
			}
		}
		check.Equal(t, "the live text", text, answer)
	})
}

func TestEventsEndWithTheirContext(t *testing.T) {
	r := scripted(t, solo())
	id := r.expect(agent.StatusQueued)(r.Start(t.Context(), agent.Input{Prompt: "Go."})).ID
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range r.Events(ctx, id, 0) {
		cancel()
	}
	check.ErrorIs(t, last, context.Canceled)
}

func TestEveryEventFitsTheSpecAndSurvivesJSON(t *testing.T) {
	add := adder()
	add.Approval = true
	r := scripted(t, supervised(&agent.Agent{Name: "a", Tools: []*agent.Tool{add}}),
		calling(`route {"next":["a"],"instructions":"Add.","message_to_human":"Adding."}`), calling(`add {"a":1,"b":1}`, `add {"a":2,"b":2}`),
		tooLong, says("A sum was done."), says("Two."), agxtest.Reply{Err: &agx.Error{Kind: agx.KindQuota, Message: "no credit"}}, says("It is two."))
	var events []agent.Event
	collect := func(ev agent.Event) { events = append(events, ev) }
	run := r.expect(agent.StatusWaiting)(r.Run(t.Context(), agent.Input{Prompt: "Go.", OnEvent: collect}))
	r.decide(run.ID, agent.Decision{Call: run.Waiting[0].Call, Action: agent.Approve, By: "acme"})
	r.decide(run.ID, agent.Decision{Call: run.Waiting[1].Call, Action: agent.Deny})
	r.expect(agent.StatusFailed)(r.Resume(t.Context(), run.ID, agent.ResumeOptions{OnEvent: collect}))
	r.resume(run.ID, agent.StatusCompleted)
	events = append(events, r.journal(run.ID)...)
	for _, name := range []agx.EventName{
		agent.RunStarted, agent.RunResumed, agent.UserMessage, agent.ModelReplied, agent.ModelFailed, agent.RouteStarted, agent.ToolStarted,
		agent.ToolFinished, agent.RunWaiting, agent.RunDecided, agent.RunCheckpoint, agent.RunEnded, agent.RouteMessageDelta, agx.TextDelta,
	} {
		check.Contains(t, joinNames(events), string(name))
	}

	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testkit.Root(), "spec", "event.schema.json"))
	check.NoError(t, err)
	for _, ev := range events {
		data, err := json.Marshal(ev)
		check.NoError(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		check.NoError(t, err)
		if err := schema.Validate(document); err != nil {
			t.Errorf("%s: %v", data, err)
		}
		var read agent.Event
		check.NoError(t, json.Unmarshal(data, &read))
		again, err := json.Marshal(read)
		check.NoError(t, err)
		check.Equal(t, "JSON", string(again), string(data))
		check.Equal(t, "the payload of "+string(data), payloadOf(read), payloadOf(ev))
	}
}

// payloadOf returns what a program takes from an event's fields.
func payloadOf(ev agent.Event) []string {
	payload := []string{fmt.Sprint(ev.Name, ev.Run, ev.Sequence, ev.Live, ev.Agent, ev.Call, ev.Part.Text, ev.Part.Output, ev.Part.CallID)}
	if ev.Response != nil {
		payload = append(payload, wording(ev.Response.Messages)...)
	}
	return payload
}
