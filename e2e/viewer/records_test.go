package viewer

import (
	"encoding/base64"
	"fmt"
	"time"
)

// These build the lines that agx import reads.

type object = map[string]any

func text(words string) object { return object{"type": "text", "text": words} }

func message(role string, parts ...object) object { return object{"role": role, "content": parts} }

func toolCall(id, name, arguments string) object {
	return object{"type": "tool_call", "call_id": id, "name": name, "arguments": arguments}
}

func toolResult(id, output string) object {
	return object{"type": "tool_result", "call_id": id, "output": output}
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// call is a completed call, at a position among the messages. For each unit of size it reads 1,000 tokens, 600 of
// them cached, and writes 200, for a fifth of a cent.
func call(at time.Time, model string, position, size int) object {
	return object{
		"started_at": at.UTC(),
		"latency_ms": 700 + 130*size,
		"type":       "text",
		"provider":   "openai",
		"model":      model,
		"status":     "completed",
		"position":   position,
		"usage":      object{"input_tokens": 400 * size, "cache_read_input_tokens": 600 * size, "output_tokens": 200 * size},
		"cost":       object{"usd": float64(size) / 500},
	}
}

// failedCall is a call that met a rate limit.
func failedCall(at time.Time, model string, position int, reason string) object {
	return object{
		"started_at": at.UTC(),
		"latency_ms": 212,
		"type":       "text",
		"provider":   "openai",
		"model":      model,
		"status":     "failed",
		"position":   position,
		"error":      object{"kind": "rate_limit", "message": reason},
	}
}

// responseWarning is a call's response that holds only a warning.
func responseWarning(warning object) object {
	return object{"messages": []object{}, "warnings": []object{warning}}
}

func conversation(id, title string, at time.Time, messages []object, calls ...object) object {
	return object{
		"version":    1,
		"id":         id,
		"title":      title,
		"created_at": at.UTC(),
		"updated_at": at.UTC(),
		"messages":   messages,
		"calls":      append([]object{}, calls...), // a list even if there are none
	}
}

// exchange is a conversation of one question and its answer.
func exchange(id, question, answer string, at time.Time, calls ...object) object {
	messages := []object{message("user", text(question)), message("assistant", text(answer))}
	return conversation(id, question, at, messages, calls...)
}

// numbered returns short conversations, a second apart, of which the first is the newest.
func numbered(n int) []object {
	now := time.Now()
	list := make([]object, n)
	for i := range list {
		at := now.Add(-time.Duration(i) * time.Second)
		question := fmt.Sprintf("Question %d?", i)
		answer := fmt.Sprintf("The answer is in volume%d.", i)
		list[i] = exchange(fmt.Sprint("c", i), question, answer, at, call(at, "gpt-6-luna", 1, 1))
	}
	return list
}

// longConversation has the id "long", and a call for each answer.
func longConversation(length int) object {
	var messages, calls []object
	for i := 0; i < length; i += 2 {
		question := fmt.Sprintf("Question %d?", i)
		answer := fmt.Sprintf("## Answer %d\n\nIt depends on **two** things:\n\n- the `lease`\n- the clock\n\n```go\nreturn lease.Renew(ctx)\n```", i+1)
		messages = append(messages, message("user", text(question)), message("assistant", text(answer)))
		record := call(time.Now(), "gpt-6-luna", i+1, 1)
		record["response"] = object{"messages": messages[i+1:]}
		calls = append(calls, record)
	}
	return conversation("long", "A long one", time.Now(), messages, calls...)
}
