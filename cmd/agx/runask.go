package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
)

// describeWait shows the arguments whole: a person must see all that they approve.
func describeWait(w agent.Waiting) string {
	what := fmt.Sprintf("%s %s", w.Tool, escapeControls(jsonx.Compact(jsonx.Value(w.Arguments))))
	switch w.WaitsFor {
	case agent.WaitApproval:
		return w.Agent + " asks to run " + what
	case agent.WaitResult:
		return w.Agent + " waits for the result of " + what
	}
	return fmt.Sprintf("%s may or may not have run %s: %s", w.Agent, what, indented(w.Detail))
}

// choice is an answer to a waiting call, typed as its word or its first letter.
type choice struct {
	word     string
	action   agent.Action
	question string
}

var (
	editChoice   = choice{"edit", agent.Approve, "Arguments as JSON: "}
	supplyChoice = choice{"supply", agent.Supply, "Result: "}
	failChoice   = choice{"fail", agent.Fail, "Reason: "}
	menus        = map[agent.WaitReason]struct {
		text    string
		choices []choice
	}{
		agent.WaitApproval: {"Allow it? [y]es, [n]o, [e]dit", []choice{{"yes", agent.Approve, ""}, {"no", agent.Deny, "Reason: "}, editChoice}},
		agent.WaitResult:   {"[s]upply the result, [f]ail it", []choice{supplyChoice, failChoice}},
		agent.WaitOutcome:  {"[s]upply the result, [f]ail it, [r]etry", []choice{supplyChoice, failChoice, {"retry", agent.Retry, ""}}},
	}
)

// askAbout asks until it understands, or the person leaves the call waiting.
func (a *app) askAbout(ctx context.Context, w agent.Waiting) (_ agent.Decision, asked bool) {
	a.note("\n%s", describeWait(w))
	for menu := menus[w.WaitsFor]; ; {
		answer, err := a.prompt(ctx, menu.text+", or Enter to leave it waiting: ")
		if err != nil || answer == "" {
			return agent.Decision{}, false
		}
		at := slices.IndexFunc(menu.choices, func(c choice) bool {
			return strings.EqualFold(answer, c.word) || strings.EqualFold(answer, c.word[:1])
		})
		if at < 0 {
			continue
		}
		chosen := menu.choices[at]
		d := agent.Decision{Call: w.Call, Action: chosen.action, By: decider()}
		if chosen.question != "" {
			d.Text, err = a.prompt(ctx, chosen.question)
		}
		if chosen != editChoice || err != nil {
			return d, err == nil
		}
		if d.Arguments, d.Text = json.RawMessage(d.Text), ""; jsonx.Value(d.Arguments).IsObject() {
			return d, true
		}
		a.note("That is not a JSON object.")
	}
}
