package main

import (
	"fmt"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// runView shows a run: its events as JSON, or its progress on standard error and its answer on standard output.
type runView struct {
	*app
	flags agentFlags
	// live prints words as they come, and replay also prints what the user said.
	live, replay bool
	// speaker is the agent whose words are being printed. Until it ends, other agents' lines wait in held.
	speaker string
	held    []string
	// unprinted holds the words so far of the agents that are not the speaker.
	unprinted map[string]string
	// lastReply is the last text that was shown.
	lastReply string
}

func (a *app) newRunView(f agentFlags) *runView {
	return &runView{app: a, flags: f, live: isTerminal(a.stderr), unprinted: map[string]string{}}
}

// indented keeps a model's later lines from passing for another agent's, or for AGX's own.
func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

func (v *runView) line(agentName, format string, args ...any) {
	v.held = append(v.held, agentName+": "+indented(strings.TrimSpace(fmt.Sprintf(format, args...))))
	if v.speaker == "" {
		v.endSpeech()
	}
}

func (v *runView) speak(agentName, words string) {
	if v.unprinted[agentName] += words; v.speaker == "" {
		v.speaker = agentName
		fmt.Fprint(v.stderr, printable(agentName), ": ")
	}
	if v.speaker == agentName {
		fmt.Fprint(v.stderr, printable(indented(v.unprinted[agentName])))
		delete(v.unprinted, agentName)
	}
}

func (v *runView) endSpeech() {
	if v.speaker != "" {
		v.note("")
	}
	for _, line := range v.held {
		v.note("%s", line)
	}
	v.speaker, v.held = "", nil
}

// withdraw marks words that were printed and will not be part of a reply.
func (v *runView) withdraw(agentName string) {
	if delete(v.unprinted, agentName); v.speaker == agentName {
		fmt.Fprint(v.stderr, " [cut off]")
		v.endSpeech()
	}
}

var decisionWords = map[agent.Action]string{
	agent.Approve: "was approved", agent.Deny: "was denied", agent.Supply: "was given its result", agent.Fail: "was marked as failed", agent.Retry: "is to run again",
}

func (v *runView) show(ev agent.Event) {
	if v.flags.asJSON {
		_ = printLine(v.stdout, ev) // the run matters more than its reader
		return
	}
	switch ev.Name {
	case agent.RunStarted:
		v.note("Run %s", ev.Run)
	case agx.TextDelta, agent.RouteMessageDelta:
		if v.live {
			v.speak(ev.Agent, ev.Part.Text)
		}
	case agx.StreamReset, agent.ModelFailed:
		v.withdraw(ev.Agent)
	case agent.UserMessage:
		if len(ev.Attempts) > 0 {
			v.line("transcript", "%s", ev.Response.Text())
		} else if v.replay {
			v.line("user", "%s", ev.Response.Text())
		}
	case agent.ModelReplied:
		v.showReply(ev)
	case agent.RouteStarted:
		v.line(ev.Agent+" → "+strings.Join(ev.Route.Next, ", "), "%s", textx.Excerpt(ev.Route.Instructions, 200))
	case agent.ToolStarted:
		v.line(ev.Agent, "runs %s %s", ev.Tool, textx.Excerpt(string(ev.Arguments), 200))
	case agent.ToolFinished:
		v.showResult(ev)
	case agent.RunDecided:
		v.line(ev.Agent, "%s %s%s", ev.Tool, decisionWords[ev.Action], strings.TrimSuffix(" by "+ev.By, " by "))
	case agent.RunCheckpoint:
		v.line(ev.Agent, "summarised its older turns")
	}
}

func (v *runView) showResult(ev agent.Event) {
	output := textx.Excerpt(ev.Part.Output, 200)
	for _, attachment := range ev.Part.Content {
		output += " " + describePart(attachment)
	}
	switch output = strings.TrimSpace(output); {
	case ev.Part.IsError:
		v.line(ev.Agent, "%s failed: %s", ev.Tool, output)
	case output == "":
		v.line(ev.Agent, "%s finished", ev.Tool)
	case ev.Tool != "route":
		v.line(ev.Agent, "%s gave: %s", ev.Tool, output)
	}
}

func (v *runView) showReply(ev agent.Event) {
	if ev.Response == nil {
		return
	}
	v.lastReply = ev.Response.Text()
	text := v.lastReply
	for _, p := range ev.Response.Messages[0].Content {
		if p.Type == agx.PartToolCall && p.Name == "route" {
			text += "\n" + jsonx.Value(p.Arguments).Get("message_to_human").Text()
		}
	}
	if delete(v.unprinted, ev.Agent); v.speaker == ev.Agent {
		v.endSpeech()
	} else if !textx.Blank(text) {
		v.line(ev.Agent, "%s", text)
	}
	for _, w := range ev.Response.Warnings {
		if w.Code != agx.WarnSimulated { // the cost says so
			v.line(ev.Agent, "warning: %s", w)
		}
	}
}
