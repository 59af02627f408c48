// Package borrow lets agx ask make a team of one agent, which borrows the tools of a team file. Only package teamfile
// can build a team from a file, and this is no part of its API, so it leaves the function here.
package borrow

import (
	"encoding/json"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/pin"
)

// Stored runs have these names, so they cannot change. The team's tells a later command to keep the run's own agent
// when it loads the file again, and so no team file may take it.
const (
	TeamName  = pin.AskTeam
	AgentName = "assistant"
)

// Tools is teamfile.Load for a team whose one agent takes the place of the file's own. The file's guards and limits
// hold, and its transcriber is left out. It need not have agents. hideEnv is as in teamfile.Options.
//
// The entry is JSON with the keys of an entry under agents. If it names no tools and no servers, the agent gets those
// that the file's agents list, or in a file with no agents, all but the guards. It is an error if that leaves none.
//
// The team's Source has the agent with its tools listed. To load the same team again, pass that entry.
//
// Tools is nil in a program that does not import package teamfile.
var Tools func(path string, entry json.RawMessage, hideEnv []string) (*agent.Team, error)
