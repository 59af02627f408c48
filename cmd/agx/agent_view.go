package main

import (
	"path"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxDetail is the number of characters that are shown of a tool's arguments or result.
	maxDetail = 200
	// routeTool is the tool with which a supervisor passes work to its agents.
	routeTool = "route"
)

// runView shows a run: its events as JSON, or else its progress on standard error and its answer on standard output.
// This file has what it shows of each event. agent_view_end.go has what it does when the run ends or waits.
type runView struct {
	*app
	flags  agentFlags
	script *script
	// live shows the agents' words as they arrive, rather than when each reply is whole.
	live bool
	// replaying adds what a person who followed the run would know already, such as the prompt.
	replaying bool
	// ofWorkflow says that the prompt is a workflow's input.
	ofWorkflow bool
	// following says that workers carry the run on, and not this process.
	following bool
	// lastReply is the text of the last reply that was shown.
	lastReply string
	// interim is the last answer to the user that has not been printed. The run may go on after it.
	interim string
	// chatting leaves out what would come between every two turns of a chat.
	chatting bool
	// brief is for ask, whose user wants an answer, and need not hear of a run that simply gives one.
	brief bool
	// typedAhead is a line of the chat that was typed where a decision was asked for.
	typedAhead string
}

func (a *app) newRunView(f agentFlags) *runView {
	return &runView{app: a, flags: f, script: newScript(a.stderr), live: isTerminal(a.stderr)}
}

// decisionWords completes a sentence that begins with a tool's name.
var decisionWords = map[agent.Action]string{
	agent.Approve: "was approved",
	agent.Deny:    "was denied",
	agent.Supply:  "was given its result",
	agent.Fail:    "was marked as failed",
	agent.Retry:   "is to run again",
	agent.Answer:  "was answered",
}

// show takes the run's events, one at a time.
func (v *runView) show(ev agent.Event) {
	if v.flags.asJSON && !v.brief {
		_ = printJSONLine(v.stdout, ev) // the run matters more than its reader
		return
	}

	if ev.Step != "" || ev.Name == agent.RunSignalled {
		v.showStep(ev)
		return
	}

	switch ev.Name {
	case agent.RunStarted:
		if !v.chatting && !v.brief {
			v.note("Run %s%s", ev.Run, textAfter(", ", ev.Detail))
		}
	case agent.WorkflowReturned:
		if !ev.Inner && ev.Response != nil { // a child's is its step's result
			v.script.line("result", "%s", ev.Response.Text())
		}
	case agent.UserMessage:
		v.showUserMessage(ev)
	case agent.MessageSent:
		if !v.chatting {
			v.script.line("user", "%s", ev.Response.Text())
		}
	case agent.MessageRefused:
		v.script.line("run", "%s", ev.Detail)
	case agent.AgentHandedOff:
		v.script.line(ev.Agent, "hands the user to %s", path.Base(ev.To))
	case agent.TeamStarted:
		v.script.line(ev.Agent, "asks the team %s %s", ev.Tool, textx.Excerpt(string(ev.Arguments), maxDetail))
	case agent.AgentHalted:
		v.script.line(ev.Agent, "was halted: %s", ev.Detail)
	case agx.TextDelta, agent.RouteMessageDelta:
		if v.live && ev.Parent == "" { // two calls of a team have agents of the same names, whose words would mix
			v.script.speak(ev.Agent, ev.Part.Text)
		}
	case agx.StreamReset, agent.ModelFailed:
		v.script.cutOff(ev.Agent)
	case agent.ModelReplied:
		v.showReply(ev)
	case agent.RouteStarted:
		fromTo := ev.Agent + " → " + strings.Join(ev.Route.Next, ", ")
		v.script.line(fromTo, "%s", textx.Excerpt(ev.Route.Instructions, maxDetail))
	case agent.ToolStarted:
		v.script.line(ev.Agent, "runs %s %s", ev.Tool, textx.Excerpt(string(ev.Arguments), maxDetail))
	case agent.ToolFinished:
		v.showResult(ev)
	case agent.RunDecided:
		v.showDecision(ev)
	case agent.RunCheckpoint:
		v.script.line(ev.Agent, "summarised its older turns")
	case agent.ResultShortened:
		v.script.line(ev.Agent, "warning: %s", ev.Detail)
	case agent.ToolWithdrawn:
		v.script.line(ev.Agent, "did not run %s after all: %s", ev.Tool, ev.Detail)
	case agent.RunResumed, agent.RunForked:
		if ev.Detail != "" {
			v.script.line("run", "%s", ev.Detail)
		}
	case agent.RunDelayed:
		v.script.line("run", "delayed until %s: %s", formatSecond(ev.RetryAt), causeOf(ev.Error, ev.Detail))
	}
}

func (v *runView) showUserMessage(ev agent.Event) {
	// A user's message takes a call to a model only if it had audio to transcribe.
	transcribed := len(ev.Attempts) > 0
	switch {
	case transcribed:
		v.script.line("transcript", "%s", ev.Response.Text())
	case v.ofWorkflow:
		v.script.line("input", "%s", ev.Response.Text())
	case v.replaying:
		v.script.line("user", "%s", ev.Response.Text())
	}
}

func (v *runView) showReply(ev agent.Event) {
	if ev.Response == nil {
		return
	}
	v.lastReply = ev.Response.Text()
	isAnswer := !ev.Inner && len(ev.Response.ToolCalls()) == 0
	if isAnswer {
		v.interim = v.lastReply
	}
	if !isAnswer || v.live || !v.brief { // or else standard output alone has it
		v.script.finish(ev.Agent, wordsToPerson(ev.Response))
	}

	if sources := formatSources(ev.Response.Messages...); sources != "" {
		v.script.line(ev.Agent, "%s", sources)
	}
	if ev.Detail != "" {
		v.script.line(ev.Agent, "%s", ev.Detail)
	}
	for _, warning := range ev.Response.Warnings {
		costSaysSo := warning.Code == agx.WarnSimulated && (!v.brief || !isAnswer) // ask shows no cost with its answer
		if !costSaysSo {
			v.script.line(ev.Agent, "warning: %s", warning)
		}
	}
}

// wordsToPerson returns a reply's text, and whatever a supervisor tells the user as it routes.
func wordsToPerson(res *agx.Response) string {
	words := res.Text()
	for _, part := range res.Messages[0].Content {
		if part.Type == agx.PartToolCall && part.Name == routeTool {
			words += "\n" + jsonx.Value(part.Arguments).Get("message_to_human").Text()
		}
	}
	return words
}

func (v *runView) showResult(ev agent.Event) {
	output := textx.Excerpt(ev.Part.Output, maxDetail)
	for _, attachment := range ev.Part.Content {
		output += " " + formatPart(attachment)
	}
	output = strings.TrimSpace(output)

	switch {
	case ev.Part.IsError:
		v.script.line(ev.Agent, "%s failed: %s", ev.Tool, output)
	case output == "":
		v.script.line(ev.Agent, "%s finished", ev.Tool)
	case ev.Tool == routeTool:
		// Its result is the agents' replies, which have been shown.
	default:
		v.script.line(ev.Agent, "%s gave: %s", ev.Tool, output)
	}
}

func (v *runView) showDecision(ev agent.Event) {
	sentence := ev.Tool + " " + decisionWords[ev.Action]
	if ev.By != "" {
		sentence += " by " + ev.By
	}
	v.script.line(ev.Agent, "%s", sentence)
}

// causeOf returns why a run ended or was delayed.
func causeOf(err *agx.Error, detail string) string {
	switch {
	case err == nil:
		return detail
	case detail == "":
		return err.Error()
	}
	return detail + ": " + err.Error()
}
