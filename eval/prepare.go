package eval

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	maxRepeat = 100
	// mostTrials bounds an evaluation, which is held in memory to be scored.
	mostTrials = 200_000
	// nameLength is that of the opening of a prompt, where that names a case.
	nameLength = 48
)

// prepareSuite checks a suite, and returns a copy that can be stored. It leaves out the candidates.
func (r *Runner) prepareSuite(ctx context.Context, suite *Suite) (Suite, error) {
	switch {
	case suite == nil || len(suite.Cases) == 0:
		return Suite{}, errs.Invalid("cases", "the suite has no cases")
	case suite.Repeat < 0 || suite.Repeat > maxRepeat:
		return Suite{}, errs.Invalid("repeat", "it must be from 1 to %d", maxRepeat)
	}
	if err := checkTrials(len(suite.Cases) * max(len(suite.Candidates), 1) * max(suite.Repeat, 1)); err != nil {
		return Suite{}, err
	}
	if err := cmp.Or(suite.Expect.validate(), validateResults(suite.Tools)); err != nil {
		return Suite{}, err
	}

	prepared := *suite
	prepared.Candidates = nil
	prepared.Cases = slices.Clone(suite.Cases)
	request, err := storable(suite.Request)
	if err != nil {
		return Suite{}, within("request", err)
	}
	prepared.Request = request

	for i := range prepared.Cases {
		c := &prepared.Cases[i]
		err := r.prepareCase(ctx, c)
		if err == nil && c.Expect.AsGoodAs != "" && suite.Expect.AsGoodAs != "" {
			err = errs.Invalid("expect.as_good_as", "the suite has one for all its cases")
		}
		if err != nil {
			return Suite{}, within(placeOf(i, c.Name), err)
		}
	}
	return prepared, nameCases(prepared.Cases)
}

func checkTrials(trials int) error {
	if trials > mostTrials {
		return errs.Invalid("cases", "that would be %d trials, and an evaluation has at most %d", trials, mostTrials)
	}
	return nil
}

func placeOf(index int, name string) string {
	if name == "" {
		return fmt.Sprintf("cases[%d]", index)
	}
	return fmt.Sprintf("cases[%q]", name)
}

// within puts the place of a fault under another.
func within(place string, err error) error {
	fault := agx.AsError(err)
	fault.Path = strings.TrimSuffix(place+"."+fault.Path, ".")
	return fault
}

func (r *Runner) prepareCase(ctx context.Context, c *Case) error {
	request, err := storable(c.Request)
	if err != nil {
		return within("request", err)
	}
	c.Request = request
	if request != nil && request.Model != "" {
		return errs.Invalid("request.model", "every candidate answers every case, so a case cannot choose a model")
	}
	if textx.Blank(c.Prompt) && (request == nil || len(request.Messages)+len(request.Files) == 0) {
		return errs.Invalid("prompt", "a case needs a prompt, messages or files")
	}

	if c.ToolsFrom != "" {
		results, err := toolResultsOf(ctx, r.store, c.ToolsFrom)
		if err != nil {
			return within("tools_from", errs.AsInvalid(err))
		}
		for i := range results {
			results[i].isRecorded = true
		}
		c.Tools = slices.Concat(c.Tools, results)
		c.ToolsFrom = ""
	}
	return cmp.Or(c.Expect.validate(), validateResults(c.Tools))
}

// nameCases gives a name to each that has none.
func nameCases(cases []Case) error {
	taken := map[string]bool{}
	for i, c := range cases {
		if c.Name != "" && taken[c.Name] {
			return errs.Invalid(placeOf(i, ""), "an earlier case is named %q too", c.Name)
		}
		taken[c.Name] = true
	}

	uses := map[string]int{}
	for i := range cases {
		c := &cases[i]
		if c.Name != "" {
			continue
		}
		opening := cmp.Or(textx.Excerpt(c.question(), nameLength), "case")
		c.Name = opening
		for taken[c.Name] {
			uses[opening]++
			c.Name = fmt.Sprintf("%s (%d)", opening, uses[opening]+1)
		}
		taken[c.Name] = true
	}
	return nil
}

// question returns the text of the case's last message.
func (c Case) question() string {
	if c.Prompt != "" || c.Request == nil || len(c.Request.Messages) == 0 {
		return c.Prompt
	}
	return transcribe(c.Request.Messages[len(c.Request.Messages)-1])
}

func (e Expect) validate() error {
	switch {
	case e.isMissingCheck():
		return errs.Invalid("expect", "it has a Go function, which was not stored; give the suite from its own program")
	case slices.Contains(e.Contains, ""):
		return errs.Invalid("expect.contains", "every answer contains an empty text")
	case isModelsName(e.Judge):
		return errs.Invalid("expect.judge", "this is the rubric; the model that judges is named by judge beside cases")
	case e.JSON != nil && !jsonx.Value(e.JSON).Valid():
		return errs.Invalid("expect.json", "it is not valid JSON")
	case e.MaxSeconds != nil && !(*e.MaxSeconds >= 0):
		return errs.Invalid("expect.max_seconds", "it cannot be negative")
	}
	if _, err := regexp.Compile(e.Matches); err != nil {
		return errs.Invalid("expect.matches", "%v", err)
	}
	if e.Schema != nil {
		if err := checkSchema(e.Schema); err != nil {
			return errs.Invalid("expect.schema", "%v", err)
		}
	}
	for i, call := range e.Calls {
		if err := call.validate(); err != nil {
			return within(fmt.Sprintf("expect.calls[%d]", i), err)
		}
	}
	return nil
}

func isModelsName(text string) bool {
	if text == "" || strings.Contains(text, " ") {
		return false
	}
	_, isKnown := catalog.Default().Lookup(text)
	return isKnown
}

func checkSchema(text []byte) error {
	compiled, err := schema.Compile(text)
	if err != nil {
		return err
	}
	return compiled.CheckKeywords()
}

func validateResults(results []ToolResult) error {
	for i, result := range results {
		if err := (ToolCall{Name: result.Name, Arguments: result.Arguments}).validate(); err != nil {
			return within(fmt.Sprintf("tools[%d]", i), err)
		}
	}
	return nil
}

func (c ToolCall) validate() error {
	if c.Name == "" {
		return errs.Invalid("name", "give the tool's name")
	}
	if c.Arguments != nil && !jsonx.Value(c.Arguments).Valid() {
		return errs.Invalid("arguments", "they are not valid JSON")
	}
	return nil
}
