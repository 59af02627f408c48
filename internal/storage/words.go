package storage

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// AGX splits text into words itself, for messages and for searches alike, and gives each engine only the result. So
// both find the same messages. The words are in users' indexes: if the splitting changed, old messages would no longer
// be found.
const (
	// maxWordBytes is where a word is cut off.
	maxWordBytes = 100
	// maxWordListBytes keeps a message's distinct words within PostgreSQL's limit for a tsvector.
	maxWordListBytes = 600_000
)

// eachWord visits the words of a text, in lower case and without accents. In scripts that have no spaces, each
// character is a word. The slice that visit gets is valid only during the call.
func eachWord(text string, visit func(word []byte)) {
	word := make([]byte, 0, maxWordBytes+utf8.UTFMax)
	endWord := func() {
		if len(word) > 0 {
			visit(word)
			word = word[:0]
		}
	}

	// NFKD parts an accent from its letter, and turns wide letters and ligatures into plain ones.
	for _, r := range norm.NFKD.String(text) {
		hasRoom := len(word) < maxWordBytes
		switch {
		case hasRoom && isASCIILetterOrDigit(r): // fast path, with no table to look in
			word = append(word, byte(r|lowerCaseBit))
		case isAccent(r): // left out
		case standsAlone(r):
			endWord()
			word = utf8.AppendRune(word, r)
			endWord()
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			endWord()
		case hasRoom:
			// Going through upper case makes the two forms of the Greek sigma one.
			word = utf8.AppendRune(word, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	endWord()
}

// lowerCaseBit turns an ASCII letter into lower case. Digits have it set already.
const lowerCaseBit = 0x20

func isASCIILetterOrDigit(r rune) bool {
	lower := r | lowerCaseBit
	return ('a' <= lower && lower <= 'z') || ('0' <= r && r <= '9')
}

// isAccent covers Unicode's block of combining diacritical marks. Other marks, such as Indic vowels, belong to a word.
func isAccent(r rune) bool { return '\u0300' <= r && r <= '\u036F' }

// standsAlone reports whether a character is a word by itself: Chinese, Japanese, Thai, or a symbol such as an emoji.
func standsAlone(r rune) bool {
	const firstThai = '\u0E01' // symbols before it, such as ©, only separate words
	if r < firstThai || r == unicode.ReplacementChar {
		return false
	}
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So)
}

// distinctWords returns the words of a message, each once, with spaces between them.
func distinctWords(m *agx.Message) string {
	list := wordList{seen: map[string]bool{}}
	list.addParts(m.Content)
	return list.text.String()
}

// wordList gathers distinct words.
type wordList struct {
	text strings.Builder
	seen map[string]bool
}

func (l *wordList) addParts(parts []agx.Part) {
	for _, part := range parts {
		eachWord(part.Text, l.add)
		eachWord(part.Name, l.add)
		eachWord(unescaped(part.Arguments), l.add)
		eachWord(unescaped(part.Output), l.add)
		l.addParts(part.Content)
	}
}

func (l *wordList) add(word []byte) {
	if l.seen[string(word)] || l.text.Len()+len(" ") >= maxWordListBytes {
		return
	}
	if l.text.Len() > 0 {
		l.text.WriteByte(' ')
	}
	start := l.text.Len()
	l.text.Write(word)
	l.seen[l.text.String()[start:]] = true // the key shares the list's memory, which spares a copy of each word
}

// unescaped spells out the escapes in text that is JSON. Left in, \u00f1 would hide a letter, and the n of \n would
// join the next word.
func unescaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	body := jsonx.Value(text)
	if !body.Valid() {
		return text
	}

	var plain []byte
	copied := 0
	for start, literal := range stringLiterals(body) {
		plain = append(plain, body[copied:start]...)
		plain = append(plain, literal.Bytes()...)
		copied = start + len(literal)
	}
	plain = append(plain, body[copied:]...)
	return string(plain)
}
