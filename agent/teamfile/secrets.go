package teamfile

import (
	"regexp"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/secret"
)

// hidden stands for a secret in what a run stores.
const hidden = "[hidden]"

var (
	// reference is text that only points to a secret, as in "Bearer ${TOKEN}".
	reference = regexp.MustCompile(`^((?i:bearer|basic|token) )?(\$\{\w+\}:?)*$`)
	userinfo  = regexp.MustCompile(`(://)([^/@\s]+)(@)`)
	// assignment matches --token=x, api_key=x and Authorization: Bearer x.
	assignment = regexp.MustCompile(`([\w-]+(?:=|: ))((?:(?i:bearer|basic|token) )?[^\s&"'=]+=*)()`)
	// opaque matches a query's values, and a piece of a path that is long enough to be a key.
	opaque = regexp.MustCompile(`([?&][^=&]*=|\?)([^&]+)()|(/)([\w=~-]{24,})()`)
)

// withoutSecrets returns a team file less the secrets that are written out in it.
func withoutSecrets(team jsonx.Value) jsonx.Value {
	return rewrite(team, func(section string, entries jsonx.Value) jsonx.Value {
		if !isKey(section, "tools") && !isKey(section, "mcp") {
			return entries
		}
		return rewrite(entries, func(_ string, entry jsonx.Value) jsonx.Value { return rewrite(entry, hideSecrets) })
	})
}

func hideSecrets(key string, value jsonx.Value) jsonx.Value {
	switch {
	case isKey(key, "env"), isKey(key, "headers"):
		return rewrite(value, func(name string, text jsonx.Value) jsonx.Value {
			return hide(text, isKey(key, "headers") || secret.IsName(name))
		})
	case isKey(key, "url") && value.Kind() == '"':
		return hide(jsonx.Quote(hideMatches(opaque, value.Text(), func(string) bool { return true })), false)
	case isKey(key, "command") && value.Kind() == '[':
		var w jsonx.Writer
		w.Open('[')
		flag := ""
		for _, argument := range value.Items() {
			w.Raw(hide(argument, strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && secret.IsName(flag)))
			flag = argument.Text()
		}
		return w.Close(']').Buf
	}
	return value
}

// hide hides a whole value if its name calls for that, and otherwise the credentials inside it.
func hide(value jsonx.Value, whole bool) jsonx.Value {
	switch {
	case !value.Present(), value.Kind() == '"' && reference.MatchString(value.Text()):
		return value
	case whole:
		return jsonx.Quote(hidden)
	case value.Kind() != '"':
		return value
	}
	text := hideMatches(userinfo, value.Text(), func(string) bool { return true })
	return jsonx.Quote(hideMatches(assignment, text, secret.IsName))
}

// hideMatches takes a pattern whose groups come in threes: what is before a secret, the secret, and what is after.
func hideMatches(pattern *regexp.Regexp, text string, secretAfter func(string) bool) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		for groups := pattern.FindStringSubmatch(match)[1:]; len(groups) > 0; groups = groups[3:] {
			before, secret, after := groups[0], groups[1], groups[2]
			if secret != "" && secretAfter(before) && !reference.MatchString(secret) {
				return before + hidden + after
			}
		}
		return match
	})
}

// rewrite changes each member of an object.
func rewrite(object jsonx.Value, change func(string, jsonx.Value) jsonx.Value) jsonx.Value {
	if object.Kind() != '{' {
		return object
	}
	var w jsonx.Writer
	w.Open('{')
	for key, value := range object.Members() {
		w.Key(key).Raw(change(key, value))
	}
	return w.Close('}').Buf
}
