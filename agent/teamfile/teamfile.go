// Package teamfile reads a team from YAML, with tools that are commands and MCP servers.
//
// [Load] returns an [agent.Team] like one that is built in Go. A small file looks like this, and docs/agents.md lists
// every key:
//
//	agents:
//	  clerk:
//	    model: claude-sonnet-5-5
//	    instructions: File the receipt, then give its number.
//	    tools: [upload]
//	tools:
//	  upload:
//	    description: Adds a receipt to the ledger
//	    command: [./ledger, add]
//	    env: {LEDGER_TOKEN: "${LEDGER_TOKEN}"}
//	    approval: true
//
// A team file can start any program, so load only those that you would run as a script.
//
// A run stores a copy of its team file, less the secrets that are written out in it, and [FromSource] rebuilds the team
// from that copy. Write a secret as ${VARIABLE} in env, headers, oauth or url, so that the copy is complete.
package teamfile

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/borrow"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// Options adjusts how a file is read. The zero value is ready to use.
type Options struct {
	// HideEnv names variables that the team's commands and MCP servers must not inherit. Those whose names look like a
	// secret's are hidden anyway.
	HideEnv []string
}

// Load reads and checks a team file. It reads the environment variables that the file refers to, which must be set for
// each tool and server that an agent uses. It starts no command and connects to no server.
//
// The team's name defaults to the file's without its extension, or to its folder's for team.yaml. Commands run in that
// folder.
//
// A mistake in the file gives an *agx.Error of kind invalid_input, whose Path has the file, the line and the column.
// If there is no such file, the error also matches fs.ErrNotExist.
func Load(path string, opts Options) (*agent.Team, error) { return load(path, opts, nil) }

func load(path string, opts Options, within []string) (*agent.Team, error) {
	b, doc, err := readFile(path, opts)
	if err != nil {
		return nil, err
	}
	b.within = within
	team, err := b.build(doc)
	if err != nil {
		return nil, err
	}
	if team.Name == borrow.TeamName {
		return nil, doc.Locate(errs.Invalid("name", "%s is kept for the runs of agx ask; give the team another", team.Name))
	}
	return team, nil
}

// readFile returns a team file's text, and a builder for it.
func readFile(path string, opts Options) (*builder, *yamlx.Document, error) {
	doc, err := yamlx.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	return &builder{path: absolute, opts: opts}, doc, nil
}

// FromSource rebuilds a team from the copy that a run stored, for when its file is gone. source is the run's Source,
// and must not be nil.
//
// It checks all that [Load] does. It also fails if the file had secrets written out in it, since they were not stored,
// or if the file has commands and the folder that they run in is gone too.
func FromSource(source *agent.Source, opts Options) (*agent.Team, error) {
	return fromSource(source, opts, nil)
}

func fromSource(source *agent.Source, opts Options, within []string) (*agent.Team, error) {
	doc := yamlx.FromJSON("the run's copy of "+source.File, jsonx.Value(source.Definition))
	if err := checkRebuildable(doc.JSON, filepath.Dir(source.File)); err != nil {
		return nil, doc.Locate(err)
	}
	b := &builder{path: source.File, opts: opts, within: within, isStored: true}
	return b.build(doc)
}

// checkRebuildable refuses a stored copy whose tools could not run as they did.
func checkRebuildable(team jsonx.Value, folder string) error {
	_, err := os.Stat(folder)
	folderIsGone := err != nil

	for path, entry := range agentsIn(team) {
		if bytes.Contains(member(entry, "provideroptions"), []byte(hidden)) {
			return errs.Invalid(path, "a secret in its provider_options was not stored, so the file is needed")
		}
	}
	for path, entry := range toolsAndServers(team) {
		if bytes.Contains(entry, []byte(hidden)) {
			return errs.Invalid(path, "its secret was not stored, so the file is needed")
		}
		if folderIsGone && member(entry, "command").Present() {
			return errs.Invalid(path, "the folder that its command runs in is gone")
		}
	}
	return nil
}
