package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

// A workflow is a Team with a program in place of agents. Package workflow makes those.

// workflowHandle is an alias so that the field of Team is not exported.
type workflowHandle = flow.Handle

// workflowParallel is a workflow's default for Limits.Parallel. Its maps have bounds of their own.
const workflowParallel = 64

// program returns nil for a team of agents.
func (t *Team) program() *flow.Program { return flow.ProgramOf(&t.workflowHandle) }

func (t *Team) isWorkflow() bool { return t.program() != nil }

// limitsOver returns those of a run that has set some of its own.
func (t *Team) limitsOver(set Limits) Limits {
	defaults := defaultLimits
	if t.isWorkflow() {
		defaults.Steps = 0
		defaults.Parallel = workflowParallel
	}
	return set.or(t.Limits).or(defaults)
}

// leadName returns the name under which the team's first thread stands in a run.
func (t *Team) leadName() string {
	if t.isWorkflow() {
		return t.Name
	}
	return t.nameOf(t.first())
}

func (t *Team) validateWorkflow() error {
	hasAgents := len(t.members()) > 0 || t.Start != "" || t.Transcriber != "" || t.Source != nil
	switch fault := t.program().Fault; {
	case t.Name == "" || ids.Name(t.Name) != t.Name:
		return errs.Invalid("name", "a workflow's name is 1 to 64 letters, digits, '_' and '-', and %q is not", t.Name)
	case fault != nil:
		return errs.Invalid("input", "the workflow %s cannot take its input: %s", t.Name, agx.AsError(fault).Message)
	case hasAgents || len(t.InputGuards)+len(t.OutputGuards) > 0:
		return errs.Invalid("agents", "the workflow %s can have limits, but no agents or guards", t.Name)
	}
	return t.Limits.check()
}

// workflowDefinition has a key that no agent can have, so that it is never that of a team.
func (t *Team) workflowDefinition() definition {
	var w jsonx.Writer
	w.Open('{').Key("$workflow").Open('{')
	w.Optional("version", t.program().Version)
	return definition{text: w.Close('}').Close('}').Buf}
}

// firstMessage returns the one that gives the team a prompt, or the workflow its input.
func (t *Team) firstMessage(prompt string, files []agx.File) (*agx.Message, error) {
	program := t.program()
	if program == nil {
		return userMessage(prompt, files, "prompt")
	}

	input := agx.Part{Type: agx.PartText, Text: asStored(prompt)}
	if program.Schema != nil {
		value, err := checkValue(program.Schema, input.Text)
		if err == nil {
			input = agx.Part{Type: agx.PartJSON, Text: value}
			err = guarded(func() error { return program.Check(value) }) // it calls the methods of the user's type
		}
		if err != nil {
			return nil, errs.Invalid("prompt", "it does not fit the input of the workflow %s: %v", t.Name, err)
		}
	}
	attachments, err := attachmentsOf(files)
	if err != nil {
		return nil, err
	}
	return &agx.Message{Role: agx.RoleUser, Content: slices.Insert(attachments, 0, input)}, nil
}

// checkValue returns, compacted, the JSON that someone has given for a schema. With no schema any JSON will do.
// For an object, no text is an empty one.
func checkValue(wanted json.RawMessage, text string) (string, error) {
	if textx.Blank(text) && jsonx.Value(wanted).Get("type").Is("object") {
		text = "{}"
	}
	if depth, _ := jsonx.Value(text).Measure(); depth > limit.Depth {
		return "", fmt.Errorf("it is nested more than %d deep", limit.Depth)
	}
	if err := jsonx.UnmarshalStrict([]byte(text), new(jsonx.Value)); err != nil {
		return "", errors.New("it is not JSON: " + jsonx.Explain(err).Problem)
	}

	compiled, err := schema.Compile([]byte(cmp.Or(string(wanted), "{}")))
	if err != nil {
		return "", err
	}
	value := jsonx.Compact(jsonx.Value(text))
	return string(value), compiled.Validate(value)
}
