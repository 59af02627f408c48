package eval

import (
	"fmt"
	"slices"

	"github.com/agx-framework/agx/internal/display"
)

// lineLength bounds a reason or a sentence in a report.
const lineLength = 400

// Reasons says why a trial has not passed, with an entry for its error or for each check that it did not pass. Each is
// one line of bounded length that is safe to print, and names the judge if it is a model's verdict. A trial that has
// passed or is pending has none.
func (t Trial) Reasons() []string {
	if t.Outcome == Pending {
		return nil
	}
	if t.Error != nil {
		return []string{display.Line(t.Error.Error(), lineLength)}
	}
	var reasons []string
	for _, found := range t.Checks {
		if found.Outcome != Passed {
			reasons = append(reasons, display.Line(found.label()+": "+found.Detail, lineLength))
		}
	}
	return reasons
}

func (f Finding) label() string {
	switch {
	case f.Judge == "":
		return f.Check
	case f.Outcome == Errored:
		return fmt.Sprintf("%s (no verdict from %s)", f.Check, f.Judge)
	}
	return fmt.Sprintf("%s (the verdict of %s)", f.Check, f.Judge)
}

// ownModels leaves out the baseline's, whose failures are no failures of this evaluation.
func (r *Result) ownModels() []Score {
	return slices.DeleteFunc(slices.Clone(r.Models), func(score Score) bool { return score.Baseline != "" })
}

// trialsBy returns those of one candidate.
func (c CaseResult) trialsBy(model string) []Trial {
	return slices.DeleteFunc(slices.Clone(c.Trials), func(t Trial) bool { return t.Model != model })
}
