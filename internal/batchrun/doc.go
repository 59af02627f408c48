// Package batchrun works through lines that are stored beside a workflow's run. Packages batch and eval stand on it,
// and say what a line holds and what is done with it.
//
// Lines are too many to be entries of a journal. They are rows under the run's conversation, and the workflow's steps
// are long passes over them.
//
//	load.go     stores the lines, before the run is started
//	run.go      finds a run that was started before, and waits for one that is busy
//	step.go     makes a pass a step, which can be cut short and taken again
//	pass.go     does each line that has no result, within budget.go, and stores the result with the calls of sender.go
//	table.go    reads and writes the lines, and record.go what is kept beside them
package batchrun
