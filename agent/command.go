package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/process"
)

const (
	maxCommandText   = 1 << 20
	maxCommandFile   = 20 << 20
	maxCommandErrors = 8 << 10
)

// Command is a program to run as a tool: set Tool.Run to its Run method.
//
// There is no shell. The arguments arrive as JSON on standard input, and standard
// output is the result: text, an image or a PDF. A status other than 0 is an
// error for the model. The environment gains AGX_RUN_ID, AGX_CALL_ID,
// AGX_IDEMPOTENCY_KEY and AGX_VALUES, and loses every variable whose name suggests a secret.
type Command struct {
	Args []string
	Dir  string
	// Env adds variables, and HideEnv removes more.
	Env     map[string]string
	HideEnv []string
	// MaxOutput is how many bytes of output are kept. The default is 1 MiB of text, or a file of 20 MiB.
	MaxOutput int
}

// Run runs the program, and kills it and its children when ctx ends.
func (c Command) Run(ctx context.Context, call Call) (Result, error) {
	if len(c.Args) == 0 {
		return Result{}, errors.New("the tool has no command")
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	values, _ := jsonx.Marshal(call.Values) // strings always encode
	cmd := process.Command(c.Args, c.Dir, c.Env, c.HideEnv)
	cmd.Env = append(cmd.Env, "AGX_RUN_ID="+call.Run, "AGX_CALL_ID="+call.ID, "AGX_IDEMPOTENCY_KEY="+call.IdempotencyKey, "AGX_VALUES="+string(values))
	stdout, stderr := &process.Output{Limit: cmp.Or(c.MaxOutput, maxCommandFile)}, &process.Output{Limit: maxCommandErrors}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(string(jsonx.Compact(jsonx.Value(call.Arguments)))+"\n"), stdout, stderr
	cmd.WaitDelay = time.Second // a child that it left behind may hold the pipes
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	defer context.AfterFunc(ctx, func() { process.Kill(cmd) })()
	err := cmd.Wait()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return c.result(stdout), nil
	case cmd.ProcessState == nil || !cmd.ProcessState.Exited() || ctx.Err() != nil:
		return Result{}, fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	return Result{Output: strings.TrimSpace(fmt.Sprintf("%v\n%s\n%s", err, stderr.Text(maxCommandErrors), stdout.Text(cmp.Or(c.MaxOutput, maxCommandText)))), IsError: true}, nil
}

func (c Command) result(stdout *process.Output) Result {
	data, dropped := stdout.Bytes()
	switch mediaType := media.Sniff(data); {
	case mediaType == "":
		return Result{Output: stdout.Text(cmp.Or(c.MaxOutput, maxCommandText))}
	case dropped > 0: // not an error, which would invite the model to repeat the action
		return Result{Output: fmt.Sprintf("Done, but its output (%s, %d bytes) is too large to attach.", mediaType, len(data)+dropped)}
	}
	return Result{Files: []agx.File{{Data: data}}}
}
