package flow

import (
	"regexp"
	"strings"
)

var itemIndex = regexp.MustCompile(`\[\d+\]`)

// Label returns a step's path without its items' indexes, so that spans and costs add up over a map.
func Label(path string) string {
	if !strings.Contains(path, "[") {
		return path
	}
	return itemIndex.ReplaceAllString(path, "")
}

// InOtherItems reports whether two steps, given by their ids, are within different items of the same map.
func InOtherItems(a, b string) bool {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	common := a[:shared]
	return strings.LastIndexByte(common, '[') > strings.LastIndexByte(common, ']')
}
