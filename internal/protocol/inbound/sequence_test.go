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

// block is what a Writer was given between Open and Close.
type block struct {
	index  int
	deltas string
	part   agx.Part
	seal   Seal
}

// blockRecorder is a Writer that fails the test unless it is given one block at a time.
type blockRecorder struct {
	t      *testing.T
	blocks []block
	isOpen bool
}

func (r *blockRecorder) Open(index int, p *agx.Part) {
	check.Equal(r.t, "a block is open at Open", r.isOpen, false)
	if p.Type == agx.PartToolCall && p.Name == "" {
		r.t.Errorf("call %d is opened with no name", index)
	}
	r.isOpen = true
	r.blocks = append(r.blocks, block{index: index})
}

func (r *blockRecorder) Delta(piece string) {
	check.Equal(r.t, "a block is open at Delta", r.isOpen, true)
	r.blocks[len(r.blocks)-1].deltas += piece
}

func (r *blockRecorder) Close(p *agx.Part, seal Seal) {
	check.Equal(r.t, "a block is open at Close", r.isOpen, true)
	r.isOpen = false
	last := &r.blocks[len(r.blocks)-1]
	last.part = *p
	last.seal = seal
	check.Equal(r.t, "the block's deltas", last.deltas, *contentOf(p))
}

func (*blockRecorder) Observe(jsonx.Value) {}
func (*blockRecorder) End(*agx.Response)   {}
func (*blockRecorder) Fail(Failure)        {}
func (*blockRecorder) KeepAlive()          {}

// summary has each block's index and content.
func (r *blockRecorder) summary() []string {
	var lines []string
	for _, b := range r.blocks {
		lines = append(lines, fmt.Sprintf("%d %s", b.index, b.deltas))
	}
	return lines
}

var (
	deltaNames = map[agx.PartType]agx.EventName{
		agx.PartText: agx.TextDelta, agx.PartReasoning: agx.ReasoningDelta, agx.PartToolCall: agx.ToolCallDelta,
	}
	doneNames = map[agx.PartType]agx.EventName{
		agx.PartText: agx.TextDone, agx.PartReasoning: agx.ReasoningDone, agx.PartToolCall: agx.ToolCallDone,
	}
)

func deltaOf(index int, p agx.Part, piece string) *agx.Event {
	p.Origin = nil
	*contentOf(&p) = piece
	return &agx.Event{Name: deltaNames[p.Type], ContentIndex: index, Part: p}
}

func doneOf(index int, p agx.Part) *agx.Event {
	return &agx.Event{Name: doneNames[p.Type], ContentIndex: index, Part: p}
}

func TestSequence(t *testing.T) {
	text := Text("Hello")
	call := agx.Part{Type: agx.PartToolCall, Name: "f", CallID: "a", Arguments: `{"a":1}`}
	for name, c := range map[string]struct {
		events []*agx.Event
		// early is what has been written before the Flush.
		early, want []string
	}{
		"text goes at once": {
			events: []*agx.Event{deltaOf(0, text, "He")}, early: []string{"0 He"}, want: []string{"0 He"},
		},
		"a call waits for the one before": {
			events: []*agx.Event{deltaOf(0, call, `{"a":`), deltaOf(1, call, `{}`)},
			early:  []string{`0 {"a":`},
			want:   []string{`0 {"a":`, "1 {}"},
		},
		"but only until its arguments are whole": {
			events: []*agx.Event{deltaOf(0, call, `{"a":`), deltaOf(1, call, `{`), deltaOf(0, call, `1}`)},
			early:  []string{`0 {"a":1}`, "1 {"},
			want:   []string{`0 {"a":1}`, "1 {"},
		},
		"text that goes on has a further block": {
			events: []*agx.Event{deltaOf(0, text, "He"), doneOf(1, call), doneOf(0, text)},
			early:  []string{"0 He", `1 {"a":1}`, "0 llo"},
			want:   []string{"0 He", `1 {"a":1}`, "0 llo"},
		},
		"empty text has none": {
			events: []*agx.Event{doneOf(0, Text("")), doneOf(1, text)}, early: []string{"1 Hello"}, want: []string{"1 Hello"},
		},
		"a part that never comes holds the rest only until the end": {
			events: []*agx.Event{doneOf(1, text)}, want: []string{"1 Hello"},
		},
		"a reset begins anew": {
			events: []*agx.Event{deltaOf(0, text, "Bye"), {Name: agx.StreamReset}, doneOf(0, text)},
			early:  []string{"0 Bye", "0 Hello"},
			want:   []string{"0 Bye", "0 Hello"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorder := &blockRecorder{t: t}
			s := NewSequence(Messages, recorder)
			for _, ev := range c.events {
				s.Add(ev)
			}
			check.Equal(t, "before the end", recorder.summary(), c.early)
			s.Flush()
			check.Equal(t, "at the end", recorder.summary(), c.want)
		})
	}
}

// randomParts returns a reply with at most one piece of reasoning.
func randomParts(random *rand.Rand) []agx.Part {
	parts := make([]agx.Part, 1+random.IntN(5))
	for i := range parts {
		parts[i] = Text(fmt.Sprintf("The text of part %d.", i))
		if random.IntN(2) == 0 {
			arguments := fmt.Sprintf(`{"a":{"b":"}\"%d"},"c":[]}`, i)
			parts[i] = agx.Part{Type: agx.PartToolCall, Name: "f", CallID: fmt.Sprint(i), Arguments: arguments}
		}
	}
	origin := &agx.Origin{API: Chat, Model: "m", Data: []byte(`{"field":"reasoning"}`)}
	parts[random.IntN(len(parts))] = agx.Part{Type: agx.PartReasoning, Text: "Let me think.", Origin: origin}
	return parts
}

// randomEvents cuts each part into deltas, which may stop short of its end, and mixes those of all the parts.
func randomEvents(random *rand.Rand, parts []agx.Part) []*agx.Event {
	queues := make([][]*agx.Event, len(parts))
	for i, p := range parts {
		for rest := *contentOf(&p); rest != "" && random.IntN(10) > 0; {
			size := 1 + random.IntN(len(rest))
			queues[i] = append(queues[i], deltaOf(i, p, rest[:size]))
			rest = rest[size:]
		}
		queues[i] = append(queues[i], doneOf(i, p))
	}

	var events []*agx.Event
	for len(queues) > 0 {
		i := random.IntN(len(queues))
		events = append(events, queues[i][0])
		queues[i] = queues[i][1:]
		if len(queues[i]) == 0 {
			queues = slices.Delete(queues, i, i+1)
		}
	}
	return events
}

func TestAnyInterleavingGivesWholeBlocks(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts := randomParts(random)
		recorder := &blockRecorder{t: t}
		s := NewSequence(Messages, recorder)
		for _, ev := range randomEvents(random, parts) {
			s.Add(ev)
		}
		check.Equal(t, "a block is open once all is done", recorder.isOpen, false)

		contents := make([]string, len(parts))
		var reasoning []agx.Part // as a client would return it
		for _, b := range recorder.blocks {
			contents[b.index] += b.deltas
			switch b.part.Type {
			case agx.PartToolCall:
				check.Equal(t, "a call's one block", b.part, parts[b.index])
			case agx.PartReasoning:
				seal, _ := Unseal(b.seal.String())
				reasoning = seal.AddTo(reasoning, b.deltas)
			}
		}
		for i, p := range parts {
			check.Equal(t, "the content", contents[i], *contentOf(&p))
			if p.Type == agx.PartReasoning {
				check.Equal(t, "the reasoning", reasoning, []agx.Part{p})
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d gives the blocks %q", seed, recorder.summary())
		}
	}
}
