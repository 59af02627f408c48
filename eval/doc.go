// Package eval runs a suite of cases on models or on teams, and says how sure one can be of the result.
//
// Make a [Suite] in Go, read one with [Load], or draw one from stored calls with [FromStore], and give it to
// [Runner.Run]. The [Result] has each candidate's rate with its interval, their paired differences, and every trial.
// Package evaltest does that within go test, and docs/evaluation.md has the rest.
//
// An evaluation is stored as a batch is, and has its run's id. So it survives kill -9, repeating only the calls that
// were under way, and keeps to a limit in dollars. [Runner.Rescore] checks its answers again with no new calls, and
// RunOptions.Baseline compares a later evaluation with it.
//
// # Reading the source
//
//	file*.go, stored*.go   files and stored calls become a suite
//	prepare.go             it is checked, and becomes an evaluation, which takes earlier answers over in earlier.go
//	lines.go               that is stored as lines: the suite, the cases, the trials and the verdicts
//	workflow.go            one pass answers the trials, by attempt.go and team.go, and another asks judge.go's model
//	check.go               each answer is checked as it arrives
//	score.go               the lines become a result, with compare.go and notes.go
package eval
