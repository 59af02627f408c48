// Package catalog holds the models that AGX knows, with their limits, accepted
// settings, prices and closing dates. It is data, and users can override it.
package catalog

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// models has one model a line, so that a lookup parses only what it needs.
//
//go:embed models.jsonl
var models string

// Catalog is a set of models. It never changes, and nil is the built-in one.
// The slices and the price in a ModelInfo are shared: replace them, don't change them.
type Catalog struct {
	entries []*entry
	byName  map[string]*entry
}

type entry struct {
	name string
	info func() agx.ModelInfo
}

// Default returns the built-in catalogue.
func Default() *Catalog { return builtIn() }

var builtIn = sync.OnceValue(func() *Catalog {
	c := &Catalog{byName: map[string]*entry{}}
	for line := range strings.Lines(models) {
		text := jsonx.Value(line)
		e := &entry{text.Get("name").Text(), sync.OnceValue(func() (m agx.ModelInfo) {
			if err := jsonx.Unmarshal(text, &m); err != nil {
				panic("catalog: models.jsonl: " + err.Error())
			}
			return m
		})}
		c.entries, c.byName[e.name] = append(c.entries, e), e
		for _, alias := range text.Get("aliases").Items() {
			c.byName[alias.Text()] = e
		}
	}
	return c
})

func (c *Catalog) orDefault() *Catalog {
	if c == nil {
		return builtIn()
	}
	return c
}

// Lookup finds a model by its name or an alias. A dated snapshot that is not
// listed gets its family's settings, but no price. For an unknown model it
// reports false, with only Name set.
func (c *Catalog) Lookup(name string) (agx.ModelInfo, bool) {
	c = c.orDefault()
	if e := c.byName[name]; e != nil {
		return e.info(), true
	}
	family := withoutDate(name)
	if e := c.byName[family]; e != nil {
		m := e.info()
		m.Price = nil
		return m, true
	}
	return agx.ModelInfo{Name: family}, false
}

func withoutDate(name string) string {
	for _, shape := range [...]string{"-2000-00-00", "-20000000"} {
		at := len(name) - len(shape)
		matches := at > 0
		for i := 0; matches && i < len(shape); i++ {
			matches = name[at+i] == shape[i] || (shape[i] == '0' && name[at+i]-'0' < 10)
		}
		if matches {
			return name[:at]
		}
	}
	return name
}

// Models lists every model.
func (c *Catalog) Models() []agx.ModelInfo {
	c = c.orDefault()
	list := make([]agx.ModelInfo, len(c.entries))
	for i, e := range c.entries {
		list[i] = e.info()
	}
	return list
}

// With returns a catalogue in which the given models are added, or replace those of the same name.
func (c *Catalog) With(models ...agx.ModelInfo) *Catalog {
	c = c.orDefault()
	next := &Catalog{slices.Clone(c.entries), maps.Clone(c.byName)}
	for _, m := range models {
		e := &entry{m.Name, func() agx.ModelInfo { return m }}
		if i := slices.IndexFunc(next.entries, func(old *entry) bool { return old.name == m.Name }); i >= 0 {
			for name, old := range next.byName {
				if old == next.entries[i] {
					next.byName[name] = e
				}
			}
			next.entries[i] = e
		} else {
			next.entries = append(next.entries, e)
		}
		for _, name := range append([]string{m.Name}, m.Aliases...) {
			next.byName[name] = e
		}
	}
	return next
}
