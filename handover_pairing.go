package agx

import (
	"strconv"
	"strings"

	"github.com/agx-framework/agx/internal/ids"
)

// pairing says which result answers which call, wherever the two stand in a history.
type pairing struct {
	calls []pairedCall
	// owners holds, for each result in order, the index of its call, or -1.
	owners []int
}

type pairedCall struct {
	at, result       place
	answered, placed bool
	repeated         bool   // an earlier call has the same id
	id               string // legal for the target, and unique
	nextTwin         int    // the next call of the same message with the same id, or 0
}

// sameID tracks the calls that share an id.
type sameID struct{ waiting, last int }

func pair(history []Message, dialect *Dialect) pairing {
	calls, results := countToolParts(history)
	if calls+results == 0 {
		return pairing{}
	}
	p := pairing{calls: make([]pairedCall, 0, calls), owners: make([]int, 0, results)}
	byID := make(map[string]sameID, calls)
	type orphan struct {
		at    place
		index int
	}
	var orphans []orphan
	for i := range history {
		for j := range history[i].Content {
			switch part := &history[i].Content[j]; {
			case part.Type == PartToolCall && history[i].Role == RoleAssistant:
				p.addCall(place{i, j}, part.CallID, byID)
			case part.Type == PartToolResult:
				if p.owners = append(p.owners, p.answer(place{i, j}, part.CallID, byID)); p.owners[len(p.owners)-1] < 0 {
					orphans = append(orphans, orphan{place{i, j}, len(p.owners) - 1})
				}
			}
		}
	}
	// A result that stands before its call still answers it, if the id leaves no doubt.
	for _, o := range orphans {
		id := history[o.at.message].Content[o.at.part].CallID
		if same, ok := byID[id]; ok && !p.calls[same.last].repeated {
			p.owners[o.index] = p.answer(o.at, id, byID)
		}
	}
	p.assignIDs(dialect)
	return p
}

func countToolParts(history []Message) (calls, results int) {
	for i := range history {
		for j := range history[i].Content {
			switch history[i].Content[j].Type {
			case PartToolCall:
				calls++
			case PartToolResult:
				results++
			}
		}
	}
	return calls, results
}

// addCall lets a call take over its id from earlier messages: servers that
// number calls from 0 reuse ids on every turn.
func (p *pairing) addCall(at place, id string, byID map[string]sameID) {
	index := len(p.calls)
	same, repeated := byID[id]
	if repeated && p.calls[same.last].at.message == at.message && same.waiting >= 0 {
		p.calls[same.last].nextTwin = index
	} else {
		same.waiting = index
	}
	byID[id] = sameID{same.waiting, index}
	p.calls = append(p.calls, pairedCall{at: at, id: id, repeated: repeated})
}

func (p *pairing) answer(at place, id string, byID map[string]sameID) int {
	same, ok := byID[id]
	if !ok || same.waiting < 0 {
		return -1
	}
	index := same.waiting
	call := &p.calls[index]
	call.result, call.answered = at, true
	if same.waiting = call.nextTwin; call.nextTwin == 0 {
		same.waiting = -1
	}
	byID[id] = same
	return index
}

// assignIDs works from the start of the history, so that an id stays the same as the history grows.
func (p *pairing) assignIDs(dialect *Dialect) {
	var taken map[string]bool // only needed once an id is replaced
	for i := range p.calls {
		call := &p.calls[i]
		if call.repeated || taken[call.id] || !dialect.legalCallID(call.id) {
			if taken == nil {
				taken = make(map[string]bool, len(p.calls))
				for _, earlier := range p.calls[:i] {
					taken[earlier.id] = true
				}
			}
			for call.id = ids.Call(call.id + "/" + strconv.Itoa(i)); taken[call.id]; {
				call.id = ids.Call(call.id)
			}
		}
		if taken != nil {
			taken[call.id] = true
		}
	}
}

func (d *Dialect) legalCallID(id string) bool {
	switch {
	case id == "" || (d.MaxCallID > 0 && len(id) > d.MaxCallID):
		return false
	case d.NineCharCallIDs:
		return len(id) == ids.CallLength && ids.Plain(id) && !strings.ContainsAny(id, "_-")
	}
	return !d.PlainCallIDs || ids.Plain(id)
}
