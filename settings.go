package agx

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// minBudget is the least thinking budget that Claude takes.
const minBudget = 1024

// budgets stands for each of efforts on a model that takes only a budget.
var budgets = []int{0, minBudget, 2048, 8192, 16384, 24576, 32768}

// fitSettings drops or adjusts what the model would refuse.
func (p *plan) fitSettings() {
	p.fitReasoning()
	p.fitTokens()
	p.fitSampling()
	p.fitToolChoice()
	p.fitCache()
	r, d := &p.request, &p.model.Dialect
	if most := max(d.MaxStops, 0); d.MaxStops != 0 && len(r.Stop) > most {
		p.notes.add(WarnSettingDropped, "stop", "this API takes %d stop sequences; %q are not sent", most, r.Stop[most:])
		r.Stop = r.Stop[:most]
	}
	if r.ServiceTier != "" && d.ServiceTiers != nil {
		word := d.ServiceTiers[strings.ToLower(r.ServiceTier)]
		if word == "" {
			p.drop("serviceTier", "has no service tier "+r.ServiceTier)
		}
		r.ServiceTier = word
	}
}

func (p *plan) drop(path, reason string) {
	p.notes.add(WarnSettingDropped, path, "%s %s; the setting is not sent", p.request.Model, reason)
}

func (p *plan) fitReasoning() {
	r, m := &p.request, &p.model
	if r.Reasoning == nil {
		return
	}
	effort, budget := canonical(r.Reasoning.Effort, efforts), r.Reasoning.BudgetTokens
	r.Reasoning = nil
	if effort == "" && budget == 0 {
		effort = "medium"
	}
	switch {
	case m.Thinking == ThinkingNone:
		if effort != "none" {
			p.drop("reasoning", "does not reason")
		}
		return
	case effort == "none":
		budget = 0
	case m.Thinking == ThinkingByEffort && budget > 0:
		if effort == "" {
			level, _ := slices.BinarySearch(budgets, budget)
			effort = efforts[min(max(level, 2), 4)]
		}
		p.notes.add(WarnSettingAdjusted, "reasoning.budgetTokens", "%s takes no budget; the effort %s is sent", r.Model, effort)
		budget = 0
	case m.Thinking == ThinkingByBudget && effort != "":
		effort, budget = "", cmp.Or(budget, budgets[slices.Index(efforts, effort)])
		p.notes.add(WarnSettingAdjusted, "reasoning.effort", "%s takes no effort; a budget of %d tokens is sent", r.Model, budget)
	}
	if slices.Contains(m.RefusedEfforts, effort) {
		nearest := nearestEffort(effort, m.RefusedEfforts)
		p.notes.add(WarnSettingAdjusted, "reasoning.effort", "%s does not take the effort %s; %s is sent", r.Model, effort, nearest)
		effort = nearest
	}
	if budget > 0 && m.Thinking != "" {
		if budget = p.fitBudget(budget); budget == 0 {
			return
		}
	}
	r.Reasoning = &Reasoning{Effort: effort, BudgetTokens: budget}
}

// nearestEffort steps from a refused effort towards "medium".
func nearestEffort(effort string, refused []string) string {
	i, medium := slices.Index(efforts, effort), slices.Index(efforts, "medium")
	for i != medium && slices.Contains(refused, efforts[i]) {
		i += cmp.Compare(medium, i)
	}
	return efforts[i]
}

// fitBudget keeps a budget within the token limit, which counts it. It returns 0 when there is no room.
func (p *plan) fitBudget(asked int) int {
	limit := p.model.MaxOutputTokens
	if most := p.request.MaxTokens; most > 0 && (limit == 0 || most < limit) {
		limit = most
	}
	budget := max(asked, minBudget)
	if limit > 0 && limit <= minBudget {
		p.drop("reasoning", "needs maxTokens above 1024 to reason")
		return 0
	}
	if limit > 0 && budget >= limit {
		budget = max(minBudget, limit*3/4)
	}
	if budget != asked {
		p.notes.add(WarnSettingAdjusted, "reasoning.budgetTokens", "a budget is at least %d and below the token limit; %d is sent", minBudget, budget)
	}
	return budget
}

func (p *plan) reasons() bool {
	if r := p.request.Reasoning; r != nil {
		return r.Effort != "none"
	}
	return p.model.ReasonsByDefault
}

func (p *plan) fitTokens() {
	r, d := &p.request, &p.model.Dialect
	asked := r.MaxTokens
	if asked == 0 && d.DefaultOutputTokens == 0 {
		return
	}
	if r.MaxTokens = cmp.Or(asked, d.DefaultOutputTokens); asked == 0 && r.Reasoning != nil {
		r.MaxTokens += r.Reasoning.BudgetTokens
	}
	if r.MaxTokens = max(r.MaxTokens, d.MinOutputTokens); p.model.MaxOutputTokens > 0 {
		r.MaxTokens = min(r.MaxTokens, p.model.MaxOutputTokens)
	}
	if asked != 0 && asked != r.MaxTokens {
		p.notes.add(WarnSettingAdjusted, "maxTokens", "%s does not take %d; %d is sent", r.Model, asked, r.MaxTokens)
	}
}

func (p *plan) fitSampling() {
	r, m := &p.request, &p.model
	if m.Sampling == SamplingNever || (m.Sampling == SamplingUnlessReasoning && p.reasons()) {
		reason := "takes no sampling settings"
		if m.Sampling == SamplingUnlessReasoning {
			reason += " while it reasons"
		}
		if r.Temperature != nil {
			p.drop("temperature", reason)
		}
		if r.TopP != nil {
			p.drop("topP", reason)
		}
		r.Temperature, r.TopP = nil, nil
	}
	if r.Temperature == nil {
		return
	}
	if most := m.Dialect.MaxTemperature; most > 0 && *r.Temperature > most {
		p.notes.add(WarnSettingAdjusted, "temperature", "%s takes at most %v, which is sent", r.Model, most)
		r.Temperature = new(most)
	}
	if r.TopP != nil && m.Dialect.OneSampler {
		p.drop("topP", "does not take topP together with temperature")
		r.TopP = nil
	}
}

func (p *plan) fitToolChoice() {
	r, m := &p.request, &p.model
	budgeted := m.Thinking != "" && r.Reasoning != nil && r.Reasoning.BudgetTokens > 0
	switch {
	case len(r.Tools) == 0 && len(r.ProviderOptions) == 0:
		r.ToolChoice, r.ParallelToolCalls = "", nil
	case r.ToolChoice == "" || (r.ToolChoice == "auto" && !m.Dialect.NoToolChoice):
	case m.Dialect.NoToolChoice && r.ToolChoice == "none":
		p.notes.add(WarnSettingAdjusted, "toolChoice", "this server takes no tool choice; the tools are not offered")
		r.ToolChoice, r.Tools, r.ParallelToolCalls = "", nil, nil
	case r.ToolChoice == "auto":
		r.ToolChoice = ""
	case r.ToolChoice != "none" && (m.NoForcedTool || m.Dialect.NoToolChoice || budgeted):
		p.drop("toolChoice", "cannot be forced to call a tool")
		r.ToolChoice = ""
	}
}

// fitCache picks the longest lifetime that is not longer, and so dearer, than the one asked for.
func (p *plan) fitCache() {
	r, offered := &p.request, p.model.CacheTTLs
	if r.Cache == nil || r.Cache.TTL == "" {
		return
	}
	duration := func(text string) time.Duration {
		d, _ := time.ParseDuration(strings.ToLower(text)) // 0 for none
		return d
	}
	asked, chosen := r.Cache.TTL, ""
	for i, ttl := range offered {
		if i == 0 || duration(ttl) <= duration(asked) {
			chosen = ttl
		}
	}
	if duration(chosen) != duration(asked) {
		p.notes.add(WarnSettingAdjusted, "cache.ttl", "%s has no cache lifetime of %s; %s is used", r.Model, asked, cmp.Or(chosen, "its default"))
	}
	r.Cache = &Cache{TTL: chosen}
}
