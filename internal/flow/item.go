package flow

import (
	"fmt"
	"strconv"
	"strings"
)

// A map's steps are found by their items' places. If the items came in another order, as from a Go map, one would get
// another's results without a word. So each step is stored with a digest of its item.

// Items maps the prefix of an item's steps, such as receipts[3]/, to its digest.
type Items map[string]string

// Add takes a step's Path and its Items.
func (items Items) Add(path, digests string) {
	end := 0
	for digest := range strings.SplitSeq(digests, "/") {
		length := strings.IndexByte(path[end:], '/') + 1
		if length == 0 {
			return
		}
		end += length
		items[path[:end]] = digest
	}
}

func (b *Branch) itemPrefix(name string, index int) string {
	return b.prefix + name + "[" + strconv.Itoa(index) + "]/"
}

// CheckItems takes the digests of a map's items, and does not return if one that has steps is now at another place.
// An item that has only changed, as by gaining a field, is no fault.
func (b *Branch) CheckItems(name string, digests []string) {
	places := make(map[string]int, len(digests))
	for i, digest := range digests {
		places[digest] = i
	}
	for i, digest := range digests {
		stored, hasSteps := b.x.start.Items[b.itemPrefix(name, i)]
		now, isThere := places[stored]
		if hasSteps && isThere && stored != digest {
			b.Fail(name, fmt.Errorf("the item that was at %d is now at %d; a map's items must keep their order", i, now))
		}
	}
}

// Item returns a branch for one item of a map, on the same goroutine. The digest must not be empty.
func (b *Branch) Item(name string, index int, digest string) *Branch {
	items := strings.TrimPrefix(b.items+"/"+digest, "/")
	return &Branch{x: b.x, prefix: b.itemPrefix(name, index), items: items}
}
