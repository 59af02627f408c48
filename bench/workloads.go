package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// job is what every client is asked to do, in terms of none of them.
type job struct {
	turns  []turn
	tools  []tool
	images [][]byte
	// batches holds texts to embed, in the batches that the API allows.
	batches [][]string
	stream  bool
}

// turn is a user's or an assistant's text, a call (with arguments), or a result (role "tool").
type turn struct{ role, text, callID, arguments string }

type tool struct {
	name, description string
	schema            json.RawMessage
}

// result is what a client assembled. It is checked on every call.
type result struct {
	text, arguments string
	vectors         int
	lastValue       float32
}

type workload struct {
	name string
	make func(scale int) (job, result)
	// delta is the size of a streamed piece.
	delta int
	// The least ratios against the vendors' SDKs and against go-openai.
	vendor, goOpenAI float64
	// The most that one call may allocate; 0 is no target.
	bytes, allocations float64
}

const dimensions = 1536

var workloads = []workload{
	{name: "small call", make: smallCall, vendor: 2, goOpenAI: 1, allocations: 70},
	{name: "agent turn", make: agentTurn, vendor: 3, goOpenAI: 3, bytes: 200e3},
	{name: "text stream", make: textStream, delta: 5, vendor: 10, goOpenAI: 5, allocations: 2 * 2000},
	{name: "tool stream", make: toolStream, delta: 20, vendor: 10, goOpenAI: 5, bytes: 2e6},
	{name: "5 MB image", make: imageRequest, vendor: 3, goOpenAI: 3, bytes: 15e6},
	{name: "embeddings", make: embeddings, vendor: 5, goOpenAI: 3, bytes: 12e6},
}

// prose returns n bytes of words, with the line breaks and quotes that real text has.
func prose(n int) string {
	const sample = "The ledger shows two \"open\" receipts for March, and the policy allows meals up to sixty dollars a day.\n"
	return strings.Repeat(sample, n/len(sample)+1)[:n]
}

func smallCall(scale int) (job, result) {
	return job{turns: []turn{{role: "user", text: prose(20 * scale)}}}, result{text: prose(32 * scale)}
}

func agentTurn(scale int) (job, result) {
	var j job
	for i := range 20 * scale {
		j.tools = append(j.tools, tool{fmt.Sprint("tool_", i), prose(200), json.RawMessage(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"What to look for"},"limit":{"type":"integer","description":"The most rows"},` +
			`"tags":{"type":"array","items":{"type":"string"}}},"required":["query"]}`)})
	}
	for i := range 25 * scale {
		id := fmt.Sprintf("call_%024d", i)
		j.turns = append(j.turns, turn{role: "assistant", text: prose(800)}, turn{role: "user", text: prose(700)},
			turn{role: "assistant", callID: id, arguments: `{"query":"open receipts in March","limit":20}`}, turn{role: "tool", callID: id, text: prose(2000)})
	}
	j.turns[0].role = "user"
	return j, result{text: prose(200)}
}

func textStream(scale int) (job, result) {
	j, _ := smallCall(1)
	j.stream = true
	return j, result{text: prose(2000 * 5 * scale)}
}

func toolStream(scale int) (job, result) {
	j, _ := textStream(1)
	content, _ := json.Marshal(prose(194_000 * scale))
	return j, result{arguments: `{"content":` + string(content) + "}"}
}

// imageRequest grows by the number of images, since one of 50 MB is over the providers' limits.
func imageRequest(scale int) (job, result) {
	j, want := smallCall(1)
	for i := range scale {
		image := make([]byte, 5e6)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(image) // it never fails
		copy(image, "\x89PNG\r\n\x1a\n")
		j.images = append(j.images, image)
	}
	return j, want
}

func embeddings(scale int) (job, result) {
	var j job
	for left := 512 * scale; left > 0; left -= 2048 {
		batch := make([]string, min(left, 2048))
		for i := range batch {
			batch[i] = prose(60)
		}
		j.batches = append(j.batches, batch)
	}
	return j, result{vectors: 512 * scale, lastValue: vector()[dimensions-1]}
}

func vector() []float32 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, dimensions)
	for i := range values {
		values[i] = float32(random.NormFloat64() * 0.0255)
	}
	return values
}
