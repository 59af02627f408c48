package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/jsonx"
)

// describeWait shows the arguments whole: a person must see all that they approve.
func describeWait(waiting agent.Waiting) string {
	if waiting.StepKind != "" && waiting.WaitsFor != agent.WaitAnswer {
		return describeStepWait(waiting)
	}
	arguments := display.PrintableJSON(jsonx.Compact(jsonx.Value(waiting.Arguments)))
	call := fmt.Sprintf("%s %s", waiting.Tool, arguments)

	switch {
	case waiting.WaitsFor == agent.WaitAnswer:
		return fmt.Sprintf("%s asks, for %s: %s", waiting.Agent, waiting.Tool, indentRest(waiting.Question))
	case waiting.WaitsFor == agent.WaitApproval && waiting.Detail != "":
		return fmt.Sprintf("%s asks again to run %s: %s", waiting.Agent, call, waiting.Detail)
	case waiting.WaitsFor == agent.WaitApproval:
		return waiting.Agent + " asks to run " + call
	case waiting.WaitsFor == agent.WaitResult:
		return waiting.Agent + " waits for the result of " + call
	case waiting.Running:
		return fmt.Sprintf("%s is still running %s, though %s", waiting.Agent, call, indentRest(waiting.Detail))
	}
	return fmt.Sprintf("%s may or may not have run %s: %s", waiting.Agent, call, indentRest(waiting.Detail))
}

// choice is an answer to a waiting call.
type choice struct {
	// word is what a person types, whole or as its first letter.
	word   string
	action agent.Action
	// followUp asks for the decision's text. It is empty if there is none.
	followUp string
}

var (
	chooseYes    = choice{word: "yes", action: agent.Approve}
	chooseNo     = choice{word: "no", action: agent.Deny, followUp: "Reason: "}
	chooseEdit   = choice{word: "edit", action: agent.Approve, followUp: "Arguments as JSON: "}
	chooseSupply = choice{word: "supply", action: agent.Supply, followUp: "Result: "}
	chooseFail   = choice{word: "fail", action: agent.Fail, followUp: "Reason: "}
	chooseRetry  = choice{word: "retry", action: agent.Retry}
)

type menu struct {
	question string
	choices  []choice
}

var menus = map[agent.WaitReason]menu{
	agent.WaitApproval: {"Allow it? [y]es, [n]o, [e]dit", []choice{chooseYes, chooseNo, chooseEdit}},
	agent.WaitResult:   {"[s]upply the result, [f]ail it", []choice{chooseSupply, chooseFail}},
	agent.WaitOutcome:  {"[s]upply the result, [f]ail it, [r]etry", []choice{chooseSupply, chooseFail, chooseRetry}},
}

// find takes no other word that begins with the right letter, so that "yikes" approves nothing.
func (m menu) find(typed string) (chosen choice, found bool) {
	for _, c := range m.choices {
		if strings.EqualFold(typed, c.word) || strings.EqualFold(typed, c.word[:1]) {
			return c, true
		}
	}
	return choice{}, false
}

// askForDecision asks about a waiting call until it understands the answer, or in a chat takes that for the
// next message. There is no decision if the person leaves the call waiting, or the input ends.
func (v *runView) askForDecision(ctx context.Context, waiting agent.Waiting) (decision agent.Decision, decided bool) {
	wasTypedBlind := v.chatting && v.hasTypedAhead()
	v.note("\n%s", describeWait(waiting))
	if wasTypedBlind { // a "y" must not approve what nobody has seen
		v.typedAhead, _ = v.readLine(ctx) // an error comes again at the next prompt
		return agent.Decision{}, false
	}
	if waiting.WaitsFor == agent.WaitAnswer {
		typed, err := v.prompt(ctx, "Your answer, or Enter to leave it waiting: ")
		if v.chatting && typed == exitWord {
			v.typedAhead = typed
			return agent.Decision{}, false
		}
		decision = agent.Decision{Call: waiting.Call, Action: agent.Answer, Text: typed, By: userName()}
		return decision, err == nil && typed != ""
	}

	menu := menus[waiting.WaitsFor]
	if waiting.Running { // it takes no retry
		menu = menus[agent.WaitResult]
	}
	for {
		typed, err := v.prompt(ctx, menu.question+", or Enter to leave it waiting: ")
		if err != nil || typed == "" {
			return agent.Decision{}, false
		}
		chosen, found := menu.find(typed)
		if !found && v.chatting {
			v.typedAhead = typed
			return agent.Decision{}, false
		}
		if !found {
			continue
		}

		text := ""
		if chosen.followUp != "" {
			text, err = v.prompt(ctx, chosen.followUp)
			if err != nil {
				return agent.Decision{}, false
			}
		}

		decision = agent.Decision{Call: waiting.Call, Action: chosen.action, By: userName()}
		if chosen != chooseEdit {
			decision.Text = text
			return decision, true
		}
		if jsonx.Value(text).IsObject() {
			decision.Arguments = json.RawMessage(text)
			return decision, true
		}
		v.note("That is not a JSON object.")
	}
}
