package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/textx"
)

// A tool's result may be too large for its agent's window. The journal and the conversation keep it whole. The agent is
// shown its start and its end, with a note between them, and gets a tool to read or search the rest: see
// excerpt_read.go.

const (
	// tooManyBytesPerToken is the size, against the window, from which a message's results are not even tried whole.
	tooManyBytesPerToken = 3
	// tooLargeForAny stands in for that size where the window is unknown.
	tooLargeForAny = 1 << 20
	// shrinkFactor is how many times smaller an excerpt is than what did not fit.
	shrinkFactor = 4
	// minExcerpt is the fewest bytes that an excerpt shows.
	minExcerpt = 1000
)

// excerpts maps a result's place to how many bytes of it are shown. A place is the index of a message in the agent's
// full history and that of a part, as in 12.0, and for the lead it stays the same in the conversation's later runs.
type excerpts map[string]int

func placeOf(message, part int) string { return fmt.Sprintf("%d.%d", message, part) }

func parsePlace(place string) (message, part int, ok bool) {
	_, err := fmt.Sscanf(place, "%d.%d", &message, &part)
	return message, part, err == nil && message >= 0 && part >= 0
}

// before returns the places in so many first messages, sorted.
func (e excerpts) before(cut int) (places []string) {
	for _, place := range slices.Sorted(maps.Keys(e)) {
		if message, _, ok := parsePlace(place); ok && message < cut {
			places = append(places, place)
		}
	}
	return places
}

// sizedResult is a result's place, and the bytes of it that the agent would be shown.
type sizedResult struct {
	place string
	size  int
}

// resultsIn returns the results in one message of the history that are large enough to be shortened.
func (t *thread) resultsIn(history []agx.Message, message int) []sizedResult {
	var results []sizedResult
	for i, p := range history[message].Content {
		if p.Type != agx.PartToolResult || len(p.Output) <= minExcerpt {
			continue
		}
		place := placeOf(message, i)
		results = append(results, sizedResult{place: place, size: cmp.Or(t.excerpts[place], len(p.Output))})
	}
	return results
}

// largestResult returns the largest of those that are being sent, or the zero value.
func (t *thread) largestResult(history []agx.Message) (largest sizedResult) {
	for message := t.lastCut(); message < len(history); message++ {
		for _, result := range t.resultsIn(history, message) {
			if result.size > largest.size {
				largest = result
			}
		}
	}
	return largest
}

// nextExcerpts returns the entry that shortens the results for which the agent has no room, or nil.
func (t *thread) nextExcerpts(history []agx.Message, window int) *entry {
	// Together, a message's excerpts take a small part of the window, so that there is room to read on.
	room := cmp.Or(window, assumedWindow) * fewBytesPerToken / shrinkFactor
	next := excerpts{}
	tooLarge := cmp.Or(window*tooManyBytesPerToken, tooLargeForAny)
	for message := t.lastCut(); message < len(history); message++ {
		if weight(history[message].Content) <= tooLarge {
			continue
		}
		results := t.resultsIn(history, message)
		for _, result := range results {
			if share := max(room/len(results), minExcerpt); result.size > share {
				next[result.place] = share
			}
		}
	}

	if len(next) == 0 && t.overflowed && t.unfinished == nil {
		if largest := t.largestResult(history); t.isToBlame(largest, history, window) {
			next[largest.place] = max(min(largest.size/shrinkFactor, room), minExcerpt)
		}
	}
	if len(next) == 0 {
		return nil
	}
	places := strings.Join(slices.Sorted(maps.Keys(next)), ", ")
	detail := "too large for the model's window, and so shortened to its start and end: result " + places
	shortened := t.newEntry(entryShortened)
	shortened.Excerpts = next
	shortened.Detail = detail
	return shortened
}

// isToBlame reports whether a prompt that was too long is better mended by shortening a result than by a summary.
func (t *thread) isToBlame(result sizedResult, history []agx.Message, window int) bool {
	if result.size <= minExcerpt*shrinkFactor {
		return false
	}
	sent := weightOfAll(t.unsummarised(t.withExcerpts(slices.Clone(history), "")))
	return result.size > sent/2 || t.usualCut(history, window) == 0
}

// withExcerpts shortens the results in a full history, which it changes. The notes name the tool that reads the rest.
func (t *thread) withExcerpts(history []agx.Message, reader string) []agx.Message {
	for place, size := range t.excerpts {
		message, part, found := findResult(history, place)
		if !found {
			continue
		}
		history[message].Content = slices.Clone(history[message].Content)
		result := &history[message].Content[part]
		result.Output = excerptOf(result.Output, size, place, reader)
	}
	return history
}

// findResult returns the indexes of the result at a place, if there is one.
func findResult(history []agx.Message, place string) (message, part int, found bool) {
	message, part, ok := parsePlace(place)
	if !ok || message >= len(history) || part >= len(history[message].Content) {
		return 0, 0, false
	}
	return message, part, history[message].Content[part].Type == agx.PartToolResult
}

func excerptOf(whole string, size int, place, reader string) string {
	if len(whole) <= size {
		return whole
	}
	start := textx.Head(whole, size/2)
	end := textx.Tail(whole, size/2)
	const note = "\n[This result is too large to show whole. Bytes %d to %d of %d are left out here, " +
		"and you have not seen them. To read or search them, call %s with the result %q.]\n"
	return start + fmt.Sprintf(note, len(start), len(whole)-len(end), len(whole), reader, place) + end
}
