package openaichat

import (
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/openaiapi"
	"github.com/agx-framework/agx/internal/wire"
)

// calls assembles tool calls from fragments. An index is only a label: servers
// leave it out, or give every call the same one.
type calls struct {
	byIndex map[int]*call
	byID    map[string]*call
	last    *call
}

type call struct {
	part *wire.Part
	id   string // as the server gave it
}

func (c *calls) read(reply *wire.Reply, fragment jsonx.Value, whole bool, scratch *[]byte) {
	function, index := fragment.Get("function"), fragment.Get("index")
	id, name := fragment.Get("id").Text(), function.Get("name").Text()
	arguments := openaiapi.Arguments(function.Get("arguments"), scratch)
	current := c.last
	if index.Present() {
		current = c.byIndex[index.Count()]
	}
	if known := c.byID[id]; known != nil && (name == "" || !index.Present()) {
		current = known
	}
	if !whole && current != nil && id != "" && id == current.id && current.restatedBy(name, arguments) {
		arguments = nil
	}
	if whole || current == nil || current.endedBy(id, name, arguments) {
		if id == "" && name == "" && len(arguments) == 0 {
			return
		}
		current = &call{reply.OpenCall(id, name), id}
	}
	if c.byIndex == nil {
		c.byIndex, c.byID = map[int]*call{}, map[string]*call{}
	}
	if c.last = current; index.Present() {
		c.byIndex[index.Count()] = current
	}
	if id != "" {
		c.byID[id] = current
	}
	if current.part.Name == "" {
		current.part.Name = name
	}
	if extra := fragment.Get("extra_content"); extra.Present() { // Gemini's thought signature
		current.part.Origin = reply.Origin(jsonx.Value("{}").With("extra_content", extra))
	}
	reply.Append(current.part, arguments)
}

// restatedBy reports whether a fragment gives the whole call again, as some servers' last one does.
// Taken for a second call, it would run the tool twice.
func (c *call) restatedBy(name string, arguments jsonx.Value) bool {
	return (name == "" || name == c.part.Name) && arguments.IsObject() && string(arguments) == c.part.Joined()
}

// endedBy reports whether a fragment in this call's place begins another call.
func (c *call) endedBy(id, name string, arguments []byte) bool {
	switch {
	case name == "" || c.part.Name == "":
		return false
	case name != c.part.Name || (id != "" && c.id != "" && id != c.id):
		return true
	}
	// The same name again is a repeat, unless a second object begins after a whole one.
	return (jsonx.Value(arguments).Kind() == '{' || (len(arguments) == 0 && id == "")) && jsonx.Value(c.part.Joined()).IsObject()
}
