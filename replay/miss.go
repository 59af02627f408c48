package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/match"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/textx"
)

// The bounds of a message. The last three are in bytes.
const (
	differencesShown = 5
	longestPath      = 100
	longestValue     = 90
	// leadIn is how much of what two long values begin with is shown.
	leadIn = 24
)

func errMiss(format string, args ...any) error {
	return &agx.Error{
		Kind:    agx.KindInvalidInput,
		Code:    playback.CodeMiss,
		Message: printable(fmt.Sprintf(format, args...)),
		Err:     ErrMiss,
	}
}

// printable escapes whatever could command a terminal, or would not be seen in one.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// explainMiss shows how a request differs from the recording in which the least would have to change.
func (p *player) explainMiss(c *call) error {
	asked := match.Canonical(c.request.asJSON())
	var nearest *recording
	var least comparison
	for _, candidate := range p.all {
		var found comparison
		found.compare("", candidate.canonical, asked)
		if nearest == nil || found.distance < least.distance {
			nearest = candidate
			least = found
		}
	}

	shown := strings.Join(least.shown, "; ")
	if more := least.count - len(least.shown); more > 0 {
		shown += fmt.Sprintf("; and %d more", more)
	}
	return errMiss("no recording in %s matches the request; in the nearest, %s: %s", p.dir, nearest.file, shown)
}

// comparison holds the differences between a recorded request and a new one.
type comparison struct {
	shown []string
	count int
	// distance is about how many bytes differ.
	distance int
}

// compare takes values in their canonical form. One that is missing is nil.
func (c *comparison) compare(path string, was, now jsonx.Value) {
	switch {
	case string(was) == string(now):
	case was.Kind() == '{' && now.Kind() == '{':
		c.compareObjects(path, was, now)
	case was.Kind() == '[' && now.Kind() == '[':
		c.compareLists(path, was.List(), now.List())
	default:
		c.add(path, string(was), string(now))
	}
}

func (c *comparison) compareObjects(path string, was, now jsonx.Value) {
	before := c.count
	wasKeys, wasMembers := membersOf(was)
	nowKeys, nowMembers := membersOf(now)
	for _, key := range wasKeys {
		c.compare(pathTo(path, key), wasMembers[key], nowMembers[key])
	}
	for _, key := range nowKeys {
		if wasMembers[key] == nil {
			c.compare(pathTo(path, key), nil, nowMembers[key])
		}
	}
	if c.count == before {
		c.add("the order of "+path, strings.Join(wasKeys, ", "), strings.Join(nowKeys, ", "))
	}
}

// compareLists sets aside what both end in, so that one item more is one difference.
func (c *comparison) compareLists(path string, was, now []jsonx.Value) {
	for len(was) > 0 && len(now) > 0 && slices.Equal(was[len(was)-1], now[len(now)-1]) {
		was = was[:len(was)-1]
		now = now[:len(now)-1]
	}
	length := max(len(was), len(now))
	was = append(was, make([]jsonx.Value, length-len(was))...)
	now = append(now, make([]jsonx.Value, length-len(now))...)
	for i := range length {
		c.compare(path+"["+strconv.Itoa(i)+"]", was[i], now[i])
	}
}

func (c *comparison) add(path, was, now string) {
	start := 0
	for start < min(len(was), len(now)) && was[start] == now[start] {
		start++
	}
	end := 0
	for start+end < min(len(was), len(now)) && was[len(was)-1-end] == now[len(now)-1-end] {
		end++
	}
	// However long a new prompt is, its own agent's recording must be nearer than one that differs in many places.
	const perDifference, mostPerValue = 20, 200
	c.distance += perDifference + min(len(was)+len(now)-2*(start+end), mostPerValue)
	c.count++

	if len(c.shown) < differencesShown {
		const format = "%s was %s and is now %s"
		c.shown = append(c.shown, fmt.Sprintf(format, textx.Tail(path, longestPath), around(was, start), around(now, start)))
	}
}

// around returns the part of a value that has the first difference.
func around(value string, offset int) string {
	if value == "" {
		return "absent"
	}
	if len(value) > longestValue && offset > leadIn {
		value = "…" + textx.Tail(value, len(value)-offset+leadIn)
	}
	if len(value) > longestValue {
		value = textx.Head(value, longestValue) + "…"
	}
	return value
}

func pathTo(parent, key string) string {
	if !ids.Plain(key) {
		return parent + "[" + string(jsonx.Quote(key)) + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}

func membersOf(object jsonx.Value) (keys []string, members map[string]jsonx.Value) {
	members = map[string]jsonx.Value{}
	for key, value := range object.Members() {
		keys = append(keys, key)
		members[key] = value
	}
	return keys, members
}
