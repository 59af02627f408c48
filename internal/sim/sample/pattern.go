package sample

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// usualExtra is how many characters a match gets beyond its shortest form, so that [a-z]* is not empty.
const usualExtra = 3

// matching returns a text that matches a pattern and, if it can, has a length from least to most.
// It spells the pattern twice: once to learn its shortest form, and again with the repeats that make up the length.
func matching(pattern string, least, most, variant int) string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "sample"
	}

	tight := speller{variant: variant}
	shortest := utf8.RuneCountInString(tight.spell(re))

	roomy := speller{variant: variant, extra: max(min(usualExtra, most-shortest), least-shortest, 0)}
	value := roomy.spell(re)

	if missing := least - utf8.RuneCountInString(value); missing > 0 {
		value += strings.Repeat("x", missing) // right for a pattern that is open at its end
	}
	return value
}

// speller writes out one match of a regular expression.
type speller struct {
	variant int
	extra   int // characters still to be added by optional repeats
}

// unbounded is how package syntax says that a repeat has no maximum.
const unbounded = -1

func (s *speller) spell(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return s.pick(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return s.pick([]rune{'a', 'z'})
	case syntax.OpAlternate:
		return s.spell(re.Sub[s.variant%len(re.Sub)])
	case syntax.OpStar:
		return s.repeat(re.Sub[0], 0, unbounded)
	case syntax.OpPlus:
		return s.repeat(re.Sub[0], 1, unbounded)
	case syntax.OpQuest:
		return s.repeat(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		return s.repeat(re.Sub[0], re.Min, re.Max)
	}

	// What remains is a sequence, a group, or an anchor, which has no parts.
	var all strings.Builder
	for _, part := range re.Sub {
		all.WriteString(s.spell(part))
	}
	return all.String()
}

func (s *speller) repeat(re *syntax.Regexp, least, most int) string {
	var all strings.Builder
	for range least {
		all.WriteString(s.spell(re))
	}
	for count := least; s.extra > 0 && (most == unbounded || count < most); count++ {
		piece := s.spell(re)
		all.WriteString(piece)
		s.extra -= max(utf8.RuneCountInString(piece), 1) // an empty piece counts, or this would never end
	}
	return all.String()
}

// readableCharacters are in order of preference.
const readableCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890 -_."

// pick chooses a character from a class, which package syntax gives as pairs of bounds.
func (s *speller) pick(class []rune) string {
	if len(class) == 0 {
		return ""
	}

	var choices []rune
	for _, r := range readableCharacters {
		for i := 0; i < len(class); i += 2 {
			if class[i] <= r && r <= class[i+1] {
				choices = append(choices, r)
			}
		}
	}
	if len(choices) == 0 {
		return string(class[0])
	}
	return string(choices[s.variant%len(choices)])
}
