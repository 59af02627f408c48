package responses

import (
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// On OpenAI's own servers an item's output_index and its id each say which item an event is about. Elsewhere no one
// field can be trusted: gateways give every item the same id or the same index, or a new id in every event. To take
// one item for two would repeat text or run a tool twice, and to take two for one would lose a call. So each function
// here goes by the strongest evidence that its event has, and opens a new item only when none fits.

// identity is what an event says of which item it is.
type identity struct{ kind, id, callID string }

func identify(value jsonx.Value) identity {
	var who identity
	for key, field := range value.Fields() {
		switch string(key) {
		case "type":
			who.kind = field.Text()
		case "id":
			who.id = field.Text()
		case "call_id":
			who.callID = field.Text()
		}
	}
	return who
}

// mayBe reports whether nothing rules out that the item is the one described. The item may be nil.
func (it *item) mayBe(who identity) bool {
	return it != nil && it.kind == who.kind && (it.callID == who.callID || it.callID == "" || who.callID == "")
}

// is reports whether the item also has the id that is described.
func (it *item) is(who identity) bool { return it.mayBe(who) && who.id != "" && it.id == who.id }

// itemAt returns the item at an index if it can be the one described, or nil. Once an
// item has finished, its index may be in use for the next, so then the id has to agree.
func (d *decoder) itemAt(index int, who identity) *item {
	if it := d.byIndex[index]; it.mayBe(who) && (!it.finished || it.id == who.id) {
		return it
	}
	return nil
}

// addedItem opens the item of an output_item.added event, unless its deltas came first.
func (d *decoder) addedItem(index int, value jsonx.Value) {
	if d.itemAt(index, identify(value)) == nil {
		d.openStreamedItem(index, value)
	}
}

// doneItem returns the item of an output_item.done event: by its index, or else by its id.
func (d *decoder) doneItem(index int, value jsonx.Value) *item {
	who := identify(value)
	if it := d.itemAt(index, who); it != nil {
		return it
	}
	if i := slices.IndexFunc(d.streamed, func(it *item) bool { return it.is(who) }); i >= 0 {
		return d.streamed[i]
	}
	return d.openStreamedItem(index, value)
}

// deltaItem returns the item of a delta, which says only its index and its kind.
func (d *decoder) deltaItem(index int, kind string) *item {
	it := d.byIndex[index]
	switch {
	case it != nil && it.kind == kind && !it.finished:
		return it
	case it != nil && d.last.kind == kind: // some servers leave the index out, so that it reads as 0
		return d.last
	case it != nil && it.kind == kind: // a delta that comes too late, and is ignored
		return it
	}
	return d.openStreamedItem(index, jsonx.Value(`{"type":"`+kind+`"}`)) // some servers announce no items
}

// finalItem returns the item for one in the final response. Each streamed item is matched at most once.
func (d *decoder) finalItem(index int, value jsonx.Value) *item {
	if d.streamed == nil {
		return d.openItem(value)
	}
	who := identify(value)
	fromStrongestToWeakest := [...]func(*item) bool{
		func(it *item) bool { return it.is(who) },
		func(it *item) bool { return it.mayBe(who) && it == d.byIndex[index] },
		func(it *item) bool { return it.mayBe(who) },
		// A call is not to run twice just because the server made a new call_id for it.
		func(it *item) bool { return it.kind == who.kind && it == d.byIndex[index] },
	}
	for _, matches := range fromStrongestToWeakest {
		for _, it := range d.streamed {
			if !it.inFinal && matches(it) {
				it.inFinal = true
				return it
			}
		}
	}
	return d.openItem(value)
}

// openStreamedItem opens an item that later events may be about.
func (d *decoder) openStreamedItem(index int, value jsonx.Value) *item {
	it := d.openItem(value)
	if d.byIndex == nil {
		d.byIndex = map[int]*item{}
	}
	d.byIndex[index] = it
	d.streamed = append(d.streamed, it)
	return it
}
