package teamfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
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
	list := jsonx.Value(data)
	if list.Present() && list.Kind() != '[' {
		return errors.New("there is no shell, so write a command as a list, as in [./ledger, add]")
	}
	for i, item := range list.Items() {
		var w word
		if w.UnmarshalJSON(item) != nil || !item.Present() || (i == 0 && w == "") {
			return fmt.Errorf("its word %d is empty or not text; put it in quotes", i+1)
		}
		*c = append(*c, string(w))
	}
	return nil
}

// names reads a list, or one name.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if v := jsonx.Value(data); v.Kind() == '"' {
		*n = names{v.Text()}
	} else if jsonx.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New("expected a name or a list of names")
	}
	return nil
}

// selection reads names, true for all, or false for none.
type selection []string

func (s *selection) UnmarshalJSON(data []byte) error {
	switch jsonx.Value(data).Kind() {
	case 't':
		*s = selection{"*"}
	case 'f':
	default:
		return (*names)(s).UnmarshalJSON(data)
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

// isKey compares as the decoder does: in any letter case, and without '_' and '-'.
func isKey(written, key string) bool {
	return strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(written), key)
}

func member(object jsonx.Value, key string) jsonx.Value {
	for written, value := range object.Members() {
		if isKey(written, key) {
			return value
		}
	}
	return nil
}
