package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/store"
)

// outputOf returns what a response says of an answer. Its cost and its latency are for [Output.charge] to set.
func outputOf(res *agx.Response) Output {
	out := Output{Text: res.Text(), Model: res.Object.Model}
	for _, part := range res.ToolCalls() {
		out.Calls = append(out.Calls, toolCallOf(part))
	}
	if res.Object.Status == agx.StatusIncomplete {
		out.Warnings = append(out.Warnings, fmt.Sprintf("the reply was cut short (%s)", res.Object.StopReason))
	}
	for _, warning := range res.Warnings {
		// Whoever evaluates is acting on the first already, and a result has a note for the second.
		if warning.Code != agx.WarnModelClosing && warning.Code != agx.WarnSimulated {
			out.Warnings = append(out.Warnings, warning.String())
		}
	}
	return out
}

// charge sets what an answer's calls cost, and how long they took.
func (out *Output) charge(totals store.Totals, latency time.Duration) {
	out.USD = batchrun.CostOf(totals)
	out.Simulated = totals.Simulated > 0
	// Totals count no simulated call as unpriced.
	out.Unpriced = totals.Unpriced > 0 || (out.Simulated && out.USD.IsZero())
	out.Seconds = latency.Round(time.Microsecond).Seconds()
}

func toolCallOf(part agx.Part) ToolCall {
	arguments := jsonx.Value(cmp.Or(part.Arguments, "{}"))
	depth, _ := arguments.Measure()
	if depth > limit.Depth || !arguments.IsObject() {
		arguments = jsonx.Quote(part.Arguments)
	}
	return ToolCall{Name: part.Name, Arguments: json.RawMessage(jsonx.Compact(arguments))}
}

// toolResultsOf returns what the tools of a stored run gave it, in order, as loose results.
func toolResultsOf(ctx context.Context, st *store.Store, runID string) ([]ToolResult, error) {
	runs, err := agent.NewRunner(agent.Options{Store: st})
	if err != nil {
		return nil, err
	}
	run, err := runs.Get(ctx, runID)
	if err != nil {
		return nil, err
	}

	var results []ToolResult
	open := map[string]ToolResult{}
	err = eachEvent(ctx, runs, run, func(ev agent.Event) {
		if ev.Name == agent.ToolStarted || ev.Name == agent.RunWaiting {
			open[ev.Call] = ToolResult{Name: ev.Tool, Arguments: ev.Arguments, Loose: true}
		}
		result, isOpen := open[ev.Call]
		if isOpen && ev.Role == agx.RoleTool {
			result.Output = ev.Part.Output
			result.IsError = ev.Part.IsError
			results = append(results, result)
			delete(open, ev.Call)
		}
	})
	return results, err
}

// eachEvent visits the events that a run had when it was read, and so does not wait for one that has not ended.
func eachEvent(ctx context.Context, runs *agent.Runner, run *agent.Run, visit func(agent.Event)) error {
	for ev, err := range runs.Events(ctx, run.ID, 0) {
		if err != nil {
			return err
		}
		visit(ev)
		if ev.Sequence >= run.Sequence {
			break
		}
	}
	return nil
}
