package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
)

type recording struct {
	Features []string `json:"features"`
	Expect   struct {
		Text  string          `json:"text"`
		Error json.RawMessage `json:"error"`
	} `json:"expect"`
	Response struct {
		Body string `json:"body"`
	} `json:"response"`
}

var folders = map[string]string{responses: "openai-responses", messages: "anthropic-messages", chat: "openai-chat"}

// compareRecorded plays every recorded stream. Only AGX must read them all rightly; the others' misses are counted.
func compareRecorded(s *score, protocol string, rounds int) {
	var streams []recording
	for _, path := range must(filepath.Glob(filepath.Join("..", "..", "shared", "traffic", folders[protocol], "*.json"))) {
		var r recording
		if must(0, json.Unmarshal(must(os.ReadFile(path)), &r)); slices.Contains(r.Features, "stream") {
			streams = append(streams, r)
		}
	}
	if streams == nil {
		fmt.Println("  skipped: the reference folder ../shared is missing")
		return
	}
	j, _ := textStream(1)
	misread := map[string]int{}
	sideBySide("", protocol, rounds, func(name string, connect func(job, *replay) call) func() {
		transport := &replay{stream: true}
		for _, r := range streams {
			transport.bodies = append(transport.bodies, []byte(r.Response.Body))
		}
		c := connect(j, transport)
		return func() {
			misread[name] = 0
			for i, r := range streams {
				transport.next = i
				if got, err := c(); (err != nil) != (r.Expect.Error != nil) || (err == nil && got.text != r.Expect.Text) {
					misread[name]++
				}
			}
		}
	})
	peer := peers[protocol].name
	s.judge(misread["agx"] == 0, "of %d streams, agx misread %d and %s %d", len(streams), misread["agx"], peer, misread[peer])
}

// measureDraft streams JSON, and reads the newest row of the partial view at every delta.
func measureDraft(s *score, rounds int) {
	contender := func(size int) func() {
		const row = `{"name":"Harbour Cafe, two soups","total":18.4}`
		rows := size / (len(row) + 1)
		text := `{"rows":[` + strings.Repeat(row+",", rows-1) + row + "]}"
		j, _ := textStream(1)
		client := newAGX(responses, &replay{bodies: replies(responses, j, result{text: text}, 20), stream: true})
		req := &agx.Request{Model: openAIModel, Messages: agxMessages(j.turns), Schema: json.RawMessage(`{"type":"object","required":["rows"],"properties":{"rows":` +
			`{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"total":{"type":"number"}},"required":["name","total"]}}}}`)}
		return func() {
			var draft agx.Draft
			shown, total := 0, ""
			for ev, err := range client.Stream(ctx, req) {
				if must(ev, err).Name == agx.JSONDelta {
					draft.Add(ev.Part.Text)
					list := draft.Root().Get("rows")
					shown, total = list.Len(), list.Index(list.Len()-1).Get("total").Text()
				}
			}
			if shown != rows || total != "18.4" {
				log.Fatalf("the view ended with %d rows and the total %q", shown, total)
			}
		}
	}
	figures := interleave(rounds, contender(200e3), contender(2e6))
	fmt.Printf("  200 KB %s\n  2 MB   %s\n", figures[0], figures[1])
	s.atMost("growth in bytes at ten times the size", figures[1].bytes/figures[0].bytes, 12)
	s.atMost("growth in time, where quadratic is 100", float64(figures[1].time)/float64(figures[0].time), 20)
}
