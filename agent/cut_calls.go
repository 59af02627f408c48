package agent

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

// addCutCalls accounts for the requests that an interrupted run's process took with it. A driver asks an agent as soon
// as it has the next turn, so the journal shows which were under way, with no entry of their own. Each counts as
// unpriced.
func (r *Runner) addCutCalls(e *entry, j journal, s *state) {
	if j.status() != StatusInterrupted || j.Row.Imported {
		return
	}
	for _, agent := range s.asking() {
		target := r.targetOf(j.Row.Team, agent)
		e.addCall(store.Call{
			ID:        ids.Ordered(),
			StartedAt: storage.Time(j.Row.Updated),
			Type:      agx.TypeText,
			Provider:  target.Provider,
			Address:   target.Info.Dialect.Address,
			Model:     target.Model,
			Status:    agx.StatusFailed,
			Position:  s.started.History + len(s.lead().messages),
			Simulated: s.totals.Simulated > 0,
			Run:       j.Row.ID,
			Agent:     agent,
			Team:      j.Row.Team,
			Key:       s.key,
			Metadata:  s.started.Metadata,
			Error:     &agx.Error{Kind: agx.KindCancelled, Message: "the process ended or fell silent during the call"},
		})
	}
}

// asking names the agents that have the next turn, and the workflows' requests that have started.
func (s *state) asking() (agents []string) {
	for _, t := range s.threads {
		if t.hasNextTurn() && !t.crew.isOver() {
			agents = append(agents, t.agent)
		}
		for _, c := range t.open {
			if c.kind.AsksModel() && c.started {
				agents = append(agents, c.agent+"/"+c.part.Name)
			}
		}
	}
	return agents
}

// targetOf returns where an agent's requests go, or nothing if this runner cannot tell.
func (r *Runner) targetOf(teamName, agent string) agx.Target {
	if team := r.teams[teamName]; team != nil {
		if a := team.memberAt(agent); a != nil {
			target, _ := r.resolve(a.Model)
			return target
		}
	}
	return agx.Target{}
}
