package teamfile

import (
	"errors"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
)

// The types in this file read a value in each of the ways that people write it in YAML.

// word reads any scalar as text, since YAML makes a number of an argument such as 5. Null is empty.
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

// command reads a program and its arguments from a list of words.
type command []string

func (c *command) UnmarshalJSON(data []byte) error {
	list := jsonx.Value(data)
	if list.Present() && list.Kind() != '[' {
		return errors.New("there is no shell, so write a command as a list, as in [./ledger, add]")
	}

	for i, item := range list.Items() {
		var w word
		err := w.UnmarshalJSON(item)
		isNull := !item.Present() // as YAML reads an unquoted ~
		isEmptyProgram := i == 0 && w == ""
		if err != nil || isNull || isEmptyProgram {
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
		return nil
	}
	if err := jsonx.Unmarshal(data, (*[]string)(n)); err != nil {
		return errors.New("expected a name or a list of names")
	}
	return nil
}

// selection reads some of a server's tools: their names, true for all, or false for none.
type selection []string

func (s *selection) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "true":
		*s = selection{"*"}
		return nil
	case "false":
		return nil
	}
	return (*names)(s).UnmarshalJSON(data)
}
