package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
)

// fullAt is the share of the model's window, in percent, at which old turns are summarised.
const fullAt = 80

const summaryInstructions = "Summarise this transcript for the agent that will carry on the work without it. " +
	"Keep the goal, decisions, exact names, numbers and ids, every action already taken with its result, and what is left to do."

func (t *thread) cut() int { return max(cmp.Or(t.checkpoint, &entry{}).Cut, 0) }

// nextCut returns how many messages a summary is due for, or 0.
func (t *thread) nextCut(history []agx.Message, window int) int {
	switch {
	case t.overflowed:
		return t.cutAfterOverflow(history)
	case window > 0 && t.size*100 >= window*fullAt:
		return t.cutFor(history)
	}
	return 0
}

// cutAfterOverflow also gives up the newest results when nothing else is left,
// since one that is larger than the window would fail the run on every resume.
func (t *thread) cutAfterOverflow(history []agx.Message) int {
	cut := t.cutFor(history)
	if cut == 0 && len(history) > t.cut() && history[len(history)-1].Role == agx.RoleTool {
		return len(history)
	}
	return cut
}

// cutFor keeps about the last quarter of what is being sent. It cuts just
// before an assistant's turn, so that calls stay with their results.
func (t *thread) cutFor(history []agx.Message) int {
	total := 0
	for _, m := range history[min(t.cut(), len(history)):] {
		total += weight(m.Content)
	}
	cut, kept := 0, 0
	for i := len(history) - 1; i > t.cut()+1; i-- {
		if kept += weight(history[i].Content); cut > 0 && kept > total/4 {
			break
		}
		if history[i].Role == agx.RoleAssistant {
			cut = i
		}
	}
	return cut
}

func weight(parts []agx.Part) int {
	const attachment = 4000 // about what an image's tokens would be as text
	size := 0
	for _, p := range parts {
		size += len(p.Text) + len(p.Arguments) + len(p.Output) + min(len(p.ImageURL)+len(p.FileURL), attachment) + weight(p.Content)
	}
	return size
}

// summaryRequest shows the old turns as plain text, shortened evenly if they would not fit the window.
func (t *thread) summaryRequest(history []agx.Message, cut, window int) []agx.Message {
	var lines []string
	for _, m := range history[t.cut():cut] {
		for _, p := range m.Content {
			switch p.Type {
			case agx.PartText, agx.PartJSON:
				lines = append(lines, string(m.Role)+": "+p.Text)
			case agx.PartToolCall:
				lines = append(lines, "call of "+p.Name+": "+p.Arguments)
			case agx.PartToolResult:
				lines = append(lines, "result: "+p.Output)
			case agx.PartImage, agx.PartFile:
				lines = append(lines, string(m.Role)+" attached a file "+p.Name)
			}
		}
	}
	const bytesPerToken = 2 // a low estimate, which leaves room for the summary
	if room := cmp.Or(window, 32_000) * bytesPerToken; len(strings.Join(lines, "\n")) > room {
		for i, share := 0, room/len(lines); i < len(lines); i++ {
			if len(lines[i]) > share {
				lines[i] = strings.ToValidUTF8(lines[i][:share], "") + " […]"
			}
		}
	}
	if t.checkpoint != nil { // never shortened: it is all that is left of the turns before
		lines = slices.Insert(lines, 0, "Summary so far: "+t.checkpoint.Summary)
	}
	return []agx.Message{agx.System(summaryInstructions), agx.User(strings.Join(lines, "\n"))}
}

// view returns what is sent of a history: after a checkpoint, the task, the summary and the turns since.
func (t *thread) view(history []agx.Message) []agx.Message {
	if t.checkpoint == nil || t.cut() <= 0 || t.cut() > len(history) {
		return history
	}
	opening := agx.Message{Role: agx.RoleUser}
	first := len(history) - len(t.messages) // this run's first message
	if first < t.cut() {
		opening.Content = slices.Clip(history[first].Content)
	}
	opening.Content = append(opening.Content, agx.Part{Type: agx.PartText, Text: "A summary of the work so far:\n" + t.checkpoint.Summary})
	for i := t.cut(); i < first+t.plainBefore; i++ {
		history[i].Content = slices.DeleteFunc(slices.Clone(history[i].Content), func(p agx.Part) bool { return p.Type == agx.PartReasoning })
	}
	return append([]agx.Message{opening}, history[t.cut():]...)
}
