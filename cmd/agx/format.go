package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

func formatTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func formatSecond(t time.Time) string { return t.Local().Format(time.DateTime) }

// formatLimit leaves a table's cell empty for 0, which stands for none or for unknown.
func formatLimit(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// formatPairs returns name=value for each, sorted by name. A value that is more than a plain word is quoted.
func formatPairs(pairs map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		words = append(words, name+"="+shellWord(pairs[name]))
	}
	return strings.Join(words, ",")
}

func formatCost(cost *agx.Cost) string {
	if cost == nil {
		return "unknown"
	}
	return "$" + cost.USD.String()
}

func formatRunStatus(run *agent.Run) string {
	switch {
	case run.Reason != "":
		return fmt.Sprintf("%s (%s)", run.Status, run.Reason)
	case run.Status == agent.StatusQueued && run.WakeAt.After(time.Now()):
		return "queued (sleeps until " + formatSecond(run.WakeAt) + ")"
	}
	return string(run.Status)
}

// formatPart returns a part's text, or says in brackets what else it is.
func formatPart(part agx.Part) string {
	switch part.Type {
	case agx.PartText, agx.PartJSON:
		return part.Text
	case agx.PartReasoning:
		return "[reasoning] " + part.Text
	case agx.PartToolCall:
		return fmt.Sprintf("[call %s] %s %s", part.CallID, part.Name, part.Arguments)
	case agx.PartToolResult:
		if part.IsError {
			return fmt.Sprintf("[error %s] %s", part.CallID, part.Output)
		}
		return fmt.Sprintf("[result %s] %s", part.CallID, part.Output)
	case agx.PartImage, agx.PartFile:
		if mediaType, data := part.Media(); data != nil {
			return strings.TrimSpace(fmt.Sprintf("[%s, %d bytes] %s", mediaType, len(data), part.Name))
		}
	}
	return strings.TrimSpace(fmt.Sprintf("[%s] %s", part.Type, part.ImageURL+part.FileURL))
}

// indentRest indents every line but the first. That keeps a model's later lines from passing for another agent's, or
// for AGX's own.
func indentRest(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }
