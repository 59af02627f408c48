// Package flow runs a workflow's function against the results that its run has so far. It knows nothing of journals,
// and does none of a step's work. Package workflow puts types on it, and package agent's driver serves it.
//
// The function runs on goroutines of its own, one for each [Branch]. A step that has an [Outcome] returns it at once.
// Any other blocks its branch. The driver collects those steps with [Execution.Progress], carries them out as it does
// tool calls, and gives each its outcome with [Execution.Settle], which lets the branch go on. So a process runs the
// function once, however many steps it has.
//
// When the run can only wait, the driver stops the execution, and its goroutines exit where they stand. The next driver
// runs the function from the top, and it passes through the stored outcomes to the same place.
//
// Read program.go, execution.go and branch.go, in that order.
package flow
