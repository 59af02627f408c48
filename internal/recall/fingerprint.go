package recall

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agx-framework/agx"
)

// A fingerprint is a chain of hashes over only what every client keeps. A history is read as prompts and replies in
// turn, and each is one link. A reply is all the assistant's messages that stand together, since clients split and join
// those as their protocol has it. A prompt is all that lies between two replies.

// sum is a link of the chain. The zero sum is that of an empty history.
type sum [sha256.Size]byte

// fingerprinted is a history, with the fingerprint up to each of its replies.
type fingerprinted struct {
	messages []agx.Message
	replies  []reply
	// opening is the fingerprint of all before the first reply.
	opening sum
	// prompted is the fingerprint of all but a reply that ends the history, which the model is to go on with.
	prompted sum
}

// reply is the messages of a history from one index up to but not including another.
type reply struct {
	from, upto int
	// fingerprint is that of the history up to and with them.
	fingerprint sum
}

func fingerprint(messages []agx.Message) fingerprinted {
	history := fingerprinted{messages: messages, replies: make([]reply, 0, len(messages)/2)}
	h := newHasher()
	var chain sum
	for from := 0; from < len(messages); {
		upto := endOfLink(messages, from)
		if messages[from].Role == agx.RoleAssistant {
			history.prompted = chain
			chain = h.reply(chain, messages[from:upto])
			history.replies = append(history.replies, reply{from: from, upto: upto, fingerprint: chain})
		} else {
			chain = h.prompt(chain, messages[from:upto])
			history.prompted = chain
		}
		if len(history.replies) == 0 {
			history.opening = chain
		}
		from = upto
	}
	return history
}

// endOfLink returns the index after the prompt or the reply that begins at another.
func endOfLink(messages []agx.Message, from int) int {
	isReply := messages[from].Role == agx.RoleAssistant
	upto := from + 1
	for upto < len(messages) && (messages[upto].Role == agx.RoleAssistant) == isReply {
		upto++
	}
	return upto
}

// lastReply returns nil if the history has none.
func (f fingerprinted) lastReply() *reply {
	if len(f.replies) == 0 {
		return nil
	}
	return &f.replies[len(f.replies)-1]
}

// wholeReply returns an answer to the history as a client will see it, which is after any of the assistant's messages
// that end the history.
func (f fingerprinted) wholeReply(answer []agx.Message) []agx.Message {
	last := f.lastReply()
	if last == nil || last.upto < len(f.messages) {
		return answer
	}
	return slices.Concat(f.messages[last.from:], answer)
}

// answeredBy returns the fingerprint of the history with an answer added.
func (f fingerprinted) answeredBy(answer []agx.Message) sum {
	return newHasher().reply(f.prompted, f.wholeReply(answer))
}

// isOf reports whether these are the very messages that were fingerprinted. Middleware may not write to a request's
// slices, so the same slice has the same content.
func (f fingerprinted) isOf(messages []agx.Message) bool {
	return len(messages) == len(f.messages) && (len(messages) == 0 || &messages[0] == &f.messages[0])
}

// hasher hashes fields so that no two lists of them give the same bytes. Its writes cannot fail.
type hasher struct {
	hash hash.Hash
	// buffer spares a copy of each whole string, which a hash takes only as bytes.
	buffer *bufio.Writer
}

func newHasher() hasher {
	hash := sha256.New()
	return hasher{hash: hash, buffer: bufio.NewWriterSize(hash, 1024)}
}

func (h hasher) write(fields ...string) {
	for _, field := range fields {
		_, _ = h.buffer.Write(binary.AppendUvarint(h.buffer.AvailableBuffer(), uint64(len(field))))
		_, _ = h.buffer.WriteString(field)
	}
}

// finish returns the hash of what was written, and begins anew.
func (h hasher) finish() sum {
	_ = h.buffer.Flush()
	result := sum(h.hash.Sum(h.buffer.AvailableBuffer()))
	h.hash.Reset()
	return result
}

func (h hasher) prompt(before sum, messages []agx.Message) sum {
	h.write(string(before[:]), "prompt")
	for i := range messages {
		if messages[i].Role != agx.RoleTool { // results count alike in one message and in several
			h.write("role", string(messages[i].Role))
		}
		h.writeParts(messages[i].Content)
	}
	return h.finish()
}

func (h hasher) writeParts(parts []agx.Part) {
	for i := range parts {
		switch p := &parts[i]; p.Type {
		case agx.PartText, agx.PartJSON:
			h.write("text", p.Text)
		case agx.PartImage:
			h.write("image", p.ImageURL)
		case agx.PartFile:
			h.write("file", p.FileURL)
		case agx.PartToolResult:
			h.write("result", p.CallID, p.Output)
			h.writeParts(p.Content)
			h.write("end")
		}
	}
}

// reply leaves out an image that the model made, which most clients do not send back.
func (h hasher) reply(before sum, messages []agx.Message) sum {
	h.write(string(before[:]), "reply", textOf(messages))
	for _, call := range callsIn(messages) {
		h.write(call.CallID, call.Name)
	}
	return h.finish()
}

// calls hashes a reply's calls with their arguments. It returns the zero sum if there are none.
func (h hasher) calls(messages []agx.Message) sum {
	calls := callsIn(messages)
	if len(calls) == 0 {
		return sum{}
	}
	for _, call := range calls {
		h.write(call.CallID, call.Name, canonical(call.Arguments))
	}
	return h.finish()
}

// canonical gives arguments one spelling for each JSON value. Its numbers have only the digits of a float64, like those
// that have been through JavaScript.
func canonical(arguments string) string {
	arguments = strings.TrimSpace(arguments)
	if arguments == "" {
		return "{}"
	}
	value := jsontext.Value(arguments)
	if err := value.Canonicalize(jsontext.AllowInvalidUTF8(true)); err != nil {
		return arguments
	}
	return string(value)
}

func textOf(messages []agx.Message) string {
	texts := make([]string, 0, 4)
	for i := range messages {
		texts = append(texts, messages[i].Text())
	}
	return strings.TrimSpace(strings.Join(texts, ""))
}

func callsIn(messages []agx.Message) (calls []*agx.Part) {
	for _, m := range messages {
		for i := range m.Content {
			if m.Content[i].Type == agx.PartToolCall {
				calls = append(calls, &m.Content[i])
			}
		}
	}
	return calls
}
