// Package secret tells what is likely to be a secret, and masks it.
//
// [IsName] goes by a name alone, and [IsWithheld] says what a program must not inherit. [Redact] masks this process's
// own secrets in a text, and a [Set] adds those that one tool is given. set.go chooses the values, by the names in
// name.go, and redact.go looks for them.
package secret

import (
	"slices"
	"strings"
)

// Mask stands in for a secret wherever one would be shown or stored.
const Mask = "****"

// words mark a secret anywhere in a name. They are part of the stored format: a team file's
// definition is stored with these values hidden, and a run resumes only under the same bytes.
var words = []string{
	"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "AUTHORIZATION", "COOKIE",
	"AGX_STORE", "OPENAI_", "ANTHROPIC_",
}

// IsName reports whether a variable, a flag or a setting with this name, in any letter case, may hold a secret.
func IsName(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasSuffix(name, "_PASS") || strings.HasSuffix(name, "_PWD") {
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// IsRequestField is IsName for a header or a JSON key of an HTTP request, where "auth" also marks a
// secret, though "author" does not. In the environment it marks what tools need, such as SSH_AUTH_SOCK.
func IsRequestField(name string) bool {
	name = strings.ToUpper(name)
	return IsName(name) || strings.Count(name, "AUTH") > strings.Count(name, "AUTHOR")
}
