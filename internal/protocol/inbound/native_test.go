package inbound

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

func TestRebase(t *testing.T) {
	for name, c := range map[string]struct{ clients, before, after, want string }{
		"the client's spelling stands":  {`{"a":1.0,"new":2}`, `{"a":1}`, `{"a":1}`, `{"a":1.0,"new":2}`},
		"a change wins":                 {`{"a":1.0}`, `{"a":1}`, `{"a":2}`, `{"a":2}`},
		"a removal wins":                {`{"a":1,"new":2}`, `{"a":1}`, `{}`, `{"new":2}`},
		"an addition is made":           {`{}`, `{}`, `{"a":1}`, `{"a":1}`},
		"an addition replaces a null":   {`{"a":null}`, `{}`, `{"a":1}`, `{"a":1}`},
		"what AGX always writes is not": {`{}`, `{"a":1}`, `{"a":1}`, `{}`},
		"a group keeps its other keys":  {`{"g":{"a":1,"new":2}}`, `{"g":{"a":1}}`, `{}`, `{"g":{"new":2}}`},
		"an emptied group goes":         {`{"g":{"a":1}}`, `{"g":{"a":1}}`, `{}`, `{}`},
		"an object with a type is replaced": {
			`{"t":{"type":"a","new":2}}`, `{"t":{"type":"a"}}`, `{"t":{"type":"b"}}`, `{"t":{"type":"b"}}`,
		},
		"nor is it when fitting changes it": {`{}`, `{"a":1}`, `{"a":2}`, `{}`},
	} {
		got := rebase(jsonx.Value(c.clients), jsonx.Value(c.before), jsonx.Value(c.after))
		check.Equal(t, name, string(got), c.want)
	}
}

// randomEdit changes, drops, adds or moves one message, as middleware may.
func randomEdit(random *rand.Rand, history []agx.Message) []agx.Message {
	history = slices.Clone(history)
	i := random.IntN(len(history))
	switch random.IntN(4) {
	case 0:
		history[i] = agx.User("[redacted]")
	case 1:
		history = slices.Delete(history, i, i+1)
	case 2:
		history = slices.Insert(history, i, agx.System("added"))
	default:
		moved := history[i]
		history = append(slices.Delete(history, i, i+1), moved)
	}
	return history
}

func TestStretchesAddUpToTheHistoryThatIsSent(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		in := &Request{}
		readFrom := map[string][]agx.Message{}
		for i := range 4 + random.IntN(5) {
			piece := Piece{Raw: jsonx.Value(fmt.Sprint(i))}
			for range 1 + random.IntN(2) {
				piece.Read = append(piece.Read, agx.User(fmt.Sprint(random.IntN(4)))) // so that many are alike
			}
			in.Keep(piece)
			in.Read.Messages = append(in.Read.Messages, piece.Read...)
			readFrom[string(piece.Raw)] = piece.Read
		}

		edits := random.IntN(4)
		history := in.Read.Messages
		for range edits {
			history = randomEdit(random, history)
		}

		var sent []agx.Message
		inOwnWords := 0
		for piece := range (&Call{aim: &aim{Request: in}}).Stretches(history) {
			if piece.Raw == nil {
				sent = append(sent, piece.Read...)
				continue
			}
			inOwnWords++
			sent = append(sent, readFrom[string(piece.Raw)]...)
		}
		check.Equal(t, "what the provider would read", sent, history)
		if edits == 0 {
			check.Equal(t, "pieces in the client's words", inOwnWords, len(readFrom))
		}
		if t.Failed() {
			t.Fatalf("that was seed %d", seed)
		}
	}
}
