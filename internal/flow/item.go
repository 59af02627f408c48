package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A map's steps are found by their items' places. If the items came in another order, as from a Go map, one would get
// another's results without a word. So each step is stored with a mark: its item's digest, that of the next item, and
// the map's length. The last two show a removal, when the item that moves up has no steps of its own to tell by.

// Items holds, for the path of each map, its places that have steps.
type Items map[string]map[int]*place

// place is what the marks say of one. It has several digests if its item changed between two steps.
type place struct {
	digests, nextDigests []string
	// length is the greatest that the map had.
	length int
}

// Add takes a step's Path and its Items, in any order of the steps.
func (items Items) Add(path, marks string) {
	end := 0
	for mark := range strings.SplitSeq(marks, "/") {
		name, rest, isItem := strings.Cut(path[end:], "[")
		digits, _, _ := strings.Cut(rest, "]")
		index, err := strconv.Atoi(digits)
		if !isItem || err != nil {
			return
		}

		mapPath := path[:end] + name
		items.addMark(mapPath, index, mark)
		end = min(len(mapPath)+len(digits)+len("[]/"), len(path))
	}
}

func (items Items) addMark(mapPath string, index int, mark string) {
	digest, rest, _ := strings.Cut(mark, ":")
	next, digits, _ := strings.Cut(rest, ":")
	length, _ := strconv.Atoi(digits) // with none, the map never seems shorter

	if items[mapPath] == nil {
		items[mapPath] = map[int]*place{}
	}
	if items[mapPath][index] == nil {
		items[mapPath][index] = new(place)
	}
	p := items[mapPath][index]
	p.length = max(p.length, length)
	if !slices.Contains(p.digests, digest) {
		p.digests = append(p.digests, digest)
	}
	if !slices.Contains(p.nextDigests, next) {
		p.nextDigests = append(p.nextDigests, next)
	}
}

// CheckItems takes the digests of a map's items. It does not return if one would get another's steps, or lose its own.
// An item that has only changed, as by gaining a field, is no fault.
func (b *Branch) CheckItems(name string, digests []string) {
	if err := checkPlaces(b.x.start.Items[b.prefix+name], digests); err != nil {
		b.Fail(name, fmt.Errorf("%w; a map's items must keep their order", err))
	}
}

func checkPlaces(stored map[int]*place, digests []string) error {
	left := itemsThatLeft(stored, digests)
	for index, digest := range digests {
		p := stored[index]
		if p != nil && slices.Contains(p.digests, digest) {
			continue
		}
		was, hasLeft := left[digest]
		isAlsoNext := index+1 < len(digests) && digests[index+1] == digest
		switch {
		case hasLeft:
			return fmt.Errorf("the item that was at %d is now at %d", was, index)
		case p == nil:
		case slices.Contains(p.nextDigests, digest) && !isAlsoNext:
			return fmt.Errorf("the item that was at %d is now at %d", index+1, index)
		case len(digests) < p.length:
			return fmt.Errorf("it has shrunk from %d items to %d, and has another at %d", p.length, len(digests), index)
		}
	}
	return nil
}

// itemsThatLeft returns, by their digests, the places of the items that have steps and are no longer there.
func itemsThatLeft(stored map[int]*place, digests []string) map[string]int {
	left := map[string]int{}
	for index, p := range stored {
		if index >= 0 && index < len(digests) && slices.Contains(p.digests, digests[index]) {
			continue
		}
		for _, digest := range p.digests {
			left[digest] = index
		}
	}
	return left
}

// Item returns a branch for one item of a map, on the same goroutine. Digests is as for [Branch.CheckItems].
func (b *Branch) Item(name string, index int, digests []string) *Branch {
	next := ""
	if index+1 < len(digests) {
		next = digests[index+1]
	}
	mark := digests[index] + ":" + next + ":" + strconv.Itoa(len(digests))
	items := strings.TrimPrefix(b.items+"/"+mark, "/")
	return &Branch{x: b.x, prefix: b.prefix + name + "[" + strconv.Itoa(index) + "]/", items: items}
}
