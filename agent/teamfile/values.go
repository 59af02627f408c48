package teamfile

import (
	"errors"
	"net/url"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/textx"
)

// word reads any scalar as text, since YAML makes numbers of arguments such as 5.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	switch v := jsonx.Value(data); v.Kind() {
	case '{', '[':
		return errors.New("expected text")
	case '"', 'n':
		*w = word(v.Text())
	default:
		*w = word(data)
	}
	return nil
}

type command []string

func (c *command) UnmarshalJSON(data []byte) error {
	var words []word
	if jsonx.Value(data).Kind() == '"' {
		return errors.New("there is no shell, so write a command as a list, as in [./ledger, add]")
	}
	err := jsonx.Unmarshal(data, &words)
	for _, w := range words {
		*c = append(*c, string(w))
	}
	return err
}

// names reads a list, one name, or true for all.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	switch v := jsonx.Value(data); v.Kind() {
	case 't':
		*n = names{"*"}
	case 'f':
	case '"':
		*n = names{v.Text()}
	default:
		return jsonx.Unmarshal(data, (*[]string)(n))
	}
	return nil
}

func expandAll(values map[string]word) map[string]string {
	expanded := make(map[string]string, len(values))
	for name, value := range values {
		expanded[name] = textx.Expand(string(value))
	}
	return expanded
}

// withoutSecrets returns a team file less the secrets that are written out in it.
func withoutSecrets(team jsonx.Value) jsonx.Value {
	return rewrite(team, func(section string, entries jsonx.Value) jsonx.Value {
		if section != "tools" && section != "mcp" {
			return entries
		}
		return rewrite(entries, func(_ string, entry jsonx.Value) jsonx.Value { return rewrite(entry, hideSecret) })
	})
}

func hideSecret(key string, value jsonx.Value) jsonx.Value {
	switch key {
	case "env", "headers":
		return rewrite(value, func(name string, text jsonx.Value) jsonx.Value {
			if process.IsSecret(name) && !strings.Contains(text.Text(), "${") {
				return jsonx.Quote("")
			}
			return text
		})
	case "url":
		if u, err := url.Parse(value.Text()); err == nil && !strings.Contains(value.Text(), "${") {
			u.User, u.RawQuery = nil, ""
			return jsonx.Quote(u.String())
		}
	}
	return value
}

// rewrite changes each member of an object. It passes the keys in lower case.
func rewrite(object jsonx.Value, change func(string, jsonx.Value) jsonx.Value) jsonx.Value {
	if object.Kind() != '{' {
		return object
	}
	var w jsonx.Writer
	w.Open('{')
	for key, value := range object.Members() {
		w.Key(key).Raw(change(strings.ToLower(key), value))
	}
	return w.Close('}').Buf
}
