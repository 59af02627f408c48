package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/store"
)

// An evaluation keeps to its providers as a batch does: see batch_route.go. --provider is written into its models'
// names, and the marks that a batch has among its values are in the metadata of its conversation.

// judgeMark has the judge as the suite's file named it. By that, rescore tells a judge that the file has changed from
// one that flags had replaced or moved. Stored evaluations have it, so the name cannot change.
const judgeMark = "agx_judge"

func markJudge(marks map[string]string, judge string) {
	if judge != "" {
		marks[judgeMark] = judge
	}
}

func marksOf(ctx context.Context, st *store.Store, res *eval.Result) (map[string]string, error) {
	c, err := st.Outline(ctx, res.Conversation)
	if err != nil {
		return nil, err
	}
	return c.Metadata, nil
}

// routeSuite applies --provider and --base-url to a suite's candidates and its judge.
func (a *app) routeSuite(f *clientFlags, suite *eval.Suite, marks map[string]string) error {
	if f.provider == "" && f.baseURL == "" {
		return nil
	}
	a.config.Model = a.config.DefaultModel()
	if len(suite.Candidates) == 0 {
		suite.Candidates = []eval.Candidate{{}}
	}
	chosen := ""
	for i := range suite.Candidates {
		provider, err := a.routeCandidate(f, suite, &suite.Candidates[i])
		if err != nil {
			return err
		}
		if chosen != "" && provider != chosen {
			return usageError("the models are at %s and at %s, so --base-url needs --provider", chosen, provider)
		}
		chosen = provider
	}
	if f.baseURL != "" {
		marks[movedMark] = chosen
	}
	if suite.Judge == "" {
		return nil
	}

	// A judge is often at another provider on purpose, and says so by its prefix, as a fallback does.
	judge, err := f.fallbackAt(a.config, chosen, suite.Judge)
	suite.Judge = judge
	return err
}

// routeCandidate leaves it the name that it would have had, and returns its provider.
func (a *app) routeCandidate(f *clientFlags, suite *eval.Suite, c *eval.Candidate) (string, error) {
	requested := modelOf(suite, *c)
	if c.Team != nil && requested == "" {
		return "", usageError("a team's agents have their own models, so --provider and --base-url need --model")
	}
	model, err := f.chooseModel(a.config, requested)
	if err != nil {
		return "", err
	}
	model, err = f.suitToCloud(a.config, &agx.Request{Model: requested}, nil, model)
	if err != nil {
		return "", err
	}
	provider, bareName, _ := strings.Cut(model, ":")
	c.Name = cmp.Or(c.Name, requested, bareName)
	c.Model = model
	return provider, nil
}

// routeJudge is routeSuite for a judge that is the only model to be asked.
func (a *app) routeJudge(f *clientFlags, suite *eval.Suite, marks map[string]string) error {
	judge, err := f.chooseModel(a.config, suite.Judge)
	if err != nil {
		return err
	}
	suite.Judge = judge
	if f.baseURL != "" {
		marks[movedMark], _, _ = strings.Cut(judge, ":")
	}
	return nil
}

func (a *app) newEvalRunner(st *store.Store, f *clientFlags) (*eval.Runner, error) {
	if err := f.applyTo(a.config); err != nil {
		return nil, err
	}
	client, err := a.clientWithDefaultModel()
	if err != nil {
		return nil, err
	}
	return eval.NewRunner(eval.Options{Client: client, Store: st})
}
