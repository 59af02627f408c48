package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/lookup"
	"github.com/agx-framework/agx/store"
)

func (a *app) evalCommand() *cobra.Command {
	var f evalRunFlags
	cmd := &cobra.Command{
		Use:   "eval SUITE",
		Short: "Run a suite of cases on models or teams, and compare them",
		Long: `Run a suite's cases on its models or teams, check the answers, and say how sure one can be of each rate and
difference. With --from-store the cases are stored calls, and each answer is held to the one that was given.

Exits 0 when every trial passes, 4 when a check fails, 1 on an error or if it is unfinished, and 2 on bad input.`,
		Example: `  agx eval suite.yaml --model gpt-6-luna --model claude-haiku-5-5
  agx eval --from-store --from-model gpt-4o --model gpt-6-luna --since 30d`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.runEval(ctx, st, &f, args)
		}),
	}
	a.registerEvalRun(cmd, &f)
	cmd.AddCommand(
		a.evalListCommand(), a.evalShowCommand(), a.evalResumeCommand(), a.evalRetryCommand(),
		a.evalRescoreCommand(), a.evalCaseCommand(),
	)
	return cmd
}

// evalID returns the whole id of the evaluation that an argument names. The runs of a team's trials begin at the same
// time, and so with the same characters, but do not make a start ambiguous.
func evalID(ctx context.Context, st *store.Store, typed string, use purpose) (string, error) {
	source := idSource{noun: "stored evaluation", find: lookup.RunsOf(eval.TeamName)}
	source.newest = func() (string, error) {
		page, err := listEvals(ctx, st.As(""), agent.Filter{Limit: 1})
		if err != nil || len(page) == 0 {
			return "", err
		}
		return page[0].ID, nil
	}
	return source.wholeID(ctx, st, typed, use)
}

func listEvals(ctx context.Context, st *store.Store, filter agent.Filter) ([]*eval.Result, error) {
	evals, err := eval.NewRunner(eval.Options{Store: st})
	if err != nil {
		return nil, err
	}
	return evals.List(ctx, filter)
}

// storedEval is an evaluation that an argument has named.
type storedEval struct {
	*eval.Result
	// marks say how the command has routed it: see eval_route.go.
	marks map[string]string
	// reader has no client.
	reader *eval.Runner
}

func findEval(ctx context.Context, st *store.Store, typed string, use purpose) (*storedEval, error) {
	id, err := evalID(ctx, st, typed, use)
	if err != nil {
		return nil, err
	}
	reader, err := eval.NewRunner(eval.Options{Store: st})
	if err != nil {
		return nil, err
	}
	res, err := reader.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	marks, err := marksOf(ctx, st, res)
	if err != nil {
		return nil, err
	}
	return &storedEval{Result: res, marks: marks, reader: reader}, nil
}

// evaluationOf returns the id of the evaluation that a run is, or is a trial of. It returns "" for any other run.
func evaluationOf(run *agent.Run) string {
	if run.Team == eval.TeamName {
		return run.ID
	}
	if id, isTrial := strings.CutPrefix(run.Team, eval.TeamName+"-"); isTrial && lookup.IsUUID(id) {
		return id
	}
	return ""
}

// checkNotEvaluation refuses a run that only its evaluation may work on. A trial that went on with its team's file
// would run the real tools.
func checkNotEvaluation(run *agent.Run) error {
	switch id := evaluationOf(run); id {
	case "":
		return nil
	case run.ID:
		return usageError("the run is an evaluation; go on with: agx eval resume %s", id)
	default:
		return usageError("the run is a trial of an evaluation, and goes on only with that: agx eval resume %s", id)
	}
}
