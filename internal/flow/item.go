package flow

import (
	"fmt"
	"strconv"
	"strings"
)

// A map's steps are found by their items' places. If the items came in another order, as from a Go map, one would get
// another's results without a word. So each step is stored with a digest of its item.

// Items holds, for the path of each map, the digests of its items by their places.
type Items map[string]map[int]string

// Add takes a step's Path and its Items.
func (items Items) Add(path, digests string) {
	end := 0
	for digest := range strings.SplitSeq(digests, "/") {
		name, rest, isItem := strings.Cut(path[end:], "[")
		index, _, _ := strings.Cut(rest, "]")
		place, err := strconv.Atoi(index)
		if !isItem || err != nil {
			return
		}

		mapPath := path[:end] + name
		if items[mapPath] == nil {
			items[mapPath] = map[int]string{}
		}
		items[mapPath][place] = digest
		end = min(len(mapPath)+len(index)+len("[]/"), len(path))
	}
}

// CheckItems takes the digests of a map's items, and does not return if one that has steps is now at another place.
// An item that has only changed, as by gaining a field, is no fault.
func (b *Branch) CheckItems(name string, digests []string) {
	stored := b.x.start.Items[b.prefix+name]
	// left holds the places of the items that are no longer at theirs.
	left := map[string]int{}
	for place, digest := range stored {
		if place < 0 || place >= len(digests) || digests[place] != digest {
			left[digest] = place
		}
	}
	for place, digest := range digests {
		if was, hasLeft := left[digest]; hasLeft && stored[place] != digest {
			b.Fail(name, fmt.Errorf("the item that was at %d is now at %d; a map's items must keep their order", was, place))
		}
	}
}

// Item returns a branch for one item of a map, on the same goroutine. The digest must not be empty.
func (b *Branch) Item(name string, index int, digest string) *Branch {
	items := strings.TrimPrefix(b.items+"/"+digest, "/")
	return &Branch{x: b.x, prefix: b.prefix + name + "[" + strconv.Itoa(index) + "]/", items: items}
}
