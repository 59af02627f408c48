package workflow

import (
	"cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/flow"
)

// Run is what a workflow's function takes its steps with. It belongs to the goroutine that it was given to: [Go] and
// [Map] give each of theirs its own. Taking a step with it inside another step stops the run.
type Run struct{ branch *flow.Branch }

// ID returns the id of the agent.Run. A child workflow has its parent's.
func (w *Run) ID() string { return w.branch.Start().Run }

// Owner returns the run's owner, as given to agent.Runner.As.
func (w *Run) Owner() string { return w.branch.Start().Owner }

// Value returns one of the run's agent.Input.Values, or "".
func (w *Run) Value(name string) string { return w.branch.Start().Values[name] }

// Files returns a copy of the run's agent.Input.Files, for a request or a team.
func (w *Run) Files() []agx.File {
	var files []agx.File
	for _, part := range w.branch.Start().Message.Content {
		if part.Type == agx.PartImage || part.Type == agx.PartFile {
			files = append(files, agx.File{URL: cmp.Or(part.ImageURL, part.FileURL), Name: part.Name, Detail: part.Detail})
		}
	}
	return files
}

// StepID returns the id that a step with this name has here: its name, after those of the maps' items and the steps
// that it is within, as in receipts[3]/audit/manager. A decision, a signal and a fork name a step by it.
func (w *Run) StepID(name string) string { return w.branch.ID(name) }
