package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/secret"
)

// stepJob is one attempt at a step that runs a function or asks a model.
type stepJob struct {
	*toolJob
	step *flow.Step
}

func (d *driver) stepWork(c *toolCall, asked *flow.Step) work {
	tool := &Tool{Name: c.part.Name, Repeatable: asked.Repeatable, Timeout: asked.Timeout}
	j := stepJob{toolJob: d.newToolJob(tool, *c), step: asked}
	if c.kind.AsksModel() {
		position := len(d.history) + len(d.state.lead().messages)
		return func() report { return j.askModel(position) }
	}

	account := new(flow.Account)
	account.Allowance = flow.Allowance{USD: d.limits.USD, Spent: d.state.totals, Stopping: d.modelCtx}
	tool.Run = func(ctx context.Context, _ Call) (Result, error) {
		output, err := asked.Function(flow.WithAccount(ctx, account))
		return Result{Output: asStored(output)}, err
	}
	return func() report { return j.runFunction(account) }
}

func (j stepJob) runFunction(account *flow.Account) report {
	d := j.driver
	ctx, endSpan := d.trace(d.toolCtx, j.toolJob)
	makeAttempt := j.attemptUncachingOnFailure
	if j.step.Resumable { // it goes on from where it stopped, and its replies so far were good
		makeAttempt = j.attemptInTime
	}
	a := makeAttempt(ctx)
	endSpan(a.spanError())

	d.budgetOf(j.by.parent).add(account.Charged())
	r := j.reportOf(a)
	if r.fact != nil {
		r.fact.Totals = account.Charged()
	}
	return r
}

func (j stepJob) reportOf(a attempt) report {
	d, c := j.driver, &j.planned
	switch {
	case a.unknown != nil && d.toolCtx.Err() != nil:
		return report{} // as for a tool
	case a.unknown != nil && !j.step.Repeatable:
		return report{fact: c.waitingForOutcome(j.step, a.unknown.Error())}
	case a.unknown != nil:
		failed := c.finishedInDoubt(errorResult("it may or may not have taken effect: %v", a.unknown))
		return report{fact: j.retryOr(failed, a.unknown)}
	case a.cause == nil && a.isMasked && checkResult(j.step, a.result.Output) != nil:
		return report{fact: c.waitingForOutcome(j.step, "it has run, but its result does not fit once a secret is masked")}
	case a.cause == nil:
		return report{fact: j.factOf(a), ending: a.ending}
	case errors.Is(a.cause, flow.ErrShared):
		return j.withdraw(a.result.Output, stoppedBy(ReasonStep, j.about(a.result.Output)))
	case a.fatal:
		return j.withdraw(a.result.Output, j.endingFor(a))
	case j.step.Resumable && d.modelCtx.Err() != nil:
		return j.withdraw("the process was stopping", nil)
	}

	if stop := j.limitBehind(a.cause); stop != nil {
		return j.withdraw(stop.Detail, stop)
	}
	return report{fact: j.retryOr(j.factOf(a), a.cause)}
}

// checkResult guards against the methods of the step's type, which are the user's code.
func checkResult(step *flow.Step, output string) error {
	return guarded(func() error { return step.Check(output) })
}

// endingFor returns the entry that fails the run for a fatal attempt. A resumable step makes requests of its own, and
// the failure of one is as that of any request, which a managed run may wait out.
func (j stepJob) endingFor(a attempt) *entry {
	failure, isRequests := errors.AsType[*agx.Error](a.cause)
	if !j.step.Resumable || !isRequests {
		return failedIn(ReasonTool, j.about(a.result.Output))
	}
	bare := *failure
	bare.Partial = nil
	ending := failedInModel(&bare)
	ending.mayPass = mayPass(failure, nil)
	return ending
}

// withoutSecrets masks only the strings of a step's JSON, which code must still be able to read.
func withoutSecrets(text string) string {
	if secret.Redact(text) == text {
		return text
	}
	return string(jsonx.MapStrings(jsonx.Value(text), secret.Redact))
}

// limitBehind returns the entry for the run's limit, if that is why a step failed that can go on once it is raised.
func (j stepJob) limitBehind(cause error) *entry {
	if j.step.Resumable {
		return j.driver.budgetOf("").exceeded()
	}
	limit, isAtLimit := errors.AsType[limitError](cause)
	if isAtLimit && !limit.isTeams && j.step.Repeatable {
		return limit.stop
	}
	return nil
}

func (j stepJob) about(text string) string {
	return flow.StepFault(j.call.ID, errors.New(text)).Error()
}

// withdraw reports an attempt that leaves its step with no outcome.
func (j stepJob) withdraw(why string, ending *entry) report {
	return report{fact: j.planned.withdrawn(why), ending: ending}
}

// retryOr returns the entry that plans another attempt, if the step's policy has one for this failure.
func (j stepJob) retryOr(failed *entry, cause error) *entry {
	c, policy := &j.planned, j.step.Retry
	failures := c.failures + 1
	if policy == nil || failures >= policy.Attempts {
		return failed
	}
	isWorthIt := policy.If == nil
	if !isWorthIt {
		j.driver.panics.guard("RetryPolicy.If", func() { isWorthIt = policy.If(cause) })
	}
	if !isWorthIt {
		return failed
	}

	wait := policy.WaitAfter(failures)
	if failed.Error != nil {
		wait = max(wait, failed.Error.RetryAfter)
	}
	retry := c.newEntry(entryTimerSet)
	retry.Attempt = c.attempts
	retry.InDoubt = failed.InDoubt
	retry.Detail = failed.Result.Output
	retry.WakeAt = j.driver.clock.Now().Add(wait).Truncate(time.Microsecond)
	return retry
}

// askModel reports the calls in an entry of their own, so that they are kept whatever becomes of the step's.
func (j stepJob) askModel(position int) report {
	d := j.driver
	request := *j.step.Request
	request.Metadata = flow.Overlay(request.Metadata, d.metadata)
	by := threadID{parent: j.by.parent, agent: j.by.agent + "/" + j.call.Tool}

	ctx, endSpan := d.trace(d.modelCtx, j.toolJob)
	ctx, cached := replycache.Follow(ctx)
	res, asked := d.ask(step{ctx: ctx, thread: by, request: &request, position: position, standsAlone: true})
	r := j.reportOfRequest(res, asked)
	if res == nil || r.fact.Error != nil { // a hook has refused the reply, or the step could not use it
		cached.Discard(ctx)
	}
	endSpan(attempt{result: r.fact.Result}.spanError())

	if paid := asked.fact; len(paid.calls) > 0 {
		used := &entry{Type: entryModelUsed, Agent: by.agent, Parent: by.parent}
		for _, call := range paid.calls {
			used.addLogged(call)
		}
		r.before = []*entry{used}
	}
	return r
}

// aboutTheRequest lists the failures that would be the same on any worker and on any day, and so are an outcome.
var aboutTheRequest = []agx.ErrorKind{
	agx.KindInvalidInput, agx.KindInvalidRequest, agx.KindUnsupported, agx.KindContextLength,
	agx.KindStaleReasoning, agx.KindRefused, agx.KindTruncated, agx.KindBadOutput,
}

func (j stepJob) reportOfRequest(res *agx.Response, asked report) report {
	failure := asked.fact.Error
	switch {
	case res != nil:
		return report{fact: j.keep(res), ending: asked.ending}
	case asked.ending == nil:
		return j.withdraw("the process was stopping", nil)
	case failure == nil: // a hook refused it
		return j.withdraw(asked.fact.Detail, asked.ending)
	}

	asked.ending.mayPass = mayPass(failure, asked.fact.Attempts)
	isOutcome := slices.Contains(aboutTheRequest, failure.Kind) && !asked.ending.mayPass
	if isOutcome || (failure.Retryable && j.step.Retry != nil) {
		return report{fact: j.failedWith(failure)}
	}
	return j.withdraw(failure.Error(), asked.ending)
}

func (j stepJob) keep(res *agx.Response) *entry {
	var output string
	err := guarded(func() (err error) {
		output, err = j.step.Keep(res)
		return err
	})
	if err != nil {
		return j.failedWith(agx.AsError(err))
	}
	return j.planned.finishedWith(j.planned.answerWith(Result{Output: asStored(output)}))
}

func (j stepJob) failedWith(failure *agx.Error) *entry {
	failed := j.planned.finishedWith(j.planned.answerWith(errorResult("%s", secret.Redact(failure.Error()))))
	failed.Error = asStoredError(failure)
	return j.retryOr(failed, failure)
}

// asStoredError returns an error as a later process will read it. The reply that it may hold is stored with its call.
func asStoredError(failure *agx.Error) *agx.Error {
	bare := *failure
	bare.Partial = nil
	bare.Message = secret.Redact(bare.Message)
	text, _ := bare.MarshalJSON() // it cannot fail

	stored := new(agx.Error)
	_ = stored.UnmarshalJSON(text)
	return stored
}
