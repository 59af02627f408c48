package teamfile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

const defaultGuardTimeout = time.Minute

func (b *builder) addGuards(team *agent.Team) (err error) {
	for side, list := range member(b.text, "guards").Members() {
		if !list.Present() { // it looks like a guard, and would be none
			return errs.Invalid("guards."+side, "name a tool, or leave the key out")
		}
	}
	team.InputGuards, err = b.guards(b.file.Guards.Input, "guards.input")
	if err != nil {
		return err
	}
	team.OutputGuards, err = b.guards(b.file.Guards.Output, "guards.output")
	return err
}

func (b *builder) guards(list names, path string) ([]agent.Guard, error) {
	var guards []agent.Guard
	for i, name := range list {
		usedAt := fmt.Sprintf("%s[%d]", path, i)
		e, found := b.file.Tools[name]
		switch {
		case !found:
			return nil, errs.Invalid(usedAt, "no tool is named %q%s", name, textx.Suggest(name, sortedKeys(b.file.Tools)))
		case len(e.Command) == 0 || e.Approval || e.ApprovalWhen != nil || e.External || e.Asks:
			return nil, errs.Invalid(usedAt, "a guard is a tool with a command, and cannot wait for anyone")
		}
		if err := e.check("tools." + name); err != nil {
			return nil, err
		}
		guards = append(guards, withTimeout(cmp.Or(time.Duration(e.Timeout), defaultGuardTimeout), b.program(e).Guard))
	}
	return guards, nil
}

func withTimeout(timeout time.Duration, guard agent.Guard) agent.Guard {
	return func(ctx context.Context, step agent.Step, message agx.Message) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return guard(ctx, step, message)
	}
}
