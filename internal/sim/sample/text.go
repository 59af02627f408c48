package sample

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// text returns a string in the schema's format, or else words made from the property's name.
// Only if a pattern refuses that does it spell out the pattern, which reads worse.
func text(f facets, name string, variant int) string {
	least, most := f.span("minLength", "maxLength")
	value := formatted(f.first("format").Str(), variant)
	if value == "" {
		value = readable(name, least, most, variant)
	}

	for _, pattern := range f.all("pattern") {
		if matched, err := regexp.MatchString(pattern.Str(), value); err == nil && !matched {
			return matching(pattern.Str(), least, most, variant)
		}
	}
	return value
}

// readable returns words such as "Sample shop name 2", with a length from least to most.
func readable(name string, least, most, variant int) string {
	words := []rune("Sample " + cmp.Or(strings.ReplaceAll(name, "_", " "), "text"))
	for len(words) < least {
		words = append(words, []rune(" and more")...)
	}

	suffix := ""
	if variant > 0 {
		suffix = fmt.Sprint(" ", variant+1)
	}
	// The suffix is what tells variants apart, so it is the last to be cut.
	suffix = suffix[max(len(suffix)-most, 0):]
	words = words[:min(len(words), most-len(suffix))]
	return string(words) + suffix
}

// formatted returns an example of a format, or "" if it knows none. Its addresses are those reserved for examples.
func formatted(format string, variant int) string {
	n := variant + 1
	day := (14+variant)%28 + 1 // from the 15th, and valid in any month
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
