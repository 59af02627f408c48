package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/teamfile"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/borrow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// modelUse is a place where a model is named.
type modelUse struct {
	// model is empty for the default.
	model, place string
	// isNeeded says that work fails without it. An alias, a template, a standby or a fallback may never be called on.
	isNeeded bool
}

func usesInConfig(cfg *config.Config) []modelUse {
	uses := []modelUse{{place: "default", isNeeded: true}}
	for _, alias := range slices.Sorted(maps.Keys(cfg.Aliases)) {
		uses = append(uses, modelUse{model: alias, place: "alias " + alias})
	}
	for _, pool := range slices.Sorted(maps.Keys(cfg.Pools)) {
		uses = append(uses, modelUse{model: pool, place: "pool " + pool})
	}
	return uses
}

func addFallbacks(uses []modelUse, models []string, place string) []modelUse {
	for _, model := range models {
		uses = append(uses, modelUse{model: model, place: "fallback of " + place})
	}
	return uses
}

func addTemplates(uses []modelUse) ([]modelUse, []finding) {
	files, err := templateFiles()
	if err != nil {
		return uses, []finding{finding{Kind: "template"}.with(verdictWarning, err.Error())}
	}
	var findings []finding
	for _, file := range files {
		found := finding{Kind: "template", Name: file.path}
		t, err := readTemplate(file)
		if err != nil {
			findings = append(findings, found.failedWith(err))
			continue
		}
		findings = append(findings, found.with(verdictOK, "it loads"))
		place := "template " + t.name
		if t.Model != "" {
			uses = append(uses, modelUse{model: t.Model, place: place})
		}
		uses = addFallbacks(uses, t.Fallback, place)
	}
	return uses, findings
}

func addTeams(uses []modelUse, files []string, opts teamfile.Options) ([]modelUse, []finding) {
	var findings []finding
	for _, file := range files {
		found := finding{Kind: "team", Name: file}
		team, err := loadTeamOrTools(file, opts)
		if err != nil {
			findings = append(findings, found.failedWith(err))
			continue
		}
		findings = append(findings, found.with(verdictOK, "it loads"))
		uses = addTeam(uses, team)
	}
	return uses, findings
}

// loadTeamOrTools also takes a file with no agents, which is one for ask --tools.
func loadTeamOrTools(file string, opts teamfile.Options) (*agent.Team, error) {
	doc, err := yamlx.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for key := range doc.JSON.Members() {
		if slices.Contains([]string{"agents", "supervisor"}, jsonx.FoldKey(key)) {
			return teamfile.Load(file, opts)
		}
	}
	return borrow.Tools(file, []byte("{}"), opts.HideEnv)
}

// addTeam goes on into the teams that are its tools.
func addTeam(uses []modelUse, team *agent.Team) []modelUse {
	if team.Transcriber != "" {
		uses = append(uses, modelUse{model: team.Transcriber, place: "transcriber of " + team.Name, isNeeded: true})
	}
	for _, member := range slices.Concat([]*agent.Agent{team.Supervisor}, team.Agents) {
		if member == nil {
			continue
		}
		place := "agent " + team.Name + "/" + cmp.Or(member.Name, "supervisor")
		if team.Name == borrow.TeamName {
			place = "ask --tools"
		}
		uses = append(uses, modelUse{model: member.Model, place: place, isNeeded: true})
		uses = addFallbacks(uses, member.Fallback, place)
		for _, tool := range member.Tools {
			if tool.Team != nil {
				uses = addTeam(uses, tool.Team)
			}
		}
	}
	return uses
}
