package agent_test

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

func TestNewInstructionsApplyToARunInFlight(t *testing.T) {
	pay, runs := counted("pay")
	pay.Approval = true
	pay.Parameters = json.RawMessage("{\n  \"type\": \"object\", \"description\": \"\\u00e9 <a>\"\n}")
	r := scripted(t, solo(pay), calling("pay"), says("Paid."))
	before := r.run(agent.StatusWaiting)
	r.decide(before.ID, agent.Decision{Action: agent.Approve})

	described := *pay
	described.Description = "Pays a bill"
	team := solo(&described)
	team.Agents[0].Instructions = "Be brief."
	deployed := r.withTeam(team)
	after := deployed.resume(before.ID, agent.StatusCompleted)
	check.Equal(t, "runs of the tool", runs.Load(), 1)
	check.Equal(t, "the instructions", r.script.Requests()[1].Messages[0].Text(), "Be brief.")
	check.Equal(t, "the version", after.TeamVersion, deployed.TeamVersion("team"))
	check.Contains(t, r.await(before.ID, agent.RunResumed).Detail, "has changed", before.TeamVersion, after.TeamVersion)
}

func TestAnApprovalIsForTheToolAsItWas(t *testing.T) {
	const file = `{"Tools":{"pay":{"description":"Pays","command":["./pay"],"env":{"BANK":"test"},"approval":true}}}`
	for name, test := range map[string]struct {
		change    func(*agent.Tool)
		old, new  string
		inToolset bool
		asksAgain bool
	}{
		"parameters":          {change: func(t *agent.Tool) { t.Parameters = []byte(`{"type":"object"}`) }, asksAgain: true},
		"no approval":         {change: func(t *agent.Tool) { t.Approval = false }, asksAgain: true},
		"a toolset's flag":    {change: func(t *agent.Tool) { t.Repeatable = true }, inToolset: true, asksAgain: true},
		"a toolset's version": {change: func(t *agent.Tool) { t.Version = "2" }, inToolset: true, asksAgain: true},
		"the command":         {old: "./pay", new: "./pay-twice", asksAgain: true},
		"the environment":     {old: "test", new: "live", asksAgain: true},
		"the description":     {old: "Pays", new: "Pays a bill"},
		"a default, spelled":  {old: `"approval":true`, new: `"Approval":true,"repeatable":false,"timeout":"1m"`},
	} {
		t.Run(name, func(t *testing.T) {
			pay, runs := counted("pay")
			pay.Approval = true
			teamWith := func(tool *agent.Tool, file string) *agent.Team {
				team := solo(tool)
				if test.inToolset {
					team = solo()
					supply := func(context.Context) ([]*agent.Tool, func(), error) { return []*agent.Tool{tool}, nil, nil }
					team.Agents[0].Toolsets = []agent.Toolset{supply}
				}
				if test.old != "" {
					team.Source = &agent.Source{File: "/team.yaml", Definition: []byte(file)}
				}
				return team
			}
			r := scripted(t, teamWith(pay, file), calling("pay"), says("Paid."))
			id := r.run(agent.StatusWaiting).ID
			first := agent.Decision{Call: r.get(id).Waiting[0].Call, Action: agent.Approve}
			r.decide(id, first)

			changed := *pay
			if test.change != nil {
				test.change(&changed)
			}
			deployed := r.withTeam(teamWith(&changed, strings.Replace(file, cmp.Or(test.old, "\x00"), test.new, 1)))
			if test.asksAgain {
				check.Contains(t, deployed.resume(id, agent.StatusWaiting).Waiting[0].Detail, "the tool has changed")
				check.ErrorIs(t, errorOf(deployed.Decide(t.Context(), id, first)), store.ErrConflict) // a repeat is not for this
				check.Equal(t, "runs before the second approval", runs.Load(), 0)
				deployed.decide(id, agent.Decision{Action: agent.Approve})
			}
			deployed.resume(id, agent.StatusCompleted)
			check.Equal(t, "runs of the tool", runs.Load(), 1)
		})
	}
}

func TestAToolThatHasBecomeRepeatableDoesNotRepeatAnOlderAttempt(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	pay := toolOf("pay", func(ctx context.Context) (string, error) {
		shutDown()
		<-ctx.Done()
		return "", ctx.Err()
	})
	r := scripted(t, solo(pay), calling("pay")).withGrace(time.Millisecond)
	run, err := r.Run(ctx, agent.Input{Prompt: "Go."})
	check.ErrorIs(t, err, context.Canceled)

	safer, runs := counted("pay")
	safer.Repeatable = true
	check.Equal(t, "the wait", r.withTeam(solo(safer)).resume(run.ID, agent.StatusWaiting).Waiting[0].WaitsFor, agent.WaitOutcome)
	check.Equal(t, "runs of the new tool", runs.Load(), 0)
}

func TestAWorkerThatCannotServeARunLeavesItQueued(t *testing.T) {
	for want, change := range map[string]func(*agent.Team){
		"no longer has the agent": func(team *agent.Team) { team.Agents[0].Name = "renamed" },
		"has no price":            func(team *agent.Team) { team.Limits.USD = agx.Dollars(1) },
	} {
		r := scripted(t, solo(), says("Done."))
		r.script.Info.Price = nil
		id := r.start()
		team := solo()
		change(team)
		r.expect(agent.StatusQueued)(r.withTeam(team).work(id))
		check.Contains(t, r.wantDelayed(id, agent.ReasonSetup).Detail, want)

		r.makeDue()
		r.expect(agent.StatusCompleted)(r.work(id))
	}
}

func TestARunStaysWithItsVersionWhileAWorkerHasThat(t *testing.T) {
	current := scripted(t, solo(), says("Done."))
	team := solo()
	team.Agents[0].Instructions = "Outdated."
	outdated := current.withTeam(team)
	announce := func(versions map[string]string) {
		check.NoError(t, storage.Of(current.Store()).Write(t.Context(), func(tx *storage.Tx) error {
			tx.AnnounceWorker("current", versions, time.Hour)
			return nil
		}))
	}

	id := current.start()
	announce(map[string]string{"team": current.TeamVersion("team")})
	check.ErrorIs(t, errorOf(outdated.work(id)), agent.ErrBusy)
	announce(nil)
	outdated.expect(agent.StatusCompleted)(outdated.work(id))
}
