package openai

import (
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// identity tells output items apart. No one field can be trusted: gateways give
// every item the same id or index, or a new id in every event.
type identity struct{ kind, id, callID string }

func identify(value jsonx.Value) (who identity) {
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

// mayBe reports whether nothing rules out that the item is the one described.
func (it *item) mayBe(who identity) bool {
	return it != nil && it.kind == who.kind && (it.callID == who.callID || it.callID == "" || who.callID == "")
}

func (it *item) is(who identity) bool { return it.mayBe(who) && who.id != "" && it.id == who.id }

// announced returns the item that an added or a done event is about.
func (d *decoder) announced(index int, value jsonx.Value, added bool) *item {
	who := identify(value)
	if it := d.items[index]; it.mayBe(who) && (!it.done || it.id == who.id) {
		return it
	}
	if !added {
		if i := slices.IndexFunc(d.streamed, func(it *item) bool { return it.is(who) }); i >= 0 {
			return d.streamed[i]
		}
	}
	return d.track(index, d.open(value))
}

func (d *decoder) track(index int, it *item) *item {
	if d.items == nil {
		d.items = map[int]*item{}
	}
	d.items[index], d.streamed = it, append(d.streamed, it)
	return it
}

// itemIn finds an item of the final response among those that were streamed, or else opens it.
func (d *decoder) itemIn(index int, value jsonx.Value) *item {
	if d.streamed == nil {
		return d.open(value)
	}
	who := identify(value)
	for _, matches := range [...]func(*item) bool{
		func(it *item) bool { return it.is(who) },
		func(it *item) bool { return it.mayBe(who) && it == d.items[index] },
		func(it *item) bool { return it.mayBe(who) },
		// The call is not to run twice just because the server made a new id for it.
		func(it *item) bool { return it.kind == who.kind && it == d.items[index] },
	} {
		for _, it := range d.streamed {
			if !it.restated && matches(it) {
				it.restated = true
				return it
			}
		}
	}
	return d.open(value)
}
