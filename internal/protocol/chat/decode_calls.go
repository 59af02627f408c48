package chat

import (
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// calls holds the tool calls of a reply, which a stream sends in fragments.
//
// On OpenAI, a call's first fragment has its id and name, and every fragment has its index. But other servers leave
// out the index or the id, give every call the same one, repeat the name in each fragment, or restate the whole call
// at the end. So an index or an id is only a hint at which call a fragment continues, and its name and
// arguments have the last word.
type calls struct {
	byIndex map[int]*call
	byID    map[string]*call
	// last is the call that the latest fragment belonged to.
	last *call
}

type call struct {
	part *protocol.Part
	// id is as the server gave it. The part's may have been made up.
	id string
}

// fragment is an entry of tool_calls. Any of its fields may be missing.
type fragment struct {
	index     jsonx.Value
	id        string
	name      string
	arguments jsonx.Value
	// extraContent is Gemini's thought signature, which must go back with the call.
	extraContent jsonx.Value
}

func (d *decoder) parseFragment(value jsonx.Value) fragment {
	function := value.Get("function")
	return fragment{
		index:        value.Get("index"),
		id:           value.Get("id").Text(),
		name:         function.Get("name").Text(),
		arguments:    openaiapi.Arguments(function.Get("arguments"), &d.scratch),
		extraContent: value.Get("extra_content"),
	}
}

// readWholeCall reads an entry that is a call by itself, whatever its index and its id.
func (d *decoder) readWholeCall(value jsonx.Value) { d.beginCall(d.parseFragment(value)) }

func (d *decoder) readCallFragment(value jsonx.Value) {
	f := d.parseFragment(value)
	current := d.calls.hintedAt(f)
	if current == nil || current.isEndedBy(f) {
		d.beginCall(f)
		return
	}
	d.continueCall(current, f)
}

// hintedAt returns the call that a fragment seems to continue, or nil.
func (c *calls) hintedAt(f fragment) *call {
	// A fragment with both a name and an index may be a new call that reuses an id.
	if known := c.byID[f.id]; known != nil && (f.name == "" || !f.index.Present()) {
		return known
	}
	if f.index.Present() {
		return c.byIndex[f.index.Count()]
	}
	return c.last
}

// isRestatedBy reports whether a fragment gives a whole call again, as some servers' last one does. Taken for a
// second call, it would run the tool twice. But where calls have no ids, two equal ones look just the same.
func (c *call) isRestatedBy(f fragment) bool {
	if c.id != "" && f.id == c.id && c.part.IsOutgrownBy(f.arguments) {
		return true
	}
	sameCall := c.id != "" && (f.id == c.id || f.index.Present())
	return (sameCall || c.part.HasRepeats()) && c.part.IsRestatedBy(f.arguments)
}

// isEndedBy reports whether a fragment in this call's place begins another call.
func (c *call) isEndedBy(f fragment) bool {
	switch {
	case f.name == "" || c.part.Name == "":
		return false
	case f.name != c.part.Name || (f.id != "" && c.id != "" && f.id != c.id):
		return true
	}
	// The same name again is a repeat, unless a second object begins after a whole one.
	if len(f.arguments) == 0 {
		return f.id == "" && (c.id == "" || !f.index.Present()) && c.part.HasWholeArguments()
	}
	return f.arguments.Kind() == '{' && c.part.HasWholeArguments() && !c.isRestatedBy(f)
}

func (d *decoder) beginCall(f fragment) {
	if f.id == "" && f.name == "" && len(f.arguments) == 0 {
		return // an empty placeholder
	}
	d.leaveReasoning()
	d.continueCall(&call{part: d.reply.OpenCall(f.id, f.name), id: f.id}, f)
}

func (d *decoder) continueCall(c *call, f fragment) {
	d.calls.remember(c, f)
	if c.part.Name == "" {
		c.part.Name = f.name
	}
	if f.extraContent.Present() {
		c.part.Origin = d.reply.Origin(jsonx.Value("{}").With("extra_content", f.extraContent))
	}
	d.reply.Append(c.part, f.arguments)
}

// remember notes a fragment's hints, so that later ones lead to the same call.
func (c *calls) remember(current *call, f fragment) {
	if c.last == nil {
		c.byIndex = map[int]*call{}
		c.byID = map[string]*call{}
	}
	c.last = current
	if f.index.Present() {
		c.byIndex[f.index.Count()] = current
	}
	if f.id != "" {
		c.byID[f.id] = current
	}
}
