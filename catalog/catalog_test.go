package catalog_test

import (
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
)

func TestEveryEntryIsSound(t *testing.T) {
	c, seen := catalog.Default(), map[string]bool{}
	for _, m := range c.Models() {
		for _, name := range append([]string{m.Name}, m.Aliases...) {
			if found, _ := c.Lookup(name); seen[name] || found.Name != m.Name {
				t.Errorf("%s is listed twice, or leads to %s", name, found.Name)
			}
			seen[name] = true
		}
		if _, err := time.Parse(time.DateOnly, m.Closes); err != nil && m.Closes != "" && m.Closes != "past" {
			t.Errorf("%s: %v", m.Name, err)
		}
		if next, known := c.Lookup(m.Successor); m.Successor != "" && (!known || next.Closes != "" || next.Type != m.Type) {
			t.Errorf("%s cannot succeed %s", m.Successor, m.Name)
		}
	}
}

func TestUnlistedSnapshotHasItsFamilysSettingsButNoPrice(t *testing.T) {
	for name, family := range map[string]string{"gpt-4o-2024-05-13": "gpt-4o", "claude-sonnet-5-5-20270101": "claude-sonnet-5-5"} {
		if m, known := catalog.Default().Lookup(name); !known || m.Name != family || m.ContextWindow == 0 || m.Price != nil {
			t.Errorf("%s is %+v", name, m)
		}
	}
	if m, known := catalog.Default().Lookup("llama3:8b"); known || m.Name != "llama3:8b" {
		t.Errorf("an unknown model is %+v", m)
	}
}

func TestOverridesLeaveTheBuiltInCatalogueAlone(t *testing.T) {
	var builtIn *catalog.Catalog
	own := builtIn.With(agx.ModelInfo{Name: "gpt-4o", ContextWindow: 7}, agx.ModelInfo{Name: "mine", Aliases: []string{"ours"}, ContextWindow: 7})
	for _, name := range []string{"gpt-4o", "gpt-4o-2024-08-06", "mine", "ours"} {
		changed, _ := own.Lookup(name)
		if original, _ := builtIn.Lookup(name); changed.ContextWindow != 7 || original.ContextWindow == 7 {
			t.Errorf("%s has a window of %d, and had one of %d", name, changed.ContextWindow, original.ContextWindow)
		}
	}
	if added := len(own.Models()) - len(builtIn.Models()); added != 1 {
		t.Errorf("%d models were added, want 1", added)
	}
}
