package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// pingTokens is the lowest limit on a reply that every provider takes.
	pingTokens  = 16
	pingTimeout = 30 * time.Second
)

// usedModel is a model with all the places that lead to it.
type usedModel struct {
	agx.Target
	places   []string
	isNeeded bool
}

func (m *usedModel) name() string { return fullName(m.Target) }

func checkProvidersAndModels(ctx context.Context, cfg *config.Config, uses []modelUse, ping bool) []finding {
	examiner, err := newProviderExaminer(cfg)
	if err != nil {
		return []finding{finding{Kind: "provider"}.failedWith(err)}
	}
	models, unresolved := resolveUses(examiner.client, uses)
	var inUse []string
	for _, model := range models {
		inUse = append(inUse, model.Provider)
	}
	providers := examiner.checkAll(ctx, inUse)

	for i, provider := range providers {
		if provider.Key == keyMissing {
			providers[i].Status = judgeMissingKey(provider.Name, models)
		}
	}

	var checked, pings []finding
	for _, model := range models {
		checked = append(checked, checkModel(cfg, model))
		canCall := func(found finding) bool { return found.Name == model.Provider && found.Status == verdictOK }
		if ping && answersInText(model.Info) && slices.ContainsFunc(providers, canCall) {
			pings = append(pings, pingModel(ctx, cfg, model.name()))
		}
	}
	return slices.Concat(providers, checked, unresolved, pings)
}

// judgeMissingKey goes by how much a provider's models are needed.
func judgeMissingKey(provider string, models []*usedModel) verdict {
	status := verdictUnused
	for _, model := range models {
		if model.Provider != provider {
			continue
		}
		if model.isNeeded {
			return verdictError
		}
		status = verdictWarning
	}
	return status
}

// resolveUses returns each model once, and a finding for each name that leads nowhere.
func resolveUses(client *agx.Client, uses []modelUse) (models []*usedModel, unresolved []finding) {
	for _, use := range uses {
		targets, err := client.Targets(use.model)
		if err != nil {
			found := finding{Kind: "model", Name: use.model, UsedBy: []string{use.place}}.failedWith(err)
			found.Detail += " (" + use.place + ")"
			unresolved = append(unresolved, found)
			continue
		}

		for _, target := range targets {
			models = addUse(models, target, use)
		}
	}
	return models, unresolved
}

func addUse(models []*usedModel, target agx.Target, use modelUse) []*usedModel {
	model := &usedModel{Target: target}
	if at := slices.IndexFunc(models, func(m *usedModel) bool { return m.name() == model.name() }); at >= 0 {
		model = models[at]
	} else {
		models = append(models, model)
	}
	model.isNeeded = model.isNeeded || (use.isNeeded && !target.Standby)
	if !slices.Contains(model.places, use.place) {
		model.places = append(model.places, use.place)
	}
	return models
}

func checkModel(cfg *config.Config, model *usedModel) finding {
	info := model.Info
	status, detail := judgeClosing(info)
	isClosing := status != verdictOK
	isAtVendor := model.Provider == "openai" || model.Provider == "claude"
	if isAtVendor && !isInCatalogue(cfg, model.Model) {
		status = verdictWarning
		detail = "the catalogue does not know it" + suggestModel(cfg, model.Model)
	}
	if info.Successor != "" {
		detail += "; its successor is " + info.Successor
	}
	detail += " (" + strings.Join(model.places, ", ") + ")"
	if isClosing && answersInText(info) {
		closing := modelrules.Closing{
			Provider: model.Provider, Model: model.Model, Home: info.Provider, Successor: info.Successor,
		}
		detail += closing.Advice()
	}
	found := finding{Kind: "model", Name: model.name(), UsedBy: model.places}
	found.Closes = info.Closes
	found.Successor = info.Successor
	return found.with(status, detail)
}

// suggestModel returns the end of a message about an unknown name, which may be a cloud's model without its prefix.
func suggestModel(cfg *config.Config, name string) string {
	for _, cloud := range modelrules.Clouds {
		if isInCatalogue(cfg, cloud+":"+name) {
			return fmt.Sprintf("; did you mean %q?", cloud+":"+name)
		}
	}
	return textx.Suggest(name, namesLike(cfg, name))
}

// namesLike returns what a name that nobody knows may have been meant for: a model, an alias, a pool, or if it has
// a prefix, the same model at a provider.
func namesLike(cfg *config.Config, name string) []string {
	_, rest, hasPrefix := strings.Cut(name, ":")
	if hasPrefix {
		var names []string
		for _, provider := range slices.Concat(configuredProviders(cfg), otherProviders()) {
			names = append(names, provider+":"+rest)
		}
		return names
	}

	names := slices.Sorted(maps.Keys(cfg.Aliases))
	names = append(names, slices.Sorted(maps.Keys(cfg.Pools))...)
	models, _ := cfg.Catalog() // the client has been made of it
	for _, model := range models.Models() {
		names = append(names, model.Name)
	}
	return names
}

func judgeClosing(info agx.ModelInfo) (verdict, string) {
	day, err := time.Parse(time.DateOnly, info.Closes)
	switch {
	case info.Closes == "" && info.Provider == "":
		return verdictOK, "the catalogue does not know it"
	case info.Closes == "":
		return verdictOK, "no closing is announced"
	case err != nil: // it is "past"
		return verdictError, "it has closed"
	case time.Until(day) < 0:
		return verdictError, "it was due to close on " + info.Closes
	case time.Until(day) <= modelrules.ClosingNotice:
		return verdictWarning, "it closes on " + info.Closes
	}
	return verdictOK, "it closes on " + info.Closes
}

func answersInText(info agx.ModelInfo) bool {
	return info.Type != agx.TypeImage && info.Type != agx.TypeEmbedding && info.Type != agx.TypeTranscription
}

// pingModel asks once, and stores nothing.
func pingModel(ctx context.Context, cfg *config.Config, model string) finding {
	found := finding{Kind: "ping", Name: model}
	once := *cfg
	once.Retries = new(0)
	once.Strict = false
	client, err := once.Client()
	if err != nil {
		return found.failedWith(err)
	}

	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	start := time.Now()
	req := &agx.Request{Model: model, Messages: []agx.Message{agx.User("Say OK.")}, MaxTokens: pingTokens}
	res, err := client.Do(ctx, req)
	if err != nil {
		return found.failedWith(err)
	}
	seconds := time.Since(start).Seconds()
	return found.with(verdictOK, fmt.Sprintf("it answered in %.2f s, cost %s", seconds, formatCost(res.Cost)))
}
