// Package workflow runs a Go function so that it survives a crash: work in a fixed order, with model calls, teams,
// timers and people as its steps.
//
// [Define] makes a workflow, and its [Workflow.Team] goes into an agent.Runner like any other team. A workflow's run is
// an agent.Run, so workers, limits, cost, events, the command and the server all work with it.
//
// Whenever a process takes the run up, the function is run again from the top, and each step that has ended returns
// what was stored under its name. So there are two rules:
//
//   - Whatever acts on the world, or could differ the next time, belongs in a step. That includes the clock, random
//     numbers and the order of a Go map.
//   - A step gives the function nothing but its result. What it writes to a variable is gone after a restart.
//
// A run that sleeps or waits holds no goroutine. Its function exits where it stands, as by runtime.Goexit, so its
// deferred calls run each time. A step that is taken in one of those at such a moment does nothing.
//
// docs/workflows.md is the guide. In the source, begin with workflow.go and step.go. Package internal/flow runs the
// function, and agent/driver_plan_workflow.go carries out its steps.
package workflow
