package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	// minForm keeps a short value, such as the path "mcp", from being masked wherever it occurs.
	minForm = 5
	// bucketBits is the size of the hash that a finder sorts its forms by.
	bucketBits = 12
)

// form is one way to write a secret. Its first lead bytes only say where the secret is, and are not masked.
type form struct {
	text string
	lead int
}

// finder looks for any number of secrets in one pass over a text. The zero value finds none.
type finder struct {
	// forms are kept by the hash of their first bytes. used spares nearly every place in a text the look-up.
	forms map[uint32][]form
	used  [1 << bucketBits]bool
}

// bucketOf hashes the first four bytes of a text.
func bucketOf(text string) uint32 {
	const spread = 0x9E3779B1 // 2^32 over the golden ratio
	head := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return head * spread >> (32 - bucketBits)
}

// add takes a secret. It needs no escaped forms, since a text is also searched with its escapes undone.
func (f *finder) add(value string) {
	if len(value) < minForm {
		return
	}
	inQuery := strings.ReplaceAll(value, " ", "+")
	for _, text := range []string{value, inQuery} {
		f.addForm(form{text: text})
		f.addForm(form{text: unescape(text)}) // what looks like an escape in it is undone too
	}
	f.addBase64(value)
}

// addAfter takes a secret that is to be masked only after a label.
func (f *finder) addAfter(label, value string) {
	f.addForm(form{text: label + value, lead: len(label)})
}

// addBase64 takes the encodings of a value, alone and within longer data. There it may begin at any of the three bytes
// of a group, and the characters at its edges also depend on its neighbours.
func (f *finder) addBase64(value string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		f.addForm(form{text: whole})
		f.addForm(form{text: strings.TrimRight(whole, "=")})

		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			first := (before*8 + 5) / 6
			end := (before + len(value)) * 8 / 6
			f.addForm(form{text: encoded[first:end]})
		}
	}
}

func (f *finder) addForm(added form) {
	if len(added.text) < minForm {
		return
	}
	if f.forms == nil {
		f.forms = map[uint32][]form{}
	}
	bucket := bucketOf(added.text)
	if !slices.Contains(f.forms[bucket], added) {
		f.forms[bucket] = append(f.forms[bucket], added)
		f.used[bucket] = true
	}
}

// find marks each secret in a text, also where two overlap.
func (f *finder) find(text string, found *marks) {
	if f.forms == nil {
		return
	}
	for i := range len(text) - minForm + 1 {
		bucket := bucketOf(text[i:])
		if !f.used[bucket] {
			continue
		}
		for _, candidate := range f.forms[bucket] {
			if strings.HasPrefix(text[i:], candidate.text) {
				found.add(i+candidate.lead, i+len(candidate.text))
			}
		}
	}
}
