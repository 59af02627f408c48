package main

import (
	"strings"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/flow"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// This file words what is shown of a workflow's steps. A step goes by its whole id, which the commands take.

// showStep takes an event about a step, or a signal that has come before its step.
func (v *runView) showStep(ev agent.Event) {
	speaker := ev.Agent
	if speaker == "" {
		speaker = "run"
	}
	if words := stepWords(ev); words != "" {
		v.script.line(speaker, "%s %s", ev.Call, words)
	}
}

// stepWords completes a sentence that begins with the step's id, or returns "".
func stepWords(ev agent.Event) string {
	switch ev.Name {
	case agent.ToolStarted:
		return "starts" + textAfter(" with ", shownWith(ev.Arguments))
	case agent.TeamStarted:
		task := ""
		if ev.Response != nil {
			task = ev.Response.Text()
		}
		return "starts its " + ev.StepKind + textAfter(": ", task)
	case agent.TimerSet:
		if flow.Kind(ev.StepKind) == flow.KindSleep {
			return "sleeps until " + formatSecond(ev.WakeAt)
		}
		return "failed, and is tried again at " + formatSecond(ev.WakeAt) + textAfter(": ", ev.Detail)
	case agent.RunWaiting:
		if ev.WaitsFor == agent.WaitOutcome {
			return "has an unknown outcome" + textAfter(": ", ev.Detail)
		}
		return "waits" + untilLimit(ev.WakeAt)
	case agent.RunSignalled:
		return "got a signal" + textAfter(" from ", ev.By) + textAfter(": ", ev.Detail)
	case agent.RunDecided:
		detail := ev.Detail
		if ev.Action == agent.Supply {
			detail = ev.Part.Output
		}
		return decisionWords[ev.Action] + textAfter(" by ", ev.By) + textAfter(": ", detail)
	case agent.ToolWithdrawn:
		return "has no outcome yet" + textAfter(": ", ev.Detail)
	case agent.ToolFinished:
		return outcomeWords(ev)
	}
	return ""
}

func outcomeWords(ev agent.Event) string {
	words := "gave" + textAfter(": ", ev.Part.Output)
	switch {
	case ev.Reason == agent.ReasonExpired && flow.Kind(ev.StepKind) == flow.KindWait:
		words = "reached its time limit"
	case ev.Part.IsError:
		words = "failed" + textAfter(": ", ev.Part.Output)
	case textx.Blank(ev.Part.Output):
		words = "finished"
	}
	if ev.Detail == "" {
		return words
	}
	return words + " (" + ev.Detail + ")"
}

// textAfter returns the start of a text after a lead-in, or "" if there is no text.
func textAfter(leadIn, text string) string {
	if textx.Blank(text) {
		return ""
	}
	return leadIn + textx.Excerpt(text, maxDetail)
}

// shownWith returns what a step was given to show, on one line, or "".
func shownWith(arguments []byte) string {
	text := string(display.PrintableJSON(jsonx.Compact(arguments)))
	if text == "{}" {
		return ""
	}
	return text
}

func untilLimit(limit time.Time) string {
	if limit.IsZero() {
		return ""
	}
	return " until " + formatSecond(limit)
}

// describeStepWait is describeWait for a step. It says what a decision must fit.
func describeStepWait(waiting agent.Waiting) string {
	var lines []string
	step := waiting.Agent + ": " + waiting.Call
	switch {
	case isPastLimit(waiting):
		lines = append(lines, step+" reached its time limit at "+formatSecond(waiting.Until))
	case waiting.WaitsFor == agent.WaitApproval:
		lines = append(lines, step+" waits for approval"+untilLimit(waiting.Until))
	case waiting.WaitsFor == agent.WaitResult:
		lines = append(lines, step+" waits for a value"+untilLimit(waiting.Until))
	case waiting.Running:
		lines = append(lines, step+" is still running")
	default:
		lines = append(lines, step+" may or may not have run")
	}

	if waiting.Detail != "" {
		lines = append(lines, waiting.Detail)
	}
	if shown := shownWith(waiting.Arguments); shown != "" {
		lines = append(lines, "it shows "+shown)
	}
	if waiting.WaitsFor != agent.WaitApproval && waiting.Schema != nil {
		lines = append(lines, "it takes "+string(display.PrintableJSON(jsonx.Compact(jsonx.Value(waiting.Schema)))))
	}
	return indentRest(strings.Join(lines, "\n"))
}

// isPastLimit reports whether a wait takes no more decisions, though no process has closed it yet.
func isPastLimit(waiting agent.Waiting) bool {
	return !waiting.Until.IsZero() && time.Now().After(waiting.Until)
}

// resultForm returns the word that stands for a call's result in a suggested command.
func resultForm(waiting agent.Waiting) string {
	if waiting.StepKind == "" || jsonx.Value(waiting.Schema).Get("type").Is("string") {
		return "TEXT"
	}
	return "JSON"
}
