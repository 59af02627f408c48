package agx

import (
	"encoding/json"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The format has one spelling when AGX writes it, and several when people do. These helpers read the others.
//
// Most UnmarshalJSON methods in this package follow one pattern. They declare a local type with the same fields
// and no methods, so that the library does not call them again. They embed it in a struct whose own fields take the
// place of those that have other spellings. And they read that with jsonx.UnmarshalOpen, which keeps unknown keys.

// canonical returns the known word that text spells in any letter case, or else text.
func canonical[T ~string](text T, known []string) T {
	trimmed := strings.TrimSpace(string(text))
	for _, word := range known {
		if strings.EqualFold(trimmed, word) {
			return T(word)
		}
	}
	return text
}

// oneOrMany reads a list, or a single item that stands for a list of one.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if kind := jsonx.Value(data).Kind(); kind == '[' || kind == 'n' {
		return jsonx.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return jsonx.Unmarshal(data, &(*list)[0])
}

// textOrJSON reads a string, or any other value as its JSON text.
type textOrJSON string

func (t *textOrJSON) UnmarshalJSON(data []byte) error {
	*t = textOrJSON(jsonx.Value(data).TextOrCompact())
	return nil
}

func unlessNull(value json.RawMessage) json.RawMessage {
	if !jsonx.Value(value).Present() {
		return nil
	}
	return value
}
