// Package batch sends many requests, a bounded number at a time or through the providers' own batch APIs, and keeps
// each result in a store.
//
// Make [Lines] with [JSONLines], [CSV], [Folder] or [Requests], and give them to [Runner.Run]. [Runner.Results] then
// yields what came of each, in order. A line that fails stops nothing else, and [Runner.Failed] gives those lines for
// another batch. Memory does not grow with the number of lines. docs/batches.md has the rest.
//
// A batch is one run of a workflow, and has that run's id. So it survives kill -9, repeating only the calls that were
// under way, and has a run's lease, workers, limit in dollars and cancellation.
//
// # Reading the source
//
// Package internal/batchrun keeps the lines as rows beside the run's journal, and passes over them within a budget.
//
//	read_*.go, template.go   files become lines
//	runner_start.go          they are stored, and only then is the run started
//	workflow.go              its steps, of which the first sends the lines
//	provider.go              does that through a provider's batch API instead
package batch
