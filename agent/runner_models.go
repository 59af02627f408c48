package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/pin"
)

// resolve is Client.Resolve, which runs a provider's code and so may panic.
func (r *Runner) resolve(model string) (target agx.Target, err error) {
	err = guarded(func() error {
		target, err = r.client.Resolve(model)
		return err
	})
	return target, err
}

// targets is Client.Targets, guarded in the same way.
func (r *Runner) targets(model string) (targets []agx.Target, err error) {
	err = guarded(func() error {
		targets, err = r.client.Targets(model)
		return err
	})
	return targets, err
}

// checkModels refuses, before any money is spent, a model that cannot be reached or held to a dollar limit.
func (r *Runner) checkModels(team *Team, limits Limits) error {
	for _, a := range team.members() {
		if r.client == nil {
			return errNoClient
		}
		for _, model := range append([]string{a.Model, cmp.Or(team.Transcriber, a.Model)}, a.Fallback...) {
			targets, err := r.targets(model)
			if err != nil {
				return errs.Invalid(team.nameOf(a), "%s", agx.AsError(err).Message)
			}
			if at := slices.IndexFunc(targets, isUnpriced); at >= 0 && !limits.USD.IsZero() {
				return errs.Invalid("limits.usd",
					"%s has no price, so a dollar limit cannot hold; give it one under models in agx.yaml", targets[at].Model)
			}
		}
		if !limits.USD.IsZero() {
			if err := r.checkHostedFees(a); err != nil {
				return err
			}
		}
		for _, tool := range a.Tools {
			if tool.Team == nil {
				continue
			}
			if err := r.checkModels(tool.Team, limits.or(tool.Team.Limits)); err != nil {
				return err
			}
		}
	}
	return nil
}

func isUnpriced(target agx.Target) bool { return target.Info.Price == nil && !target.Info.StatesCost }

// checkDefaultModel refuses to hand a conversation to the default model if somebody else has been answering it.
// An agent that names its model says where the conversation may go. One that a team last answered is a program's own,
// which may pass it between teams on any models.
func (r *Runner) checkDefaultModel(ctx context.Context, team *Team, conversation string) error {
	members := team.members()
	unnamed := slices.IndexFunc(members, func(a *Agent) bool { return a.Model == "" })
	if conversation == "" || unnamed < 0 {
		return nil
	}
	last, err := r.store.LastAnswer(ctx, conversation, agx.TypeText)
	if err != nil || last == nil {
		return err
	}
	if last.Run != "" && last.Team != pin.AskTeam {
		return nil
	}

	isElsewhere := func(target agx.Target) bool {
		if last.Address == "" {
			return last.Provider != target.Provider
		}
		return last.Address != target.Info.Dialect.Address
	}
	targets, _ := r.targets("") // checkModels has done so
	if !slices.ContainsFunc(targets, isElsewhere) {
		return nil
	}
	return errs.Invalid(team.nameOf(members[unnamed]),
		"this conversation was answered by %s:%s, and the default model is elsewhere; give the agent a model",
		last.Provider, last.Model)
}
