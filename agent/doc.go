// Package agent runs tool-using agents, alone, under a supervisor, or handing the user to each other.
//
// Make tools with [NewTool], put them in a [Team], and give that to a [Runner] with a client and a store.
// [Runner.Run] then works until the team has answered, or until a tool call needs a person. [Runner.Decide] gives
// that person's answer, days later and from any process, and [Runner.Resume] goes on. docs/guide.md walks through it.
//
// [Runner.Send] gives a run another message from its user, also while a call waits. docs/chat.md has that, and what
// else a chat needs.
//
// Package workflow makes a team of a Go function, for work in a fixed order. [Runner.Signal] and [Runner.Fork] are for
// its runs.
//
// A run is a journal in a store. Each model reply, tool start, result and decision is durable before the next thing
// happens, so a run survives kill -9: finished steps never repeat, and no action runs twice unless its tool or a
// person allows it.
//
// # Reading the source
//
// A run's state is computed from its journal: entry.go has the entries, and state.go what each one changes. The state
// has a thread for each agent, which is its messages so far. One process at a time has the right to work on a run,
// called its lease. There one goroutine, the driver, repeats three things: plan what the state calls for, commit that,
// and only then start the work. A tool call that needs approval passes through these files, in this order:
//
//	runner_start.go       the run is stored, and this process takes its lease
//	driver.go             the driver's loop
//	driver_plan.go        the agent has the next turn, so a job is planned, which job.go starts on a goroutine
//	member.go             the agent has its prompt and its tools, which member_names.go keeps apart by name
//	job_model_turn.go     the model replies with a tool call, which state.go adds to the agent's thread
//	driver_plan_tool.go   the call is checked, and is made to wait for a person
//	driver_commit.go      that becomes durable, through package internal/durable, and the lease is let go
//	runner_decide.go      the person decides, with the run locked by journal.go
//	runner_resume.go      the lease is taken again, and the driver plans and commits "tool started"
//	job_tool.go           the tool runs, and its result goes back to the driver, which commits it
//	state_call.go         the result joins the thread, and the model has the next turn again
package agent
