// Package teamfile reads a team from YAML, with command tools and MCP servers.
package teamfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/mcp"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// Options adjusts how a file is read.
type Options struct {
	// HideEnv names more variables to keep from commands, as in agent.Command.
	HideEnv []string
}

// Load reads and checks a team file. An error names its line. The team's name
// defaults to the file's, or to its folder's for team.yaml. Commands run in that folder.
func Load(path string, opts Options) (*agent.Team, error) {
	doc, err := yamlx.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return build(doc, path, opts)
}

// FromSource rebuilds a team from what a run stored, for when its file is gone.
// It fails if the file had secrets written out in it, or if its commands' folder is gone too.
func FromSource(source *agent.Source, opts Options) (*agent.Team, error) {
	doc := yamlx.FromJSON("the run's copy of "+source.File, jsonx.Value(source.Definition))
	_, noFolder := os.Stat(filepath.Dir(source.File))
	for _, section := range [...]string{"tools", "mcp"} {
		for name, entry := range member(doc.JSON, section).Members() {
			if bytes.Contains(entry, []byte(hidden)) {
				return nil, doc.Locate(fault(section+"."+name, "its secret was not stored, so the file is needed"))
			}
			if noFolder != nil && member(entry, "command").Present() {
				return nil, doc.Locate(fault(section+"."+name, "the folder that its command runs in is gone"))
			}
		}
	}
	return build(doc, source.File, opts)
}

type file struct {
	Name        string                `json:"name"`
	Supervisor  *agentEntry           `json:"supervisor"`
	Agents      map[string]agentEntry `json:"agents"`
	Tools       map[string]toolEntry  `json:"tools"`
	MCP         map[string]mcpEntry   `json:"mcp"`
	Transcriber string                `json:"transcriber"`
	Limits      agent.Limits          `json:"limits"`
}

type agentEntry struct {
	Description  string          `json:"description"`
	Model        string          `json:"model"`
	Fallback     names           `json:"fallback"`
	Instructions string          `json:"instructions"`
	Tools        names           `json:"tools"`
	MCP          names           `json:"mcp"`
	Output       json.RawMessage `json:"output"`
	MaxTokens    int             `json:"max_tokens"`
	Temperature  *float64        `json:"temperature"`
	Reasoning    *agx.Reasoning  `json:"reasoning"`
}

type toolEntry struct {
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Command     command         `json:"command"`
	Env         map[string]word `json:"env"`
	Approval    bool            `json:"approval"`
	Repeatable  bool            `json:"repeatable"`
	External    bool            `json:"external"`
	Timeout     jsonx.Duration  `json:"timeout"`
	MaxOutput   int             `json:"max_output"`
}

type mcpEntry struct {
	Command    command         `json:"command"`
	Env        map[string]word `json:"env"`
	URL        string          `json:"url"`
	Headers    map[string]word `json:"headers"`
	Tools      names           `json:"tools"`
	Approval   selection       `json:"approval"`
	Repeatable selection       `json:"repeatable"`
	Timeout    jsonx.Duration  `json:"timeout"`
}

type builder struct {
	file
	folder string
	opts   Options
}

func build(doc *yamlx.Document, path string, opts Options) (*agent.Team, error) {
	b := &builder{folder: filepath.Dir(path), opts: opts}
	if err := yamlx.Decode(doc, &b.file); err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if name == "team" {
		name = filepath.Base(b.folder)
	}
	team := &agent.Team{
		Name: cmp.Or(b.Name, name), Transcriber: b.Transcriber, Limits: b.Limits,
		Source: &agent.Source{File: path, Definition: json.RawMessage(withoutSecrets(doc.JSON))},
	}
	if err := cmp.Or(checkGuards(doc.JSON), b.fill(team, doc.JSON), team.Validate()); err != nil {
		return nil, doc.Locate(err)
	}
	return team, nil
}

func (b *builder) fill(team *agent.Team, text jsonx.Value) (err error) {
	for _, name := range slices.Sorted(maps.Keys(b.MCP)) {
		if err := b.MCP[name].checkShape("mcp." + name); err != nil {
			return err
		}
	}
	if b.Supervisor != nil {
		if team.Supervisor, err = b.agent("", "supervisor", *b.Supervisor); err != nil {
			return err
		}
	}
	for name := range member(text, "agents").Members() { // in the file's order, which the supervisor sees
		a, err := b.agent(name, "agents."+name, b.Agents[name])
		if err != nil {
			return err
		}
		team.Agents = append(team.Agents, a)
	}
	return nil
}

func (b *builder) agent(name, path string, e agentEntry) (*agent.Agent, error) {
	a := &agent.Agent{
		Name: name, Description: e.Description, Model: e.Model, Fallback: e.Fallback, Instructions: e.Instructions,
		Output: present(e.Output), MaxTokens: e.MaxTokens, Temperature: e.Temperature, Reasoning: e.Reasoning,
	}
	for i, name := range slices.Concat(e.Tools, e.MCP) {
		var err error
		if t, ok := b.Tools[name]; ok && i < len(e.Tools) {
			a.Tools, err = append(a.Tools, b.tool(name, t)), t.check("tools."+name)
		} else if s, ok := b.MCP[name]; ok {
			a.Toolsets, err = append(a.Toolsets, b.server(s).Tools), s.check("mcp."+name)
		} else if servers := slices.Sorted(maps.Keys(b.MCP)); i < len(e.Tools) {
			known := append(slices.Sorted(maps.Keys(b.Tools)), servers...)
			err = fault(fmt.Sprintf("%s.tools[%d]", path, i), "no tool or MCP server is named %q%s", name, textx.Suggest(name, known))
		} else {
			err = fault(fmt.Sprintf("%s.mcp[%d]", path, i-len(e.Tools)), "no MCP server is named %q%s", name, textx.Suggest(name, servers))
		}
		if err != nil {
			return nil, err
		}
	}
	return a, e.check(path)
}

func (b *builder) server(e mcpEntry) mcp.Server {
	return mcp.Server{
		Command: e.Command, Dir: b.folder, Env: expandAll(e.Env), HideEnv: b.opts.HideEnv, URL: textx.Expand(e.URL), Headers: expandAll(e.Headers),
		Only: e.Tools, Approval: e.Approval, Repeatable: e.Repeatable, Timeout: time.Duration(e.Timeout),
	}
}

func (b *builder) tool(name string, e toolEntry) *agent.Tool {
	tool := &agent.Tool{
		Name: name, Description: e.Description, Parameters: present(e.Parameters),
		Approval: e.Approval, Repeatable: e.Repeatable, External: e.External, Timeout: time.Duration(e.Timeout),
	}
	if len(e.Command) > 0 {
		tool.Run = agent.Command{Args: e.Command, Dir: b.folder, Env: expandAll(e.Env), HideEnv: b.opts.HideEnv, MaxOutput: e.MaxOutput}.Run
	}
	return tool
}

func present(value json.RawMessage) json.RawMessage {
	if !jsonx.Value(value).Present() {
		return nil
	}
	return value
}
