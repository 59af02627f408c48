package secret

import (
	"encoding/base64"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// A value is ordinary, so that data may well hold it by chance, if it is shorter than these: any value, a number,
	// and a word of letters alone.
	minSecret = 6
	minNumber = 8
	minWord   = 12
	// minPiece is how long a part of a secret must be to be masked by itself.
	minPiece = 16

	digits = "0123456789"
)

// The patterns are compiled on first use, so that a program with no tools starts sooner.
var (
	// authScheme matches the word before the credentials in a header.
	authScheme = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(bearer|basic|token|api-?key) +`)
	})
	// assignment matches up to the value in a=x, A: x, "a":"x" and --a x.
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\w-]+["']?(=|: *)|--[\w-]+ +`)
	})
)

// Set holds the secrets that one tool or server is given, and masks them along with this process's own. The zero value
// is ready to use. Once it has been filled, it is safe for concurrent use.
type Set struct {
	// sure finds what is masked everywhere, and guessed what is masked only in errors.
	sure, guessed finder
}

// Add takes a value that is known to be a secret. One that could be an ordinary word is masked only in errors.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	scheme := authScheme().FindString(value)
	value = value[len(scheme):]
	if isPath(value) {
		return
	}
	if isOrdinary(value) {
		s.Guess(value)
		return
	}
	s.sure.add(value)
	s.addPieces(value)

	if strings.EqualFold(strings.TrimSpace(scheme), "basic") {
		decoded, _ := base64.StdEncoding.DecodeString(value) // if it is not base64, it has no password to find
		_, password, _ := strings.Cut(string(decoded), ":")
		s.Add(password)
	}
}

// Guess takes a value that may be a secret, to be masked only in errors.
func (s *Set) Guess(value string) {
	if !strings.EqualFold(value, "false") {
		s.guessed.add(value)
	}
}

// AddSetting takes a variable, a header or a flag. It keeps the whole value if that is a credential or a database's
// address, and in any case the credentials within it.
func (s *Set) AddSetting(name, value string) {
	switch {
	case isDatabaseAddress(value), name == storeVariable && filepath.IsAbs(value):
		s.addDatabase(value)
	case IsCredential(name):
		s.Add(value)
		if strings.Contains(name, "PASS") && value != "" {
			s.sure.addAfter(name+"=", value) // even an ordinary word, in a list of variables
		}
	case isDatabaseName(name) && strings.Contains(name, "HOST"):
		s.addHost(value)
	}
	s.addWithin(value)
}

// AddHeader is AddSetting for a request's header. Any header may authenticate, so its value is at least a guess.
func (s *Set) AddHeader(name, value string) {
	s.AddSetting(name, value)
	if !isHarmless(name) {
		s.Guess(authScheme().ReplaceAllString(value, ""))
	}
}

// AddProgram takes what a program is started with: its arguments, the variables that it is given, and the names of
// those that are kept from it.
func (s *Set) AddProgram(args []string, env map[string]string, hidden []string) {
	for i, argument := range args {
		flag, value, hasValue := strings.Cut(argument, "=")
		if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			value = args[i+1]
		}
		if strings.HasPrefix(flag, "-") && IsCredential(flag) {
			s.Add(value)
		}
		s.addWithin(argument)
	}
	for name, value := range env {
		s.AddSetting(name, value)
	}
	for _, name := range hidden {
		s.addVariable(name)
	}
}

// addVariable takes a variable that is used as a secret or in one, whatever its name. It may yet be a region or a
// provider's address.
func (s *Set) addVariable(name string) {
	value := os.Getenv(name)
	s.AddSetting(name, value)
	if !isHarmless(name) && !isOrdinary(value) && !strings.Contains(value, "://") {
		s.Add(value)
	}
}

// addWithin takes the credentials in a longer text, such as a URL, a DSN, a list of headers or a script.
func (s *Set) addWithin(text string) {
	for login := range loginsIn(text) {
		s.addLogin(login)
	}
	if before, _, isMySQL := strings.Cut(text, "@tcp("); isMySQL {
		_, password, _ := strings.Cut(before, ":")
		s.Add(password)
	}

	for _, match := range assignment().FindAllStringIndex(text, -1) {
		if !IsCredential(text[match[0]:match[1]]) {
			continue
		}
		// In a script, what looks like a value may be a variable, or a word in a message.
		value := firstValue(text[match[1]:])
		if !strings.HasPrefix(value, "$") && !isOrdinary(value) {
			s.Add(value)
		}
	}
}

// firstValue returns the value that a text begins with, less any quotes and any scheme.
func firstValue(text string) string {
	if strings.IndexAny(text, `"'`) == 0 {
		return upToAny(text[1:], text[:1]+"\n")
	}
	text = text[len(authScheme().FindString(text)):]
	return upToAny(text, " \t\r\n&\"';,")
}

func (s *Set) addLogin(l login) {
	if l.password == "" {
		s.addPieces(l.user) // a token may stand in the user's place
		return
	}
	if strings.HasPrefix(l.password, "$") { // a script's variable
		return
	}
	user, _ := url.PathUnescape(l.user) // a client could not use a login with a bad escape
	password, _ := url.PathUnescape(l.password)
	s.Add(l.password)
	s.Add(password)
	s.sure.addBase64(user + ":" + password) // as in Basic authentication
}

func (s *Set) addDatabase(address string) {
	s.sure.add(strings.TrimSpace(address))
	if u, err := url.Parse(address); err == nil {
		s.addHost(u.Hostname())
	}
	if _, rest, ok := strings.Cut(address, "host="); ok {
		s.addHost(firstValue(rest))
	}
}

// addHost leaves out the hosts that say nothing, and that other output is full of: a bare word, or this machine.
func (s *Set) addHost(host string) {
	ip := net.ParseIP(host)
	if strings.Contains(host, ".") && !ip.IsLoopback() && !ip.IsUnspecified() {
		s.sure.add(host)
	}
}

// addPieces takes what may be printed apart from the rest: a line of a private key, one cookie, or one key of a list.
func (s *Set) addPieces(value string) {
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',;:=&\`, r) }
	for piece := range strings.FieldsFuncSeq(value, separates) {
		if len(piece) >= minPiece && strings.ContainsAny(piece, digits) {
			s.sure.add(piece)
		}
	}
}

func isOrdinary(value string) bool {
	isNumber := strings.Trim(value, digits+".") == ""
	isWord := !slices.ContainsFunc([]rune(value), func(r rune) bool { return !unicode.IsLetter(r) })
	return len(value) < minSecret || (isNumber && len(value) < minNumber) || (isWord && len(value) < minWord)
}

// isPath reports whether a value only says where a secret is kept. A key in base64 may also begin with a slash.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}
