package sample

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

func text(f facets, name string, variant int) string {
	low, high := f.span("minLength", "maxLength")
	value := formatted(f.first("format").Str(), variant)
	if value == "" {
		value = readable(name, low, high, variant)
	}
	for _, pattern := range f.all("pattern") {
		if ok, err := regexp.MatchString(pattern.Str(), value); err == nil && !ok {
			return matching(pattern.Str(), low, high, variant)
		}
	}
	return value
}

func readable(name string, low, high, variant int) string {
	suffix := ""
	if variant > 0 {
		suffix = fmt.Sprint(" ", variant+1)
	}
	words := []rune("Sample " + cmp.Or(strings.ReplaceAll(name, "_", " "), "text"))
	for len(words) < low {
		words = append(words, []rune(" and more")...)
	}
	// The suffix is what tells variants apart, so it is the last to be cut.
	suffix = suffix[max(len(suffix)-high, 0):]
	return string(words[:min(len(words), high-len(suffix))]) + suffix
}

func formatted(format string, variant int) string {
	n, day := variant+1, (14+variant)%28+1
	switch format {
	case "date-time":
		return fmt.Sprintf("2026-01-%02dT09:30:00Z", day)
	case "date":
		return fmt.Sprintf("2026-01-%02d", day)
	case "time":
		return fmt.Sprintf("09:%02d:00Z", (30+variant)%60)
	case "duration":
		return fmt.Sprintf("P%dD", n)
	case "email", "idn-email":
		return fmt.Sprintf("user%d@example.com", n)
	case "hostname", "idn-hostname":
		return fmt.Sprintf("host%d.example.com", n)
	case "uri", "url", "iri", "uri-reference", "iri-reference", "uri-template":
		return fmt.Sprintf("https://example.com/%d", n)
	case "ipv4":
		return fmt.Sprintf("192.0.2.%d", n%256)
	case "ipv6":
		return fmt.Sprintf("2001:db8::%x", n%65536)
	case "uuid":
		return fmt.Sprintf("123e4567-e89b-42d3-a456-%012d", n)
	case "json-pointer":
		return fmt.Sprintf("/items/%d", n)
	}
	return ""
}

// matching spells out a pattern, repeating more until the text is long enough.
func matching(pattern string, low, high, variant int) string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "sample"
	}
	least := utf8.RuneCountInString((&speller{variant: variant}).spell(re))
	spare := max(min(3, high-least), low-least, 0)
	value := (&speller{variant: variant, spare: spare}).spell(re)
	if missing := low - utf8.RuneCountInString(value); missing > 0 {
		value += strings.Repeat("x", missing) // right for a pattern that is open at its end
	}
	return value
}

type speller struct {
	variant int
	spare   int // characters still to be added by optional repeats
}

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
		return s.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		return s.repeat(re.Sub[0], 1, -1)
	case syntax.OpQuest:
		return s.repeat(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		return s.repeat(re.Sub[0], re.Min, re.Max)
	}
	var all strings.Builder
	for _, sub := range re.Sub {
		all.WriteString(s.spell(sub))
	}
	return all.String()
}

func (s *speller) repeat(re *syntax.Regexp, least, most int) string {
	var all strings.Builder
	for i := 0; i < least || s.spare > 0 && i != most; i++ {
		piece := s.spell(re)
		all.WriteString(piece)
		if i >= least {
			s.spare -= max(utf8.RuneCountInString(piece), 1)
		}
	}
	return all.String()
}

// pick chooses a readable character from ranges, which holds pairs of bounds.
func (s *speller) pick(ranges []rune) string {
	var choices []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890 -_." {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				choices = append(choices, r)
			}
		}
	}
	if len(choices) == 0 {
		return string(ranges[:min(len(ranges), 1)])
	}
	return string(choices[s.variant%len(choices)])
}
