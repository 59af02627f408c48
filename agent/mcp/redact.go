package mcp

import (
	"net/url"
	"strings"

	"github.com/agx-framework/agx/internal/secret"
)

// minSecretLength keeps short values, such as the path "mcp", from being masked wherever they occur in a message.
const minSecretLength = 5

// redact returns an error's text without the server's secrets. Errors go into the journal and to the model, and they
// may quote a URL or whatever the server printed. The result is text, so that the secrets cannot be unwrapped again.
func (s Server) redact(err error) string {
	text := err.Error()
	for _, value := range s.secrets() {
		if len(value) >= minSecretLength {
			text = strings.ReplaceAll(text, value, secret.Mask)
		}
	}
	return text
}

// secrets lists every value of the server's that may be a secret.
func (s Server) secrets() []string {
	values := secretsInURL(s.URL)
	for _, header := range s.Headers {
		values = append(values, strings.TrimPrefix(header, "Bearer "))
	}
	for name, value := range s.Env {
		mayHoldPassword := strings.Contains(value, "@") // as in postgres://user:password@host
		if secret.IsName(name) || mayHoldPassword {
			values = append(values, value)
		}
	}
	return values
}

// secretsInURL returns the query, the user and the path. Hosted servers put a key in any of them.
func secretsInURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	return []string{u.RawQuery, u.User.String(), u.User.Username(), strings.TrimPrefix(u.EscapedPath(), "/")}
}
