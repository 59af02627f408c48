package secret

import (
	"iter"
	"strings"
)

// login is the user and the password of a URL, as they are written. Either may be empty.
type login struct {
	user, password string
	// end is where the password ends in the text.
	end int
}

// loginsIn finds the logins of the URLs in a text, in one pass.
func loginsIn(text string) iter.Seq[login] {
	return func(yield func(login) bool) {
		for start := 0; ; {
			i := strings.Index(text[start:], "://")
			if i < 0 {
				return
			}
			start += i + len("://")
			authority := upToAny(text[start:], " \t\r\n/?#\"<>\\`{}|")
			at := strings.LastIndexByte(authority, '@')
			if at < 0 {
				continue
			}
			user, password, _ := strings.Cut(authority[:at], ":")
			if !beginsWithPort(password) && !yield(login{user: user, password: password, end: start + at}) {
				return
			}
		}
	}
}

// beginsWithPort tells a password from what follows a host in a row such as http://host:8080,ann@example.com.
func beginsWithPort(text string) bool {
	rest := strings.TrimLeft(text, digits)
	return rest != text && strings.IndexAny(rest, ",;')") == 0
}

func upToAny(text, stops string) string {
	if end := strings.IndexAny(text, stops); end >= 0 {
		return text[:end]
	}
	return text
}
