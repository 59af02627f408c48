package inbound

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// A native request is a merge of three versions: the client's words, what was read from them, and what middleware and
// fitting have made of that. Where the last two agree, the client's words are sent. Where they differ, the change is.

// Settings returns the settings of a native request. Write is the codec's usual way of writing a request's settings,
// and contentKeys are those of the body that the caller writes itself.
func (c *Call) Settings(
	req *agx.Request, encoded *protocol.Request,
	write func(*jsonx.Writer, *agx.Request, *protocol.Request), contentKeys ...string,
) (merged, fitted jsonx.Value, err error) {
	read := c.Read
	if c.leavesSchema {
		read.Type = agx.TypeText
		read.Schema = nil
	}
	settingsOf := func(req *agx.Request, encoded *protocol.Request) jsonx.Value {
		w := protocol.BeginSettings(req)
		write(&w, req, encoded)
		return w.Close('}').Buf
	}
	var unchanged protocol.Request
	before := settingsOf(&read, &unchanged)
	fitted = settingsOf(req, encoded)
	// Where the usual way would have changed the request as it was read too, the client's words stand.
	encoded.Warnings = slices.DeleteFunc(encoded.Warnings, func(w agx.Warning) bool {
		return slices.Contains(unchanged.Warnings, w)
	})

	var w jsonx.Writer
	w.Open('{').Field("model", req.Model)
	// A codec may stream a long reply unasked. A client that has named the model knows how long it takes.
	if req.Stream || (fitted.Get("stream") != nil && !c.AsNamed) {
		w.Key("stream").Bool(true)
	} else if c.Setting("stream").Kind() == 'f' {
		w.Key("stream").Bool(false)
	}
	own := c.ownSettings(req, contentKeys)
	if c.hasOtherReasoning { // what the client has left to its defaults must then be said
		own = spelledOut(own, before, fitted)
	}
	w.MembersExcept(rebase(own, before, fitted), "model", "stream")
	merged, err = protocol.EndSettings(&w, req, contentKeys...)
	return merged, fitted, err
}

func (c *Call) ownSettings(req *agx.Request, contentKeys []string) jsonx.Value {
	leftOut := slices.Concat(contentKeys, []string{"tools"})
	if len(c.Tools.entries) > 0 && len(c.toolsFor(req)) == 0 && len(req.Tools) == 0 {
		leftOut = append(leftOut, "tool_choice", "parallel_tool_calls") // providers refuse them with no tools
	}
	var w jsonx.Writer
	w.Open('{')
	for _, member := range c.root.Children {
		if key := string(member.Key); !slices.Contains(leftOut, key) && !c.withheld[key] {
			w.Key(key).Raw(member.Value)
		}
	}
	return w.Close('}').Buf
}

// rebase makes in the client's object the changes that lead from before to after. It never adds a key that is in
// before, since the client has left that out.
func rebase(clients, before, after jsonx.Value) jsonx.Value {
	if string(before) == string(after) { // fast path
		return clients
	}
	// The client may have very many keys, and a search for each would pass over all of a long setting.
	olds := maps.Collect(before.Members())
	changes := maps.Collect(after.Members())

	var w jsonx.Writer
	w.Open('{')
	for key, own := range clients.Members() {
		old := olds[key]
		changed := changes[key]
		switch {
		case string(old) == string(changed):
			w.Key(key).Raw(own)
		case own.Kind() == '{' && isGroup(old) && isGroup(changed):
			if merged := rebase(own, old, changed); len(merged) > len("{}") {
				w.Key(key).Raw(merged)
			}
		case changed != nil:
			w.Key(key).Raw(changed)
		}
	}
	for key, added := range after.Members() {
		if olds[key] == nil && clients.Get(key) == nil {
			w.Key(key).Raw(added)
		}
	}
	return w.Close('}').Buf
}

// spelledOut adds to the client's object each key that it has left out, and that differs between before and after.
func spelledOut(clients, before, after jsonx.Value) jsonx.Value {
	for key, old := range before.Members() {
		own := clients.Get(key)
		changed := after.Get(key)
		switch {
		case string(old) == string(changed):
		case !own.Present():
			clients = clients.With(key, old)
		case own.Kind() == '{' && isGroup(old) && isGroup(changed):
			clients = clients.With(key, spelledOut(own, old, changed))
		}
	}
	return clients
}

// isGroup reports whether a value is nothing, or an object of settings that each stand alone. One with a type is one.
func isGroup(v jsonx.Value) bool { return v == nil || (v.Kind() == '{' && v.Get("type") == nil) }

func (c *Call) toolsFor(req *agx.Request) []jsonx.Value {
	if len(req.Tools) == 0 && len(c.Read.Tools) > 0 { // fitting has taken them away
		return nil
	}
	return c.tools
}

// WriteTools writes the key "tools", if there are any: the client's, and then those in middleware's options.
func (c *Call) WriteTools(w *jsonx.Writer, req *agx.Request) {
	tools := slices.Clip(c.toolsFor(req))
	for _, tool := range protocol.Options(req).Get("tools").Items() {
		tools = append(tools, tool)
	}
	isEmptyAsSent := c.Trusted && c.Setting("tools") != nil && len(c.Tools.entries) == 0
	if len(tools) == 0 && !isEmptyAsSent {
		return
	}
	w.Key("tools").Open('[')
	for _, tool := range tools {
		w.Checked(tool)
	}
	w.Close(']')
}

// BeginBody is protocol.BeginBody, with room for the client's words.
func (c *Call) BeginBody(settings jsonx.Value) jsonx.Writer {
	buffer := make([]byte, 0, len(settings)+len(c.root.Value))
	return jsonx.Writer{Buf: append(buffer, settings[:len(settings)-1]...)}
}

// Stretches yields a history in order. A stretch that is as it was read comes as its piece. Any other has no Raw.
func (c *Call) Stretches(history []agx.Message) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		finder := pieceFinder{pieces: c.pieces}
		changedFrom := 0
		for i := 0; i < len(history); {
			piece, found := finder.find(history[i:])
			if !found {
				i++
				continue
			}
			if changedFrom < i && !yield(Piece{Read: history[changedFrom:i]}) {
				return
			}
			changedFrom = i + len(piece.Read)
			piece.Read = history[i:changedFrom]
			i = changedFrom
			if !yield(piece) {
				return
			}
		}
		if changedFrom < len(history) {
			yield(Piece{Read: history[changedFrom:]})
		}
	}
}

// pieceFinder goes through the pieces once, and may pass over some.
type pieceFinder struct {
	pieces []Piece
	next   int
	// byOpening is made when a piece is first missed. Searching instead would take quadratic time if all have changed.
	byOpening map[opening][]int
}

// opening is a key for the first part of a message.
type opening struct {
	role               agx.Role
	text, callID, data string
}

func openingOf(m *agx.Message) opening {
	if len(m.Content) == 0 {
		return opening{role: m.Role}
	}
	first := &m.Content[0]
	key := opening{role: m.Role, text: first.Text, callID: first.CallID}
	if first.Type == agx.PartProvider || first.Type == agx.PartReasoning {
		key.data = string(protocol.OriginData(first))
	}
	return key
}

func (f *pieceFinder) find(history []agx.Message) (Piece, bool) {
	index := f.next
	if index < len(f.pieces) && !beginsWith(history, f.pieces[index].Read) {
		index = f.nextWithOpening(openingOf(&history[0]))
	}
	if index >= len(f.pieces) || !beginsWith(history, f.pieces[index].Read) {
		return Piece{}, false
	}
	f.next = index + 1
	return f.pieces[index], true
}

func (f *pieceFinder) nextWithOpening(key opening) int {
	if f.byOpening == nil {
		f.byOpening = map[opening][]int{}
		for i := range f.pieces {
			key := openingOf(&f.pieces[i].Read[0])
			f.byOpening[key] = append(f.byOpening[key], i)
		}
	}
	candidates := f.byOpening[key]
	first := sort.SearchInts(candidates, f.next+1)
	if first == len(candidates) {
		return len(f.pieces)
	}
	return candidates[first]
}

func beginsWith(history, read []agx.Message) bool {
	return len(history) >= len(read) && Unchanged(history[:len(read)], read)
}

// Unchanged reports whether messages that are about to be sent are still those that were read.
func Unchanged(sent, read []agx.Message) bool {
	return slices.EqualFunc(sent, read, func(a, b agx.Message) bool {
		return a.Role == b.Role && sameParts(a.Content, b.Content)
	})
}

func sameParts(sent, read []agx.Part) bool {
	if len(sent) != len(read) {
		return false
	}
	for i := range sent {
		a, b := &sent[i], &read[i]
		sameWords := a.Type == b.Type && a.Text == b.Text && a.Name == b.Name && a.CallID == b.CallID &&
			a.Arguments == b.Arguments && a.Output == b.Output && a.IsError == b.IsError
		sameMedia := a.ImageURL == b.ImageURL && a.FileURL == b.FileURL && a.Detail == b.Detail
		sameRest := sameMark(a.Cache, b.Cache) && sameOrigin(a, b) && string(a.Citations) == string(b.Citations)
		if !sameWords || !sameMedia || !sameRest || !sameParts(a.Content, b.Content) {
			return false
		}
	}
	return true
}

func sameMark(a, b *agx.Cache) bool { return a == b || (a != nil && b != nil && a.TTL == b.TTL) }

// sameOrigin lets a part lose its origin, as it does on its way to another model, but not gain one from the store.
func sameOrigin(sent, read *agx.Part) bool {
	return sent.Origin == nil || string(protocol.OriginData(sent)) == string(protocol.OriginData(read))
}
