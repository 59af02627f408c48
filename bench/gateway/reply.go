package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// What every reply says, and is charged.
const (
	firstWord    = "Certainly"
	inputTokens  = 120
	outputTokens = 20
)

// replyDeltas returns the 20 pieces of the text that answers a request.
func replyDeltas(number int) []string {
	return []string{
		firstWord, ".", " The", " parcel", " for", " ticket", fmt.Sprint(" ", number), " is", " marked", ` "`,
		"urgent", `".`, "\n", "It", " should", " reach", " you", " by", " Friday", ".",
	}
}

// reading is what a client makes of a reply.
type reading struct {
	text, finishReason        string
	inputTokens, outputTokens int
}

// checkReply fails unless a reply has all that the provider gave in answer to that very request.
func checkReply(req request, reply []byte) error {
	var got reading
	read := got.add
	if req.work.streamed {
		read = got.addStream
	}
	if err := read(reply); err != nil {
		return fmt.Errorf("%w\n%s", err, reply)
	}
	want := reading{
		text:         strings.Join(replyDeltas(req.number), ""),
		finishReason: "stop",
		inputTokens:  inputTokens,
		outputTokens: outputTokens,
	}
	if got != want {
		return fmt.Errorf("the reply is %+v, want %+v", got, want)
	}
	return nil
}

func (r *reading) addStream(stream []byte) error {
	chunks, isWhole := bytes.CutSuffix(stream, []byte(doneEvent))
	if !isWhole {
		return errors.New("the stream does not end with [DONE]")
	}
	for line := range bytes.Lines(chunks) {
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		if err := r.add(data); err != nil {
			return err
		}
	}
	return nil
}

// add reads a whole reply, or one chunk of a stream.
func (r *reading) add(data []byte) error {
	var reply struct {
		Choices []struct {
			Message, Delta message
			FinishReason   string `json:"finish_reason"`
		}
		Usage struct {
			PromptTokens     int `json:"prompt_tokens"`
			CompletionTokens int `json:"completion_tokens"`
		}
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return err
	}
	for _, choice := range reply.Choices {
		r.text += choice.Message.Content + choice.Delta.Content
		r.finishReason += choice.FinishReason
	}
	r.inputTokens += reply.Usage.PromptTokens
	r.outputTokens += reply.Usage.CompletionTokens
	return nil
}
