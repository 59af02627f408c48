package sent

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/secret"
)

// minOpaqueLength is how long a piece of an address must be to count as a secret with no name to say so.
const minOpaqueLength = 24

// MaskOptions returns a copy of a request's provider options with no secret in it.
func MaskOptions(options map[string]json.RawMessage) map[string]json.RawMessage {
	if len(options) == 0 {
		return nil
	}
	all := make(map[string]json.RawMessage, len(options))
	for provider, object := range options {
		all[provider] = Mask(object)
	}
	return all
}

// Mask returns a copy of JSON with no secret in it: none in an address, none of this process's own, and no string that
// stands anywhere under a secret's name.
func Mask(value json.RawMessage) json.RawMessage {
	var m masker
	m.write("", jsonx.Value(value), false)
	return m.Buf
}

type masker struct{ jsonx.Writer }

func (m *masker) write(name string, value jsonx.Value, isSecret bool) {
	switch value.Kind() {
	case '{':
		m.Open('{')
		for key, member := range value.Members() {
			isInSchema := name == "properties" // which only describes what it names
			namesSecret := !isInSchema && IsSecretName(key)
			m.Key(key)
			m.write(key, member, isSecret || namesSecret)
		}
		m.Close('}')
	case '[':
		m.Open('[')
		for _, item := range value.Items() {
			m.write(name, item, isSecret)
		}
		m.Close(']')
	case '"':
		m.String(maskText(value.Text(), isSecret))
	default:
		m.Raw(value)
	}
}

func maskText(text string, isSecret bool) string {
	if isSecret {
		return secret.Mask
	}
	return secret.Redact(maskAddress(text))
}

// IsSecretName reports whether all that stands under a key of provider options is secret.
func IsSecretName(name string) bool {
	const routesCache = "prompt_cache_key"
	return strings.HasSuffix(strings.ToLower(name), "headers") || (secret.IsRequestField(name) && name != routesCache)
}

// maskAddress returns any other text as it is. Hosted servers put a key in the user, in the path or in the query.
func maskAddress(text string) string {
	scheme, rest, isAddress := strings.Cut(text, "://")
	if !isAddress || strings.ContainsAny(text, " \n") {
		return text
	}
	rest, query, hasQuery := strings.Cut(rest, "?")

	segments := strings.Split(rest, "/")
	if at := strings.LastIndexByte(segments[0], '@'); at >= 0 {
		segments[0] = secret.Mask + segments[0][at:]
	}
	for i := 1; i < len(segments); i++ {
		if len(segments[i]) >= minOpaqueLength {
			segments[i] = secret.Mask
		}
	}

	masked := scheme + "://" + strings.Join(segments, "/")
	if hasQuery {
		masked += "?" + maskQuery(query)
	}
	return masked
}

func maskQuery(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		escaped, value, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // one that is malformed names no secret
		isSignature := strings.EqualFold(name, "sig") || strings.HasSuffix(strings.ToLower(name), "signature")
		if secret.IsRequestField(name) || isSignature || len(value) >= minOpaqueLength {
			pairs[i] = escaped + "=" + secret.Mask
		}
	}
	return strings.Join(pairs, "&")
}
