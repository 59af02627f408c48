package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// workload is a generated job, with AGX's targets on it.
type workload struct {
	name        string
	description string
	// generate returns the job at a multiple of its usual size, with the result that a client must reach.
	generate func(scale int) (job, result)
	// deltaSize is the number of bytes in each piece of a streamed reply.
	deltaSize       int
	needsEmbeddings bool

	// minRatio is the least that a peer's time may be, as a multiple of AGX's.
	minRatio map[peerClass]float64
	// One of maxBytes and maxAllocations is set, and bounds what one of AGX's calls may allocate.
	maxBytes       float64
	maxAllocations float64
}

// At largeScale times a workload's size, AGX may allocate at most maxByteGrowth times the bytes.
const (
	largeScale    = 10
	maxByteGrowth = 12
)

const (
	textDeltas    = 2000
	textDeltaSize = 5
	dimensions    = 1536
)

var workloads = []workload{
	{
		name:           "Small call",
		description:    "One short message and a short reply",
		generate:       smallCall,
		minRatio:       map[peerClass]float64{vendorSDK: 2, goOpenAI: 1},
		maxAllocations: 70,
	},
	{
		name:        "Agent turn",
		description: "100 messages and 20 tools, 100 KB in all",
		generate:    agentTurn,
		minRatio:    map[peerClass]float64{vendorSDK: 3, goOpenAI: 3},
		maxBytes:    200e3,
	},
	{
		name:           "Text stream",
		description:    "2,000 deltas of 5 bytes",
		generate:       textStream,
		deltaSize:      textDeltaSize,
		minRatio:       map[peerClass]float64{vendorSDK: 10, goOpenAI: 5},
		maxAllocations: 2 * textDeltas,
	},
	{
		name:        "Tool stream",
		description: "Arguments of 200 KB, in deltas of 20 bytes",
		generate:    toolStream,
		deltaSize:   20,
		minRatio:    map[peerClass]float64{vendorSDK: 10, goOpenAI: 5},
		maxBytes:    2e6,
	},
	{
		name:        "5 MB image",
		description: "One image, given as bytes",
		generate:    imageRequest,
		minRatio:    map[peerClass]float64{vendorSDK: 3, goOpenAI: 3},
		maxBytes:    15e6,
	},
	{
		name:            "Embeddings",
		description:     "512 vectors of 1,536 floats, as JSON numbers",
		generate:        embeddings,
		needsEmbeddings: true,
		minRatio:        map[peerClass]float64{vendorSDK: 5, goOpenAI: 3},
		maxBytes:        12e6,
	},
}

// prose returns n bytes of words, with the line breaks and quotes that real text has.
func prose(n int) string {
	const sample = `The ledger shows two "open" receipts for March, ` +
		"and the policy allows meals up to sixty dollars a day.\n"
	return strings.Repeat(sample, n/len(sample)+1)[:n]
}

func smallCall(scale int) (job, result) {
	question := turn{role: roleUser, text: prose(20 * scale)}
	return job{turns: []turn{question}}, result{text: prose(32 * scale)}
}

// streamedQuestion is the job wherever only the streamed reply matters.
func streamedQuestion() job {
	j, _ := smallCall(1)
	j.stream = true
	return j
}

const searchSchema = `{"type":"object","properties":{` +
	`"query":{"type":"string","description":"What to look for"},` +
	`"limit":{"type":"integer","description":"The most rows"},` +
	`"tags":{"type":"array","items":{"type":"string"}}},"required":["query"]}`

func agentTurn(scale int) (job, result) {
	const arguments = `{"query":"open receipts in March","limit":20}`
	var j job
	for i := range 20 * scale {
		j.tools = append(j.tools, tool{name: fmt.Sprint("tool_", i), description: prose(200), schema: searchSchema})
	}
	for i := range 25 * scale {
		callID := fmt.Sprintf("call_%024d", i)
		j.turns = append(j.turns,
			turn{role: roleAssistant, text: prose(800)},
			turn{role: roleUser, text: prose(700)},
			turn{role: roleAssistant, callID: callID, toolName: j.tools[0].name, arguments: arguments},
			turn{role: roleTool, callID: callID, text: prose(2000)},
		)
	}
	j.turns[0].role = roleUser // a history must begin with the user
	return j, result{text: prose(200)}
}

func textStream(scale int) (job, result) {
	return streamedQuestion(), result{text: prose(textDeltas * textDeltaSize * scale)}
}

func toolStream(scale int) (job, result) {
	content := quote(prose(194_000 * scale)) // escaping brings it to 200 KB
	return streamedQuestion(), result{arguments: `{"content":` + content + "}"}
}

// imageRequest grows by the number of images, since one of 50 MB is over the providers' limits.
func imageRequest(scale int) (job, result) {
	j, want := smallCall(1)
	for i := range scale {
		j.images = append(j.images, randomPNG(byte(i), 5e6))
	}
	return j, want
}

// randomPNG returns noise behind a PNG's signature, which is all that a client looks at.
func randomPNG(seed byte, size int) []byte {
	image := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(image) // it never fails
	copy(image, "\x89PNG\r\n\x1a\n")
	return image
}

func embeddings(scale int) (job, result) {
	const maxBatch = 2048 // OpenAI's limit on the inputs of one request
	inputs := slices.Repeat([]string{prose(60)}, 512*scale)
	batches := slices.Collect(slices.Chunk(inputs, maxBatch))
	return job{batches: batches}, result{vectors: len(inputs), lastValue: vector()[dimensions-1]}
}

// vector returns the same embedding each time. Its values are as large, and so as long in JSON, as a real one's.
func vector() []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, dimensions)
	for i := range values {
		values[i] = float32(random.NormFloat64() * 0.0255)
	}
	return values
}
