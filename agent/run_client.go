package agent

import (
	"context"
	"sync"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/asker"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/store"
)

// ClientFrom returns the run's client, for the context of a tool, a tool's hook, a [Guard], Agent.ForRun or a
// workflow's step. It returns nil for any other context, and if the runner has no client.
//
// Its calls are stored with the run, for its owner, and count in its totals. They are held to the limits of its API
// key, are refused with the kind quota at a limit on tokens, dollars or the run's time, and end if it is
// cancelled. They are not steps, and their messages do not join the conversation.
func ClientFrom(ctx context.Context) *agx.Client {
	use, ok := ctx.Value(clientUseKey{}).(*clientUse)
	if !ok || use.driver.runner.client == nil {
		return nil
	}
	return use.driver.runner.client.With(agx.Middleware{Request: use.request, Call: use.call})
}

type clientUseKey struct{}

// clientUse says on whose behalf the run's client is used.
type clientUse struct {
	driver *driver
	// by has a path for its agent, such as billing/refund.
	by threadID
}

// withClient returns a context for ClientFrom, for something that works on an agent's behalf.
func (d *driver) withClient(ctx context.Context, agent threadID, what string) context.Context {
	agent.agent += "/" + what
	return context.WithValue(ctx, clientUseKey{}, &clientUse{driver: d, by: agent})
}

// request journals a request's calls as soon as it ends, since its tool may never report.
func (u *clientUse) request(
	ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler,
) (*agx.Response, error) {
	d := u.driver
	if req.Conversation != "" {
		return nil, errs.Invalid("conversation", "the run's client stores its calls with the run, and continues no other")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(d.cancelled, cancel)
	defer stopWatching()

	labelled := *req
	labelled.Metadata = flow.Overlay(req.Metadata, d.metadata)

	calls := d.newCallLog(step{thread: u.by, request: &labelled, position: len(d.history)})
	defer u.record(calls)
	ctx = asker.With(d.underKey(ctx), u.by.agent)
	return next(d.runner.db().MarkRecorded(calls.into(ctx)), &labelled, emit)
}

// record writes beside the driver, which finds the entry at its next commit. A workflow's driver would then run its
// function again from the top each time, so that one is handed the entry.
func (u *clientUse) record(calls *callLog) {
	used := stamped(&entry{Type: entryModelUsed, Agent: u.by.agent, Parent: u.by.parent})
	calls.closeInto(used)
	if len(used.calls) == 0 {
		return
	}
	if u.driver.team.isWorkflow() {
		select {
		case u.driver.reports <- report{before: []*entry{used}, job: job{land: func() {}}}:
			return
		case <-u.driver.done:
		}
	}
	err := u.driver.lease.Write(context.Background(), func(j durable.Journal[*entry]) error {
		err := j.Append(used)
		j.Save()
		return err
	})
	if err != nil {
		u.driver.keepForLater([]*entry{used}, err)
	}
}

func (u *clientUse) call(
	ctx context.Context, call agx.Call, next func(context.Context) (*agx.Response, error),
) (*agx.Response, error) {
	d := u.driver
	stop := d.budgetOf(u.by.parent).exceeded()
	isTeams := stop != nil && d.budgetOf("").exceeded() == nil
	switch {
	case d.cancelled.Err() != nil:
		return nil, context.Canceled
	case stop == nil && d.isOutOfTime():
		stop = d.stoppedByTime()
	case stop == nil && !d.limits.USD.IsZero() && call.Info.Price == nil && !call.Info.StatesCost:
		stop = stoppedBy(ReasonUnpriced, call.Model+" has no price, so the run's dollar limit cannot hold")
	}
	if stop != nil {
		cause := limitError{stop: stop, isTeams: isTeams}
		return nil, &agx.Error{Kind: agx.KindQuota, Code: string(stop.Reason), Message: stop.Detail, Err: cause}
	}
	return next(ctx)
}

// limitError is the cause of a call's refusal at a limit, and holds the entry that stops a run for that.
type limitError struct {
	stop *entry
	// isTeams says that the limit is a called team's, and not the run's.
	isTeams bool
}

func (e limitError) Error() string { return e.stop.Detail }

// budget adds up a crew's calls as they end, which is sooner than the run's state does. It is safe for concurrent use.
type budget struct {
	// who is "the run" or "the team".
	who    string
	limits Limits
	// outer is that of the crew that called this one, or nil.
	outer *budget

	mu    sync.Mutex
	spent store.Totals
}

// budgetOf takes a crew's id. For a crew that has not been made ready, it returns the run's.
func (d *driver) budgetOf(crew string) *budget {
	b, found := d.budgets.Load(crew)
	if !found {
		b, _ = d.budgets.Load("")
	}
	return b.(*budget)
}

func (b *budget) add(totals store.Totals) {
	for ; b != nil; b = b.outer {
		b.mu.Lock()
		b.spent = b.spent.Add(totals)
		b.mu.Unlock()
	}
}

// exceeded returns the entry for the first limit on tokens or dollars that has been reached, or nil.
func (b *budget) exceeded() (stop *entry) {
	for ; b != nil && stop == nil; b = b.outer {
		b.mu.Lock()
		stop = b.limits.spentBy(b.who, b.spent)
		b.mu.Unlock()
	}
	return stop
}
