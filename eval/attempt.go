package eval

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// attempt does the lines of one pass.
type attempt struct {
	*evaluation
	runner *Runner
	pass   batchrun.Pass
}

func (a *attempt) do(ctx context.Context, s *batchrun.Sender, line storage.BatchLine) (storage.BatchLine, error) {
	var t task
	_ = jsonx.Unmarshal(line.Request, &t) // it has just been read with the others
	var r result
	if t.Trial != nil {
		r.Answer = a.answer(ctx, s, *t.Trial)
	} else {
		r.Verdict = a.judge(ctx, s, *t.Verdict)
	}

	ended, err := r.ended(line)
	if err != nil {
		unwritable := agx.AsError(fmt.Errorf("the answer cannot be stored: %w", err))
		r = result{Answer: &answer{Error: unwritable}, Verdict: &verdict{Error: unwritable}}
		ended, _ = r.ended(line) // an error can always be written
	}
	return ended, r.failure()
}

// answer makes a trial, and checks what comes of it.
func (a *attempt) answer(ctx context.Context, s *batchrun.Sender, id trialID) *answer {
	ask := a.askModel
	if a.Entrants[id.Entrant].isTeam() {
		ask = a.askTeam
	}
	got := a.checked(ctx, id.Case, ask(ctx, s, id))
	if ctx.Err() != nil && (a.Suite.Cases[id.Case].Expect.hasCheck() || a.Suite.Expect.hasCheck()) {
		// A Go function may have failed only for that.
		got.Error = agx.AsError(ctx.Err())
	}
	return got
}

func (a *attempt) askModel(ctx context.Context, s *batchrun.Sender, id trialID) answer {
	req, err := a.requestFor(a.Suite.Cases[id.Case], a.Entrants[id.Entrant].Candidate)
	if err != nil {
		return answer{Error: agx.AsError(err)}
	}
	res, err := s.Do(ctx, req)
	got := answer{Error: agx.AsError(err)}
	switch {
	case err == nil:
		got.Output = outputOf(res)
	case got.Error.Partial != nil:
		got.Output.Text = got.Error.Partial.Text()
	}

	totals, latency := s.Spent()
	got.Output.charge(totals, latency)
	return got
}
