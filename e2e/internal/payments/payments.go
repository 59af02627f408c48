// Package payments is a team for tests of durable runs. Its clerk looks up an invoice, which may be repeated, and then
// pays a deposit and the balance. Each payment needs approval, and may not be repeated.
//
// The tools write down each attempt themselves, so a test can tell from outside AGX what was paid. Begin at [Install].
package payments

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

// The team's tools.
const (
	LookUp = "look_up"
	Pay    = "pay"
)

// The team's files, which differ only in their instructions.
const (
	File        = "team.yaml"
	ChangedFile = "changed.yaml"
)

// PerRun is how many payments a run makes, and StepsPerRun how many replies it needs.
const (
	PerRun      = 2
	StepsPerRun = 6
)

// The sentence that the change replaces, in the instructions of both agents.
const (
	firstSentence   = "Be brief."
	changedSentence = "Be polite."
)

var (
	//go:embed team.yaml
	teamFile string
	//go:embed tool.sh
	toolScript string
)

// Team is the team's files and the tools' records, in a folder.
type Team struct {
	t testing.TB
	// Dir is the folder for every process that has the team.
	Dir string
}

// Install writes the team to a folder that lasts until the test ends.
func Install(t testing.TB) *Team {
	team := &Team{t: t, Dir: t.TempDir()}
	team.write(File, teamFile)
	team.write(ChangedFile, strings.ReplaceAll(teamFile, firstSentence, changedSentence))
	team.write("tool.sh", toolScript)
	return team
}

func (team *Team) write(name, text string) {
	check.NoError(team.t, os.WriteFile(filepath.Join(team.Dir, name), []byte(text), 0o600))
}

// read returns nothing for a file that no tool has written yet.
func (team *Team) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(team.Dir, name))
	return string(text)
}

// Paid returns how often each payment has been begun, by the ids of its run and its call.
func (team *Team) Paid() map[string]map[string]int {
	paid := map[string]map[string]int{}
	for key := range strings.FieldsSeq(team.read(Pay + ".began")) {
		run, call, _ := strings.Cut(key, ":")
		if paid[run] == nil {
			paid[run] = map[string]int{}
		}
		paid[run][call]++
	}
	return paid
}

// Catch calls cause, waits until an attempt at a tool has begun, and returns the id of its run. That attempt does not
// end until it is released.
func (team *Team) Catch(tool string, cause func()) (run string, release func()) {
	team.t.Helper()
	release = func() { team.write(tool+".caught", "") }
	team.write(tool+".trap", "")
	cause()
	harness.Await(team.t, "a worker to begin "+tool, func() bool { return team.read(tool+".caught") != "" })
	run, _, _ = strings.Cut(team.read(tool+".caught"), ":")
	return run, release
}

// Prompt returns the prompt of a run that pays the invoice with a number.
func Prompt(invoice int) string { return fmt.Sprintf("Pay invoice %d.", invoice) }

// InvoiceIn returns the number of the invoice that a request to the provider is about, or -1.
func InvoiceIn(request string) int {
	_, rest, _ := strings.Cut(request, "Pay invoice ")
	invoice := -1
	_, _ = fmt.Sscanf(rest, "%d", &invoice)
	return invoice
}

// IsChanged reports whether a request to the provider has the instructions of ChangedFile.
func IsChanged(request string) bool { return strings.Contains(request, changedSentence) }

// Answer plays the team's models. It leaves any other request to the simulator.
func Answer(p agxtest.Prompt) *agxtest.Answer {
	var steps []agxtest.Call
	switch {
	case slices.Contains(p.Tools, "route"):
		route := fmt.Sprintf(`{"next":["clerk"],"instructions":%q,"message_to_human":"Paying."}`, p.Text)
		steps = []agxtest.Call{{Name: "route", Arguments: route}}
	case slices.Contains(p.Tools, Pay):
		steps = []agxtest.Call{
			{Name: LookUp, Arguments: "{}"},
			{Name: Pay, Arguments: `{"part":"deposit"}`},
			{Name: Pay, Arguments: `{"part":"balance"}`},
		}
	default:
		return nil
	}
	done := len(p.Results)
	if done >= len(steps) {
		return &agxtest.Answer{Text: "Paid."}
	}
	return &agxtest.Answer{Calls: []agxtest.Call{steps[done]}}
}
