package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxFailuresShown is how many failed lines a summary names, and maxRemarkWidth how much it says of any line.
	maxFailuresShown = 10
	maxRemarkWidth   = 200
)

// resultTally gathers what a summary says of a batch's results. Nobody reads them all, so a reply that was cut short or
// a setting that was dropped would otherwise pass unseen.
type resultTally struct {
	firstFailures      []string
	failuresByKind     map[agx.ErrorKind]int
	incomplete, warned remarks
}

// remarks counts lines, and keeps what there is to say of the first.
type remarks struct {
	lines int
	first string
}

func (r *remarks) add(result batch.Result, text string) {
	r.lines++
	if r.lines == 1 {
		r.first = remarkOn(result, text)
	}
}

func remarkOn(result batch.Result, text string) string {
	place := fmt.Sprint("line ", result.Line)
	if result.File != "" {
		place += " (" + result.File + ")"
	}
	return textx.Excerpt(place+": "+text, maxRemarkWidth)
}

func (t *resultTally) add(result batch.Result) {
	if res := result.Response; res != nil {
		if res.Object.Status == agx.StatusIncomplete {
			t.incomplete.add(result, string(res.Object.StopReason))
		}
		if len(res.Warnings) > 0 {
			t.warned.add(result, res.Warnings[0].String())
		}
		return
	}
	if result.Error.Code == batch.CodeNotRun {
		return
	}

	if t.failuresByKind == nil {
		t.failuresByKind = map[agx.ErrorKind]int{}
	}
	t.failuresByKind[result.Error.Kind]++
	if len(t.firstFailures) < maxFailuresShown {
		t.firstFailures = append(t.firstFailures, remarkOn(result, result.Error.Error()))
	}
}

func (a *app) noteTally(t *resultTally) {
	if t.incomplete.lines > 0 {
		a.note("  incomplete replies %d, the first in %s", t.incomplete.lines, t.incomplete.first)
	}
	if t.warned.lines > 0 {
		a.note("  replies with warnings %d, the first in %s", t.warned.lines, t.warned.first)
	}
	for _, failure := range t.firstFailures {
		a.note("  %s", failure)
	}
	if len(t.firstFailures) == maxFailuresShown {
		var kinds []string
		for _, kind := range slices.Sorted(maps.Keys(t.failuresByKind)) {
			kinds = append(kinds, fmt.Sprintf("%s %d", kind, t.failuresByKind[kind]))
		}
		a.note("  all failures: %s", strings.Join(kinds, ", "))
	}
}
