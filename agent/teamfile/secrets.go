package teamfile

import (
	"regexp"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/sent"
)

// A run stores its team file, and whoever can read the store must not find a key in it. This file makes the copy.
//
// It looks only at where a secret can be given: env, headers, oauth, url, command and provider_options. There it hides
//
//   - a whole value that its place marks as a secret: any header, a variable or a key of oauth with a secret's name,
//     and the argument after a flag with such a name;
//   - within any other value, the user and password of a URL, and what is assigned to a secret's name;
//   - in a server's url, also the values of the query and any long piece of the path.
//
// A value that only refers to variables is kept, since it gives nothing away and lets the team be rebuilt.
//
// A run resumes only while its copy has the same bytes as a new one. So any change to what is hidden, or to how the
// JSON is written, fails the runs in flight whose files it touches.

// hidden stands for a secret in what a run stores.
const hidden = "[hidden]"

// reference is text that only points to secrets, as in "Bearer ${TOKEN}" and "${USER}:${PASSWORD}".
var reference = regexp.MustCompile(`^((?i:bearer|basic|token) )?(\$\{\w+\}:?)*$`)

// These patterns find a secret inside text. Their groups come in threes: what is before the secret, the secret, and
// what is after it. A pattern with two alternatives has two such threes.
var (
	// userinfo matches ://user:password@.
	userinfo = regexp.MustCompile(`(://)([^/@\s]+)(@)`)
	// assignment matches --token=x, api_key=x and Authorization: Bearer x.
	assignment = regexp.MustCompile(`([\w-]+(?:=|: ))((?:(?i:bearer|basic|token) )?[^\s&"'=]+=*)()`)
	// opaque matches a query's values, and a piece of a path that is long enough to be a key.
	opaque = regexp.MustCompile(`([?&][^=&]*=|\?)([^&]+)()|(/)([\w=~-]{24,})()`)
)

// withoutSecrets returns a team file less the secrets that are written out in it.
func withoutSecrets(team jsonx.Value) jsonx.Value {
	return mapMembers(team, func(section string, entries jsonx.Value) jsonx.Value {
		switch {
		case isKey(section, "supervisor"):
			return mapMembers(entries, hideInSetting)
		case isKey(section, "tools"), isKey(section, "mcp"), isKey(section, "agents"):
			return mapMembers(entries, hideInEntry)
		}
		return entries
	})
}

func hideInEntry(_ string, entry jsonx.Value) jsonx.Value { return mapMembers(entry, hideInSetting) }

// hideInSetting takes one key of a tool, a server or an agent.
func hideInSetting(key string, value jsonx.Value) jsonx.Value {
	switch {
	case isKey(key, "headers"):
		return mapMembers(value, func(_ string, header jsonx.Value) jsonx.Value { return hideWhole(header) })
	case isKey(key, "env"), isKey(key, "oauth"):
		return mapMembers(value, hideInVariable)
	case isKey(key, "url") && value.Kind() == '"':
		address := hideMatches(opaque, value.Text(), always)
		return hideWithin(jsonx.Quote(address))
	case isKey(key, "command") && value.Kind() == '[':
		return hideInCommand(value)
	case isKey(key, "provideroptions"):
		return mapTexts(value, false, hideInOption)
	}
	return value
}

func hideInOption(isSecret bool, text jsonx.Value) jsonx.Value {
	switch {
	case isSecret:
		return hideWhole(text)
	case isHTTPAddress(text.Text()):
		return hideInSetting("url", text)
	}
	return hideWithin(text)
}

func hideInVariable(name string, value jsonx.Value) jsonx.Value {
	if secret.IsName(name) {
		return hideWhole(value)
	}
	return hideWithin(value)
}

func hideInCommand(arguments jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	w.Open('[')
	previous := ""
	for _, argument := range arguments.Items() {
		if takesSecret(previous) {
			w.Raw(hideWhole(argument))
		} else {
			w.Raw(hideWithin(argument))
		}
		previous = argument.Text()
	}
	return w.Close(']').Buf
}

// takesSecret reports whether an argument is a flag such as --token, whose value is the next argument.
func takesSecret(argument string) bool {
	return strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=") && secret.IsName(argument)
}

// hideWhole replaces a value, unless it is null or only a reference.
func hideWhole(value jsonx.Value) jsonx.Value {
	if !value.Present() || isReference(value) {
		return value
	}
	return jsonx.Quote(hidden)
}

// hideWithin hides the credentials inside a string, and keeps the rest of it.
func hideWithin(value jsonx.Value) jsonx.Value {
	if value.Kind() != '"' || isReference(value) {
		return value
	}
	text := hideMatches(userinfo, value.Text(), always)
	text = hideMatches(assignment, text, secret.IsName)
	return jsonx.Quote(text)
}

func isReference(value jsonx.Value) bool {
	return value.Kind() == '"' && reference.MatchString(value.Text())
}

// hideMatches hides each value that a pattern finds, if introducesSecret says so of what stands before it.
func hideMatches(pattern *regexp.Regexp, text string, introducesSecret func(before string) bool) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		groups := pattern.FindStringSubmatch(match)[1:]
		for i := 0; i < len(groups); i += 3 {
			before := groups[i]
			value := groups[i+1] // empty in an alternative that did not match
			after := groups[i+2]
			if value != "" && introducesSecret(before) && !reference.MatchString(value) {
				return before + hidden + after
			}
		}
		return match
	})
}

func always(string) bool { return true }

// mapMembers returns an object with each member changed, in the same order. It returns any other value as it is.
func mapMembers(object jsonx.Value, change func(key string, value jsonx.Value) jsonx.Value) jsonx.Value {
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

// mapTexts returns provider options with each string changed. Change is told if that stands under a secret's name.
func mapTexts(value jsonx.Value, isSecret bool, change func(isSecret bool, text jsonx.Value) jsonx.Value) jsonx.Value {
	switch value.Kind() {
	case '"':
		return change(isSecret, value)
	case '[':
		var w jsonx.Writer
		w.Open('[')
		for _, item := range value.Items() {
			w.Raw(mapTexts(item, isSecret, change))
		}
		return w.Close(']').Buf
	}
	return mapMembers(value, func(key string, member jsonx.Value) jsonx.Value {
		return mapTexts(member, isSecret || sent.IsSecretName(key), change)
	})
}
