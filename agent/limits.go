package agent

import (
	"cmp"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// Limits bounds a whole run, over all its agents. A zero field takes its default, and none may be negative.
//
// They are checked before each step, so the steps that are already in flight can pass
// them. A run that reaches one stops, and can be resumed with a higher limit.
type Limits struct {
	// Steps bounds the turns and the summaries. The default is 50, and for a workflow, whose steps count too, none.
	// The count begins again at a message that is read while a call waits.
	Steps int
	// Tokens bounds the tokens in and out. It has no default.
	Tokens int
	// USD bounds the cost, and refuses a model with no price or a hosted tool with no fee. It has no default.
	USD agx.USD
	// Time bounds the time that processes work on the run, so waiting does not count. It has no default.
	Time time.Duration
	// Repeats is how often an agent may take the same steps in a row, or be handed the user for one message.
	// The default is 3, and the least is 2.
	Repeats int
	// Parallel bounds the tools that run at once, and more wait their turn. The default is 8, and 64 for a workflow.
	Parallel int
	// Outage bounds how long a managed run waits for a failure to pass, before it fails. The default is an hour.
	Outage time.Duration
}

var defaultLimits = Limits{Steps: 50, Repeats: 3, Parallel: 8, Outage: time.Hour}

type limitsJSON struct {
	Steps    int            `json:"steps,omitzero"`
	Tokens   int            `json:"tokens,omitzero"`
	USD      agx.USD        `json:"usd,omitzero"`
	Time     jsonx.Duration `json:"time,omitzero"`
	Repeats  int            `json:"repeats,omitzero"`
	Parallel int            `json:"parallel,omitzero"`
	Outage   jsonx.Duration `json:"outage,omitzero"`
}

// MarshalJSON writes the limits that are set, with times as in "5m0s".
func (l Limits) MarshalJSON() ([]byte, error) {
	return jsonx.Marshal(limitsJSON{
		Steps:    l.Steps,
		Tokens:   l.Tokens,
		USD:      l.USD,
		Time:     jsonx.Duration(l.Time),
		Repeats:  l.Repeats,
		Parallel: l.Parallel,
		Outage:   jsonx.Duration(l.Outage),
	})
}

// UnmarshalJSON reads what MarshalJSON writes. It refuses unknown keys: a misspelt limit would be no limit.
func (l *Limits) UnmarshalJSON(data []byte) error {
	var read limitsJSON
	err := jsonx.UnmarshalStrict(data, &read)
	*l = Limits{
		Steps:    read.Steps,
		Tokens:   read.Tokens,
		USD:      read.USD,
		Time:     time.Duration(read.Time),
		Repeats:  read.Repeats,
		Parallel: read.Parallel,
		Outage:   time.Duration(read.Outage),
	}
	return err
}

// or fills l's zero fields from other.
func (l Limits) or(other Limits) Limits {
	return Limits{
		Steps:    cmp.Or(l.Steps, other.Steps),
		Tokens:   cmp.Or(l.Tokens, other.Tokens),
		USD:      cmp.Or(l.USD, other.USD),
		Time:     cmp.Or(l.Time, other.Time),
		Repeats:  cmp.Or(l.Repeats, other.Repeats),
		Parallel: cmp.Or(l.Parallel, other.Parallel),
		Outage:   cmp.Or(l.Outage, other.Outage),
	}
}

func (l Limits) check() error {
	if min(l.Steps, l.Tokens, l.Repeats, l.Parallel) < 0 || min(l.Time, l.Outage) < 0 || l.Repeats == 1 {
		return errs.Invalid("limits", "a limit cannot be negative, and repeats is at least 2")
	}
	return nil
}

// spentBy returns the entry that stops a run or a called team whose totals have reached a limit that is set, or nil.
func (l Limits) spentBy(who string, totals store.Totals) *entry {
	spent := totals.USD.Add(totals.SimulatedUSD)
	switch {
	case l.Tokens > 0 && totals.Tokens() >= l.Tokens:
		detail := fmt.Sprintf("%s has used %d tokens, and its limit is %d", who, totals.Tokens(), l.Tokens)
		return stoppedBy(ReasonTokens, detail)
	case !l.USD.IsZero() && spent.Compare(l.USD) >= 0:
		return stoppedBy(ReasonUSD, fmt.Sprintf("%s has spent $%s, and its limit is $%s", who, spent, l.USD))
	}
	return nil
}

// progress is how far a run or a called team has come.
type progress struct {
	steps  int
	totals store.Totals
	worked time.Duration
}

// reachedBy is spentBy for all the limits that rule out another turn for a thread.
func (l Limits) reachedBy(who string, p progress, t *thread) *entry {
	if l.Steps > 0 && p.steps >= l.Steps {
		return stoppedBy(ReasonSteps, fmt.Sprintf("%s has reached its step limit of %d", who, l.Steps))
	}
	if stop := l.spentBy(who, p.totals); stop != nil {
		return stop
	}
	switch {
	case l.Time > 0 && p.worked >= l.Time:
		return l.outOfTime(who)
	case l.Repeats > 0 && t.timesHanded() >= l.Repeats:
		return stoppedBy(ReasonLoop, fmt.Sprintf("%s was handed the user %d times for one message", t.agent, l.Repeats))
	case l.Repeats > 0 && t.isLooping(l.Repeats):
		return stoppedBy(ReasonLoop, fmt.Sprintf("%s has taken the same steps %d times in a row", t.agent, l.Repeats))
	}
	return nil
}

func (l Limits) outOfTime(who string) *entry {
	return stoppedBy(ReasonTime, fmt.Sprintf("%s has worked for its limit of %s", who, l.Time))
}
