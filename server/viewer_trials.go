package server

import (
	"encoding/json"
	"iter"
	"regexp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// This file makes an evaluation's trials fit to be sent: few, short, and without the server's own secrets.

// The bounds of a page of cases.
const (
	pageCases  = 25
	pageTrials = 250
	// pageText is in bytes, for each text.
	pageText = 1500
	// pageCalls is for each answer.
	pageCalls = 10
)

// casesPerPage is fewer where each has many repeats.
func casesPerPage(cases []pairedCase) int {
	most := 1
	for _, c := range cases {
		trials := 0
		for _, own := range c.Trials {
			trials += len(own)
		}
		most = max(most, trials)
	}
	return max(min(pageTrials/most, pageCases), 1)
}

func (c *pairedCase) eachTrial() iter.Seq[*eval.Trial] {
	return func(yield func(*eval.Trial) bool) {
		for _, trials := range c.Trials {
			for i := range trials {
				if !yield(&trials[i]) {
					return
				}
			}
		}
	}
}

// shorten cuts a case to the bounds of a page. The name stays whole, since the rest is asked for by it.
func (c *pairedCase) shorten() {
	c.cut(&c.Prompt)
	if c.Stored != nil {
		c.cutOutput(c.Stored)
	}
	for trial := range c.eachTrial() {
		c.cutOutput(&trial.Output)
		if trial.Error != nil {
			c.cut(&trial.Error.Message)
		}
		for i := range trial.Checks {
			c.cut(&trial.Checks[i].Detail)
		}
	}
}

func (c *pairedCase) cutOutput(out *eval.Output) {
	c.cut(&out.Text)
	for i := range out.Warnings {
		c.cut(&out.Warnings[i])
	}
	if len(out.Calls) > pageCalls {
		out.Calls = out.Calls[:pageCalls]
		c.IsCut = true
	}
	for i, call := range out.Calls {
		if len(call.Arguments) > pageText { // what is left is no JSON, so it goes as a string
			text := string(call.Arguments)
			c.cut(&text)
			out.Calls[i].Arguments = json.RawMessage(jsonx.Quote(text))
		}
	}
}

func (c *pairedCase) cut(text *string) {
	if len(*text) > pageText {
		*text = textx.Head(*text, pageText) + "…"
		c.IsCut = true
	}
}

// hideInCase is to a case as hideInRun is to a run.
func hideInCase(c *pairedCase) {
	for trial := range c.eachTrial() {
		trial.Error = shownTrialError(trial)
		for i, warning := range trial.Output.Warnings {
			trial.Output.Warnings[i] = httpapi.HideQuotedCause(warning)
		}
		for i, found := range trial.Checks {
			if found.Outcome == eval.Errored {
				trial.Checks[i].Detail = shownCheckError(found.Detail)
			}
		}
	}
}

func shownTrialError(trial *eval.Trial) *agx.Error {
	if trial.Error == nil {
		return nil
	}
	shown := httpapi.HideCause(trial.Error)
	if trial.Output.Run != "" && httpapi.OwnFailure(trial.Error) != "" { // as after trouble with a team's setup
		shown.Message = "the run gave no answer, and its page says why"
	}
	shown.Partial = nil
	return shown
}

// ownError matches the text of one of the server's own errors, which is all that a finding keeps of a judge's.
var ownError = regexp.MustCompile(`^([^\s:]+: )?(internal|store)[: ]`)

func shownCheckError(detail string) string {
	if ownError.MatchString(detail) {
		return httpapi.ServerFailed
	}
	return httpapi.HideQuotedCause(detail)
}
