package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// replies returns what a server would answer to a job's requests, in the shapes of recorded traffic, so that a
// client's reading is want. A stream comes in deltas of deltaSize bytes.
func (p protocol) replies(j job, want result, deltaSize int) [][]byte {
	if j.batches != nil {
		var bodies [][]byte
		for _, batch := range j.batches {
			bodies = append(bodies, []byte(embeddingsReply(len(batch))))
		}
		return bodies
	}
	if !j.stream {
		return [][]byte{[]byte(p.wholeReply(want.text))}
	}
	var pieces []string
	for piece := range slices.Chunk([]byte(want.text+want.arguments), deltaSize) {
		pieces = append(pieces, quote(string(piece)))
	}
	return [][]byte{[]byte(p.streamedReply(want, pieces))}
}

func embeddingsReply(count int) string {
	values, _ := json.Marshal(vector()) // finite numbers always encode
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"object":"embedding","index":%d,"embedding":%s}`, i, values)
	}
	return `{"object":"list","data":[` + strings.Join(entries, ",") + `],"model":"text-embedding-3-small",` +
		`"usage":{"prompt_tokens":7000,"total_tokens":7000}}`
}

// quote returns text as a JSON string.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
