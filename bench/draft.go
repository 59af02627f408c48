package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/bench/internal/markdown"
)

// maxDraftTimeGrowth bounds the time at ten times the size. Linear growth would be 10, and quadratic 100.
const maxDraftTimeGrowth = 20

const (
	draftTotal  = "18.4"
	draftRow    = `{"name":"Harbour Cafe, two soups","total":` + draftTotal + "}"
	draftSchema = `{"type":"object","required":["rows"],"properties":{"rows":{"type":"array","items":` +
		`{"type":"object","properties":{"name":{"type":"string"},"total":{"type":"number"}},` +
		`"required":["name","total"]}}}}`
)

// measureDraft shows that reading the partial view of streamed JSON at every delta takes linear time and memory.
func measureDraft(ctx context.Context, r *report, rounds int) error {
	const size = 200_000
	usualTask, err := draftTask(size)
	if err != nil {
		return err
	}
	largeTask, err := draftTask(size * largeScale)
	if err != nil {
		return err
	}
	costs, err := interleave(ctx, rounds, usualTask, largeTask)
	if err != nil {
		return err
	}
	usual, large := costs[0], costs[1]

	r.waits.Add("200 KB of streamed JSON, with the partial view read at every delta",
		markdown.Duration(usual.time), "")
	r.waits.Add("The same at 2 MB", markdown.Duration(large.time), "")
	r.addWait("Growth in time from 200 KB of streamed JSON to 2 MB",
		atMost(ratio(large.time, usual.time), maxDraftTimeGrowth, markdown.Times))
	r.addWait("Growth in bytes from 200 KB of streamed JSON to 2 MB",
		atMost(large.bytes/usual.bytes, maxByteGrowth, markdown.Times))
	return nil
}

// draftTask streams about size bytes of JSON rows, and checks the last thing that the partial view showed.
func draftTask(size int) (task, error) {
	const deltaSize = 20
	rows := size / len(draftRow+",")
	text := `{"rows":[` + strings.Repeat(draftRow+",", rows-1) + draftRow + "]}"

	j := streamedQuestion()
	replies := responsesProtocol.replies(j, result{text: text}, deltaSize)
	client, err := responsesProtocol.newAGXClient(&replay{bodies: replies, stream: true})
	if err != nil {
		return nil, err
	}
	req := &agx.Request{Model: openAIModel, Messages: agxMessages(j.turns), Schema: json.RawMessage(draftSchema)}
	want := draftView{rows: rows, lastTotal: draftTotal}

	return func(ctx context.Context) error {
		got, err := watchDraft(ctx, client, req)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("the view ended as %+v, want %+v", got, want)
		}
		return nil
	}, nil
}

// draftView is what a user interface would show of a table that is still arriving.
type draftView struct {
	rows      int
	lastTotal string
}

// watchDraft reads the newest row at every delta, and returns the last view.
func watchDraft(ctx context.Context, client *agx.Client, req *agx.Request) (draftView, error) {
	var draft agx.Draft
	var view draftView
	for event, err := range client.Stream(ctx, req) {
		if err != nil {
			return draftView{}, err
		}
		if event.Name != agx.JSONDelta {
			continue
		}
		draft.Add(event.Part.Text)
		rows := draft.Root().Get("rows")
		view.rows = rows.Len()
		view.lastTotal = rows.Index(view.rows - 1).Get("total").Text()
	}
	return view, nil
}
