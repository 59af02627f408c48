package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/internal/borrow"
	"github.com/agx-framework/agx/store"
)

// A run outlives the command that started it, and the command that resumes it is given only its id. This file recovers
// the two things that the first command knew: which team the run has, and whether its models were simulated.

// simulatedMark names the value with which a run remembers that it was started with --simulate.
//
// A run that was simulated must stay so, or a made-up history would lead to real models and their cost. Its totals say
// so once the simulator has replied, but it may be interrupted before that. So the fact is kept among its values, which
// are stored with its first entry. Tools see it there too, and stored runs have it, so the name cannot change.
const simulatedMark = "agx_simulated"

// markSimulated needs an input whose Values is not nil.
func markSimulated(in *agent.Input) {
	in.Values[simulatedMark] = "true"
}

// wasSimulated reports whether a run was started on the simulator, or has had any reply from it since.
func wasSimulated(run *agent.Run) bool {
	return run.Values[simulatedMark] != "" || run.Totals.Simulated > 0
}

// errTeamInProgram says that a run's team was built in Go, and so has tools that only that program can run.
var errTeamInProgram = errors.New("the team is in a Go program")

// restoreRunner returns a runner that can go on with a stored run, or errTeamInProgram.
func (a *app) restoreRunner(
	ctx context.Context, st *store.Store, run *agent.Run, f *agentFlags,
) (*agent.Runner, error) {
	if err := a.recordings.checkMayGoOn("run", run.Values, f.simulate); err != nil {
		return nil, err
	}
	isSimulated := f.simulate || wasSimulated(run)
	if storedAskEntry(run) != nil && !isSimulated {
		if err := checkStaysWithProviders(ctx, st, a.config, run); err != nil {
			return nil, err
		}
	}
	team, err := a.findTeam(run, f.teamFile)
	if err != nil {
		return nil, err
	}
	// A runner finds a run's team by name, and a team may be named for its file, which may have been renamed.
	team.Name = run.Team
	return a.newRunner(st, team, isSimulated)
}

// findTeam loads a run's team from the first of these that there is: the file that --team names, the file that the run
// was started from, and the definition that is stored with the run. That comes last because it lacks the secrets that
// were written in the file.
//
// The runner notes it if the team has changed, and asks again about a call whose tool has.
func (a *app) findTeam(run *agent.Run, movedTo string) (*agent.Team, error) {
	opts := a.teamOptions()
	load := func(path string) (*agent.Team, error) {
		if entry := storedAskEntry(run); entry != nil {
			return borrow.Tools(path, json.RawMessage(entry), opts.HideEnv)
		}
		return teamfile.Load(path, opts)
	}
	if movedTo != "" && run.Workflow {
		return nil, usageError("--team takes a team's file, and the run is of the workflow %s", run.Team)
	}
	if movedTo != "" {
		return load(movedTo)
	}
	if run.Source == nil {
		return nil, errTeamInProgram
	}

	team, err := load(run.Source.File)
	if !errors.Is(err, fs.ErrNotExist) {
		return team, err
	}

	team, err = teamfile.FromSource(run.Source, opts)
	if err != nil {
		return nil, fmt.Errorf("%w; name the team's file with --team", err)
	}
	return team, nil
}
