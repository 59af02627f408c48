package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
)

// When an agent's history nears its model's window, the older turns are summarised. A cut is the number of messages,
// from the start of the full history, that a summary stands for. The journal keeps them all: only what is sent changes.

const (
	// fullAt is the share of the model's window, in percent, at which old turns are summarised.
	fullAt = 80
	// assumedWindow stands in for the window of a model that the catalogue does not know.
	assumedWindow = 32_000
	// bytesPerToken is a low estimate, which leaves room for the summary.
	bytesPerToken = 2
	// attachmentWeight is about how many bytes of text take as many tokens as an image.
	attachmentWeight = 4000
)

const summaryInstructions = "Summarise this transcript for the agent that will carry on the work without it. " +
	"Keep the goal, decisions, exact names, numbers and ids, every action already taken with its result, " +
	"and what is left to do."

// lastCut returns the cut of the thread's latest summary, or 0.
func (t *thread) lastCut() int {
	if t.checkpoint == nil {
		return 0
	}
	return max(t.checkpoint.Cut, 0)
}

// nextCut returns the cut that a summary is due for, or 0.
func (t *thread) nextCut(history []agx.Message, window int) int {
	switch {
	case t.overflowed:
		return t.cutAfterOverflow(history)
	case window > 0 && t.tokens*100 >= window*fullAt:
		return t.usualCut(history)
	}
	return 0
}

// cutAfterOverflow also gives up the newest results when nothing else is left,
// since one that is larger than the window would fail the run on every resume.
func (t *thread) cutAfterOverflow(history []agx.Message) int {
	cut := t.usualCut(history)
	if cut == 0 && len(history) > t.lastCut() && history[len(history)-1].Role == agx.RoleTool {
		return len(history)
	}
	return cut
}

// usualCut keeps about the last quarter of what is being sent, and at least the agent's last turn. It cuts just before
// a turn of the agent's, so that calls stay with their results. It returns 0 if there is too little to summarise.
func (t *thread) usualCut(history []agx.Message) int {
	total := 0
	for _, m := range history[min(t.lastCut(), len(history)):] {
		total += weight(m.Content)
	}
	cut, kept := 0, 0
	for i := len(history) - 1; i > t.lastCut()+1; i-- {
		kept += weight(history[i].Content)
		if cut > 0 && kept > total/4 {
			break
		}
		if history[i].Role == agx.RoleAssistant {
			cut = i
		}
	}
	return cut
}

// weight estimates how much of a window some parts take, in bytes of text.
func weight(parts []agx.Part) int {
	size := 0
	for _, p := range parts {
		size += len(p.Text) + len(p.Arguments) + len(p.Output)
		size += min(len(p.ImageURL)+len(p.FileURL), attachmentWeight)
		size += weight(p.Content)
	}
	return size
}

// summaryRequest asks for a summary of the turns from the last cut to this one, which it shows as plain text.
func (t *thread) summaryRequest(history []agx.Message, cut, window int) []agx.Message {
	lines := transcriptOf(history[t.lastCut():cut])
	shortenEvenly(lines, cmp.Or(window, assumedWindow)*bytesPerToken)
	if t.checkpoint != nil { // never shortened: it is all that is left of the turns before
		lines = slices.Insert(lines, 0, "Summary so far: "+t.checkpoint.Summary)
	}
	return []agx.Message{agx.System(summaryInstructions), agx.User(strings.Join(lines, "\n"))}
}

func transcriptOf(messages []agx.Message) []string {
	var lines []string
	for _, m := range messages {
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
	return lines
}

// shortenEvenly cuts each line to an equal share of the room, if together they would not fit.
func shortenEvenly(lines []string, room int) {
	if len(strings.Join(lines, "\n")) <= room {
		return
	}
	share := room / len(lines)
	for i, line := range lines {
		if len(line) > share {
			lines[i] = strings.ToValidUTF8(line[:share], "") + " […]"
		}
	}
}

// withSummary returns what is sent of the thread's full history, which it may
// change. After a summary, that is the task, the summary and the turns since the cut.
func (t *thread) withSummary(history []agx.Message) []agx.Message {
	cut := t.lastCut()
	if cut == 0 || cut > len(history) {
		return history
	}
	opening := agx.Message{Role: agx.RoleUser}
	task := len(history) - len(t.messages) // the index of this run's first message
	if task < cut {
		opening.Content = slices.Clip(history[task].Content)
	}
	summary := agx.Part{Type: agx.PartText, Text: "A summary of the work so far:\n" + t.checkpoint.Summary}
	opening.Content = append(opening.Content, summary)

	// Reasoning is signed together with the history before it, so what predates the summary would be refused.
	isReasoning := func(p agx.Part) bool { return p.Type == agx.PartReasoning }
	for i := cut; i < task+t.messagesAtCheckpoint; i++ {
		history[i].Content = slices.DeleteFunc(slices.Clone(history[i].Content), isReasoning)
	}
	return append([]agx.Message{opening}, history[cut:]...)
}
