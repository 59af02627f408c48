package textx

import (
	"fmt"
	"math"
	"strings"
)

// maxCompared bounds the work on a word that came from outside. No known word is longer.
const maxCompared = 64

// Suggest returns the end of a message about an unknown word: `; did you mean "x"?` if a known word is close to it,
// `; the nearest known one is "x"` if none is, and "" if there are no known words. It ignores letter case.
func Suggest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), maxCompared)])

	nearest := ""
	least := math.MaxInt
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		// A shared beginning counts, so that "params" leads to "parameters" and not to "name".
		distance := editDistance(word, lower) - sharedPrefix(word, lower)/2
		if distance < least {
			nearest = candidate
			least = distance
		}
	}

	if nearest == "" {
		return ""
	}
	likelyTypos := max(2, len(word)/2)
	if least > likelyTypos {
		return fmt.Sprintf("; the nearest known one is %q", nearest)
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// IsTypoOf reports whether a word is another but for its letter case and two slips at most.
func IsTypoOf(word, other string) bool {
	const slips = 2
	return len(word) <= maxCompared && editDistance(strings.ToLower(word), strings.ToLower(other)) <= slips
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// editDistance is the Levenshtein distance in bytes. It keeps one row of the usual table: after i bytes of a, row[j]
// is the distance from a[:i] to b[:j].
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}

	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			insert := row[j] + 1
			remove := row[j+1] + 1

			diagonal = row[j+1]
			row[j+1] = min(replace, insert, remove)
		}
	}
	return row[len(b)]
}
