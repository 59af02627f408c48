package agent

import (
	"context"

	"github.com/agx-framework/agx"
)

// Hooks let a program guard and watch its runs. Each may be nil, and may be called from several goroutines.
type Hooks struct {
	// BeforeModel may change the request's settings, and replace its lists. An error stops the run.
	BeforeModel func(context.Context, Step, *agx.Request) error
	// AfterModel may change the reply. An error stops the run, and the reply is not used.
	AfterModel func(context.Context, Step, *agx.Response) error
	// BeforeTool's error goes to the model in place of the result, and the tool does not run.
	BeforeTool func(context.Context, Call) error
	// AfterTool may change the result. Its error goes to the model in place of it.
	AfterTool func(context.Context, Call, *Result) error
	// OnWait is called when a call starts to wait, once that is durable. A crash
	// can come between the two, so Runner.List is the record of what waits.
	OnWait func(context.Context, Waiting)
	// Trace is called when work on a run, or on one of its tools, begins. Package telemetry supplies it.
	Trace func(context.Context, Span) (_ context.Context, end func(error))
}

// Step says whose model call a hook is about.
type Step struct {
	Run, Agent string
	Values     map[string]string
}

// Span is a stretch of work: on a run, or on a tool when Call is set.
type Span struct {
	Run, Team, Conversation string
	Call                    *Call
}

func (h *Hooks) trace(ctx context.Context, span Span) (context.Context, func(error)) {
	if h.Trace == nil {
		return ctx, func(error) {}
	}
	return h.Trace(ctx, span)
}
