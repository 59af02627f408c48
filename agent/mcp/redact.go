package mcp

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/secret"
)

const (
	// minOpaqueLength is how long a piece of an address must be to count as a secret with no name to say so.
	minOpaqueLength = 24
	// maxTokens is how many of the latest tokens are masked. Older ones have long been replaced.
	maxTokens = 16
)

// secrets knows what to mask in the text that comes of one connection. It is safe for concurrent use.
type secrets struct {
	server Server

	mu     sync.Mutex
	tokens []string
	// set is made from server and tokens, and is nil when it has to be made again.
	set *secret.Set
}

func (s *secrets) addToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.tokens, token) {
		s.tokens = append(s.tokens, token)
		s.tokens = s.tokens[max(len(s.tokens)-maxTokens, 0):]
		s.set = nil
	}
}

func (s *secrets) current() *secret.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.set != nil {
		return s.set
	}

	s.set = &secret.Set{}
	s.set.AddProgram(s.server.Command, s.server.Env, s.server.HideEnv)
	addAddress(s.set, s.server.URL)
	for name, value := range s.server.Headers {
		s.set.AddHeader(name, value)
	}
	for _, token := range s.tokens {
		s.set.Add(token)
	}
	return s.set
}

// addAddress also guesses at the query, the user and the path. Hosted servers put a key in any of them.
func addAddress(set *secret.Set, address string) {
	set.AddSetting("url", address)
	u, err := url.Parse(address)
	if err != nil {
		set.Guess(address)
		return
	}

	path := strings.TrimPrefix(u.EscapedPath(), "/")
	for _, part := range []string{u.RawQuery, u.User.String(), u.User.Username(), path} {
		set.Guess(part)
	}
	for name, values := range u.Query() {
		set.AddSetting(name, values[0])
		if len(values[0]) >= minOpaqueLength {
			set.Guess(values[0])
		}
	}
	for piece := range strings.SplitSeq(path, "/") {
		if len(piece) >= minOpaqueLength {
			set.Guess(piece)
		}
	}
}

// explain returns an error's text without the secrets. Errors go into the journal and to the model, and they may quote
// a URL or whatever the server printed. The result is text, so that the secrets cannot be unwrapped again.
func (s *secrets) explain(err error) string {
	if failure, ok := errors.AsType[*httpFailure](err); ok {
		err = failure // the SDK's words around it add nothing
	}
	return s.redact(err.Error())
}

func (s *secrets) redact(text string) string { return s.current().RedactError(text) }

// redactKeys is for a server's data, which may rightly hold what is only guessed to be a secret.
func (s *secrets) redactKeys(text string) string { return s.current().Redact(text) }

// redactResult also masks the files that are text. A mask would corrupt any other.
func (s *secrets) redactResult(result agent.Result) agent.Result {
	result.Output = s.redactKeys(result.Output)
	for i := range result.Files {
		file := &result.Files[i]
		file.Name = s.redactKeys(file.Name)
		if media.Sniff(file.Data) == "" && utf8.Valid(file.Data) {
			file.Data = []byte(s.redactKeys(string(file.Data)))
		}
	}
	return result
}
