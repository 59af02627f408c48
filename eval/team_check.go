package eval

import (
	"encoding/json"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/match"
	"github.com/agx-framework/agx/internal/textx"
)

// teamsIn returns a team that has been validated, and those that are its tools, at any depth.
func teamsIn(team *agent.Team) []*agent.Team {
	teams := []*agent.Team{team}
	for _, a := range ownAgents(team) {
		for _, tool := range a.Tools {
			if tool.Team != nil {
				teams = append(teams, teamsIn(tool.Team)...)
			}
		}
	}
	return teams
}

func ownAgents(team *agent.Team) []*agent.Agent {
	if team.Supervisor == nil {
		return team.Agents
	}
	return slices.Concat([]*agent.Agent{team.Supervisor}, team.Agents)
}

// agentsIn returns those of all [teamsIn] a team.
func agentsIn(team *agent.Team) (agents []*agent.Agent) {
	for _, inner := range teamsIn(team) {
		agents = append(agents, ownAgents(inner)...)
	}
	return agents
}

// hasWorkflow reports whether a team is one, or has one as a tool. What a workflow's code asks and runs is out of
// reach.
func hasWorkflow(team *agent.Team) bool {
	return slices.ContainsFunc(teamsIn(team), func(t *agent.Team) bool { return flow.ProgramOf(t) != nil })
}

// mayGetMoreTools reports whether a team can have tools that are known only once it runs.
func mayGetMoreTools(team *agent.Team) bool {
	return slices.ContainsFunc(agentsIn(team), func(a *agent.Agent) bool { return len(a.Toolsets) > 0 || a.ForRun != nil })
}

// checkCanStandIn refuses a team that acts in a way which no result can replace.
func checkCanStandIn(team *agent.Team) error {
	if hasWorkflow(team) {
		return errs.Invalid("team", "the steps of a workflow would really run; ask for real tools")
	}
	for _, a := range agentsIn(team) {
		if len(a.HostedTools) > 0 || addsTools(a.ProviderOptions) {
			return errs.Invalid("team", "the hosted tools of %q would really run; ask for real tools", a.Name)
		}
	}
	return nil
}

// toolOptions are the keys with which the providers' APIs turn on tools of their own.
var toolOptions = []string{
	"tools", "mcp_servers", "plugins",
	"web_search_options", "search_parameters", "enable_search", "search_settings",
}

// addsTools reports whether provider options add tools of the provider's own.
func addsTools(options map[string]json.RawMessage) bool {
	for _, own := range options {
		isSet := func(key string) bool { return jsonx.Value(own).Get(key).Present() }
		if slices.ContainsFunc(toolOptions, isSet) {
			return true
		}
	}
	return false
}

// identify checks a team, and returns a digest of all in it that is data and bears on its answers.
func (r *Runner) identify(team *agent.Team) (name, version string, err error) {
	runs, err := agent.NewRunner(agent.Options{Client: r.client, Store: r.store, Teams: []*agent.Team{team}})
	if err != nil {
		return "", "", err
	}
	name = runs.Teams()[0]

	// A run may go on under other settings and limits, so the team's own version leaves those out.
	identity := struct {
		Version  string
		Limits   agent.Limits
		Settings []agx.Request
	}{Version: runs.TeamVersion(name), Limits: team.Limits}
	for _, a := range agentsIn(team) {
		identity.Settings = append(identity.Settings, agx.Request{
			Model: a.Model, Fallback: a.Fallback, MaxTokens: a.MaxTokens, Temperature: a.Temperature, TopP: a.TopP,
			Reasoning: a.Reasoning, Stop: a.Stop, Seed: a.Seed, ToolChoice: a.ToolChoice, ServiceTier: a.ServiceTier,
			ParallelToolCalls: a.ParallelToolCalls,
		})
	}
	text, err := jsonx.Marshal(identity)
	return name, match.Digest(text), err
}

// checkForTeams refuses what the teams cannot be given, or with no team, what only one could use.
func (e *evaluation) checkForTeams() error {
	hasTeam := slices.ContainsFunc(e.Entrants, entrant.isTeam)
	if !hasTeam && len(e.Suite.Tools) > 0 {
		return errs.Invalid("tools", "these are results for a team, and the suite has none; a model's tools go under request")
	}
	for i, c := range e.Suite.Cases {
		var err error
		switch {
		case hasTeam:
			_, _, err = e.forTeam(c)
		case len(c.Tools) > 0:
			err = errs.Invalid("tools", "these are results for a team, and the suite names none")
		case len(c.Values) > 0 && c.Expect.Check == nil && e.Suite.Expect.Check == nil:
			err = errs.Invalid("values", "they are for a team, and the suite names none; they are not put into the prompt")
		}
		if err != nil {
			return within(placeOf(i, c.Name), err)
		}
	}
	return e.checkResultsAreUsed()
}

// checkResultsAreUsed refuses a result that stands in for no tool, since the one that was meant might then really run.
// If a team may still get other tools, it only notes the result's name.
func (e *evaluation) checkResultsAreUsed() error {
	var known []string
	mayGetMore := false
	hasWorkflows := false
	for _, who := range e.Entrants {
		if who.Team == nil {
			continue
		}
		mayGetMore = mayGetMore || mayGetMoreTools(who.Team)
		hasWorkflows = hasWorkflows || hasWorkflow(who.Team)
		for _, a := range agentsIn(who.Team) {
			for _, tool := range a.Tools {
				known = append(known, tool.Name)
			}
		}
	}

	for result := range e.Suite.allResults {
		switch {
		case hasWorkflows:
			return errs.Invalid("tools", "no result can stand in for a tool within a workflow")
		case result.isRecorded || slices.Contains(known, result.Name) || slices.Contains(e.UnseenTools, result.Name):
		case mayGetMore:
			e.UnseenTools = append(e.UnseenTools, result.Name)
		default:
			return errs.Invalid("tools", "no team has a tool named %q%s", result.Name, textx.Suggest(result.Name, known))
		}
	}
	return nil
}

// allResults yields those of the suite and of its cases.
func (s *Suite) allResults(yield func(ToolResult) bool) {
	lists := [][]ToolResult{s.Tools}
	for _, c := range s.Cases {
		lists = append(lists, c.Tools)
	}
	for _, result := range slices.Concat(lists...) {
		if !yield(result) {
			return
		}
	}
}
