package agent

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
)

// definition is a team as a run stores it. It shows when the team has changed, and whether a tool is still the one that
// a person approved a call of. It is part of the stored format: leave a new key out when it is unset.
type definition struct {
	// text is the team file less its limits and secrets or, if there is no file, an object with a key for each agent.
	text jsonx.Value
	file string
}

func (t *Team) definition() definition {
	if t.Source != nil {
		return definition{text: jsonx.Value(t.Source.Definition).Without("limits"), file: t.Source.File}
	}
	var w jsonx.Writer
	w.Open('{')
	for _, a := range t.members() {
		a.writeDefinition(w.Key(t.nameOf(a)))
	}
	return definition{text: w.Close('}').Buf}
}

func (a *Agent) writeDefinition(w *jsonx.Writer) {
	w.Open('{')
	w.Optional("description", a.Description)
	w.Field("model", a.Model)
	w.Optional("instructions", a.Instructions)
	w.Key("output").Raw(a.Output)
	w.Key("tools").Open('[')
	for _, tool := range a.Tools {
		w.Open('{')
		w.Field("name", tool.Name)
		w.Optional("description", tool.Description)
		w.Key("parameters").Raw(tool.Parameters)
		w.Key("approval").Bool(tool.Approval)
		w.Key("repeatable").Bool(tool.Repeatable)
		w.Key("external").Bool(tool.External)
		w.Optional("version", tool.Version)
		w.Close('}')
	}
	w.Close(']')
	w.Close('}')
}

// version returns a short digest, which is the same wherever the team's file is.
func (d definition) version() string {
	sum := sha256.Sum256(jsonx.Compact(d.text))
	return hex.EncodeToString(sum[:6])
}

// changesFor names the settings by which a tool may do something else than it did when its call was approved or last
// started. It returns nil if there are none.
func (d definition) changesFor(c *toolCall, tool *Tool) []string {
	var changes []string
	// A toolset's tools are not in the definition, so the entry that asked has what is known of them.
	if asked := c.asked; asked != nil {
		if !sameJSON(asked.Parameters, tool.Parameters) {
			changes = append(changes, "parameters")
		}
		if asked.Version != tool.Version {
			changes = append(changes, "version")
		}
		if asked.Flags != tool.flags() && asked.Flags != "" { // the first release stored none
			changes = append(changes, "flags")
		}
	}

	now := d.termsOf(c.thread.agent, tool)
	then := c.definition.termsOf(c.thread.agent, tool)
	for _, terms := range [...]map[string]string{now, then} {
		for key := range terms {
			if now[key] != then[key] {
				changes = append(changes, key)
			}
		}
	}
	slices.Sort(changes)
	return slices.Compact(changes)
}

func (t *Tool) flags() string {
	return fmt.Sprintf("approval=%t repeatable=%t external=%t", t.Approval, t.Repeatable, t.External)
}

// harmlessKeys are the settings of a tool or a server that do not change what one call does.
var harmlessKeys = []string{"description", "timeout", "maxoutput", "tools"}

// termsOf returns the settings that say what a tool does. One that is false or null is the same as a missing one.
func (d definition) termsOf(agent string, tool *Tool) map[string]string {
	terms := map[string]string{}
	for written, value := range d.settingsOf(agent, tool).Members() {
		key := jsonx.FoldKey(written)
		if value.Present() && value.Kind() != 'f' && !slices.Contains(harmlessKeys, key) {
			terms[key] = string(jsonx.Minify(value))
		}
	}
	return terms
}

// settingsOf returns the object that defines a tool, or the server that it comes from, or nil.
func (d definition) settingsOf(agent string, tool *Tool) jsonx.Value {
	if d.file == "" {
		for _, settings := range d.text.Get(agent).Get("tools").Items() {
			if settings.Get("name").Is(tool.Name) {
				return settings
			}
		}
		return nil
	}

	for written, entries := range d.text.Members() {
		section := jsonx.FoldKey(written)
		for name, settings := range entries.Members() {
			isTool := section == "tools" && tool.Origin == "" && name == tool.Name
			isServer := section == "mcp" && strings.HasPrefix(tool.Origin, name+"/")
			if isTool || isServer {
				return settings
			}
		}
	}
	return nil
}

// sameJSON compares bytes, but for white space.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(jsonx.Compact(jsonx.Value(a)), jsonx.Compact(jsonx.Value(b)))
}
