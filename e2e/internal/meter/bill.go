package meter

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// Bill is what a reply says of itself.
type Bill struct {
	// ID is empty for an embedding, which has none.
	ID                         string
	PromptTokens, OutputTokens int
}

// wireObject is a reply or an event of Responses, Messages or embeddings. It is read here and not by AGX's codecs,
// which are what is being checked.
type wireObject struct {
	ID    string
	Usage struct {
		Input      int `json:"input_tokens"`
		Prompt     int `json:"prompt_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		Output     int `json:"output_tokens"`
	}
	// An event has the reply under one of these.
	Response, Message *wireObject
}

// readBill takes a whole reply, or a stream, whose counts only ever grow.
func readBill(reply []byte) Bill {
	var bill Bill
	for line := range bytes.Lines(reply) {
		var object wireObject
		if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), &object); err != nil {
			continue // an event's name, or the gap after it
		}
		inner := cmp.Or(object.Response, object.Message, &object)
		usage := inner.Usage
		bill.ID = cmp.Or(bill.ID, inner.ID)
		bill.PromptTokens = max(bill.PromptTokens, usage.Input+usage.Prompt+usage.CacheWrite+usage.CacheRead)
		bill.OutputTokens = max(bill.OutputTokens, usage.Output)
	}
	return bill
}
