package teamfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

const defaultGuardTimeout = time.Minute

func (b *builder) addGuards(team *agent.Team) (err error) {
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
		g := commandGuard{name: name, program: b.program(e), timeout: cmp.Or(time.Duration(e.Timeout), defaultGuardTimeout)}
		guards = append(guards, g.check)
	}
	return guards, nil
}

// commandGuard gives a program the message, and takes an exit status other than 0 for a refusal.
type commandGuard struct {
	name    string
	program agent.Command
	timeout time.Duration
}

func (g commandGuard) check(ctx context.Context, step agent.Step, message agx.Message) error {
	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()

	whole, _ := message.MarshalJSON() // it cannot fail
	var input jsonx.Writer
	input.Open('{').Field("text", message.Text()).Key("message").Raw(whole).Close('}')
	result, err := g.program.Run(ctx, agent.Call{
		Run:          step.Run,
		Owner:        step.Owner,
		Conversation: step.Conversation,
		Values:       step.Values,
		Arguments:    input.Buf,
	})
	if err != nil { // it was killed, or could not be started
		return fmt.Errorf("%w: %s: %w", agent.ErrUnknownOutcome, g.name, err)
	}
	if !result.IsError {
		return nil
	}
	_, printed, _ := strings.Cut(result.Output, "\n") // the first line is the exit status
	return errors.New(cmp.Or(strings.TrimSpace(printed), g.name+" gave no reason"))
}
