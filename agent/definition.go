package agent

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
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
	if t.isWorkflow() {
		return t.workflowDefinition()
	}
	if t.Source != nil {
		return definition{text: jsonx.Value(t.Source.Definition).Without("limits"), file: t.Source.File}
	}
	var w jsonx.Writer
	w.Open('{')
	for _, a := range t.members() {
		a.writeDefinition(w.Key(t.nameOf(a)), t.nameOf(a) == t.Start)
	}
	return definition{text: w.Close('}').Buf}
}

func (a *Agent) writeDefinition(w *jsonx.Writer, starts bool) {
	w.Open('{')
	w.Optional("description", a.Description)
	w.Field("model", a.Model)
	w.Optional("instructions", a.Instructions)
	if starts {
		w.Key("start").Bool(true)
	}
	if len(a.Handoffs) > 0 {
		w.Key("handoffs").Strings(a.Handoffs)
	}
	if len(a.Context) > 0 {
		w.Key("context").Strings(a.Context)
	}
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
		if len(tool.ApprovalWhen) > 0 {
			w.Key("approval_when").Raw(tool.ApprovalWhen)
		}
		if tool.Team != nil {
			tool.Team.definition().writeNested(w.Key("team"))
		}
		w.Close('}')
	}
	w.Close(']')
	if len(a.HostedTools) > 0 {
		hosted, _ := jsonx.Marshal(a.HostedTools) // it has only strings and numbers
		w.Key("hosted_tools").Raw(hosted)
	}
	w.Close('}')
}

// writeNested writes a team as it stands in the definition of a team that has it as a tool. Package teamfile writes the
// same shape. The file's name only says that there is one.
func (d definition) writeNested(w *jsonx.Writer) {
	w.Open('{')
	if d.file != "" {
		w.Field("file", filepath.Base(d.file))
	}
	w.Key("definition").Raw(d.text)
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
		if !sameJSON(asked.Parameters, tool.parameters()) {
			changes = append(changes, "parameters")
		}
		if asked.Version != tool.Version {
			changes = append(changes, "version")
		}
		if asked.Flags != tool.flags() && asked.Flags != "" { // the first release stored none
			changes = append(changes, "flags")
		}
	}

	now := d.termsOf(c.agent, tool)
	then := c.definition.termsOf(c.agent, tool)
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
	flags := fmt.Sprintf("approval=%t repeatable=%t external=%t", t.Approval, t.Repeatable, t.External)
	if t.Team != nil {
		flags += " team"
	}
	return flags
}

// harmlessKeys are the settings of a tool or a server that do not change what one call does. A team's own
// calls are approved one by one.
var harmlessKeys = []string{"description", "timeout", "maxoutput", "tools", "approvalwhen", "team"}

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

// withTermsInVersion is for a tool of a team that works for a workflow, whose definition the run does not have. The
// version, which is stored with an approval, then stands for what the team's file says that the tool does.
func (m *member) withTermsInVersion(tool *Tool) *Tool {
	if tool == nil || m.team.Source == nil {
		return tool
	}
	agent := strings.TrimPrefix(m.name, m.prefix)
	terms, _ := jsonx.Marshal(m.team.definition().termsOf(agent, tool)) // strings always encode
	versioned := *tool
	versioned.Version += "@" + definition{text: terms}.version()
	return &versioned
}

// settingsOf returns the object that defines a tool, or the server that it comes from, or nil.
func (d definition) settingsOf(agent string, tool *Tool) jsonx.Value {
	if caller, rest, isNested := strings.Cut(agent, "/"); isNested {
		teamTool, inner, _ := strings.Cut(rest, "/")
		return d.nested(caller, teamTool).settingsOf(inner, tool)
	}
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

// nested returns the definition of the team that is an agent's tool.
func (d definition) nested(agent, tool string) definition {
	for key, team := range d.settingsOf(agent, &Tool{Name: tool}).Members() {
		if jsonx.FoldKey(key) == "team" {
			return definition{text: team.Get("definition"), file: team.Get("file").Text()}
		}
	}
	return definition{}
}

// sameJSON compares bytes, but for white space.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(jsonx.Compact(jsonx.Value(a)), jsonx.Compact(jsonx.Value(b)))
}
