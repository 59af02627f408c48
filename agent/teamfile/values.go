package teamfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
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

// cacheSetting reads true, false, or a mapping with a ttl.
type cacheSetting struct {
	isOff   bool
	options *agx.Cache
}

func (c *cacheSetting) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "true", "null":
		return nil
	case "false":
		c.isOff = true
		return nil
	}
	var options struct {
		TTL string `json:"ttl"`
	}
	err := jsonx.UnmarshalStrict(data, &options)
	if err == nil && options.TTL != "" {
		_, err = time.ParseDuration(strings.ToLower(options.TTL))
	}
	if err != nil {
		return errors.New("expected true, false, or a lifetime as in {ttl: 1h}")
	}
	c.options = &agx.Cache{TTL: options.TTL}
	return nil
}

// teamReference reads the name of a team's file. In the copy that a run stores, that file's own copy stands beside it.
type teamReference struct {
	file       string
	definition json.RawMessage
}

func (r *teamReference) UnmarshalJSON(data []byte) error {
	switch v := jsonx.Value(data); {
	case v.Kind() == '"' && v.Text() != "":
		r.file = v.Text()
	case v.Get("file").Text() != "" && v.Get("definition").Present():
		r.file = v.Get("file").Text()
		r.definition = slices.Clone([]byte(v.Get("definition")))
	default:
		return errors.New("expected the name of a team's file")
	}
	return nil
}
