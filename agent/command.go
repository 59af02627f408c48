package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/secret"
)

// How many bytes of a command's output are kept, by default.
const (
	maxCommandOutput = 20 << 20
	maxCommandErrors = 8 << 10
)

// Command is a program to run as a tool: set Tool.Run to its Run method.
//
// There is no shell. The arguments arrive as JSON on standard input, and standard
// output is the result: text, an image or a PDF. A status other than 0 is an
// error for the model. The environment gains AGX_RUN_ID, AGX_CALL_ID, AGX_OWNER, AGX_CONVERSATION_ID,
// AGX_IDEMPOTENCY_KEY and AGX_VALUES, and loses every variable whose name suggests a secret,
// that leads to a database, as DATABASE_URL and PGHOST do, or that holds a URL with a password.
//
// The secrets that can be recognised in Args, Env and this process's environment are
// masked in the text that the program prints. A file is passed on as it is.
type Command struct {
	// Args is the program and its arguments. A program with a relative path is found from Dir.
	Args []string
	// Dir is the folder to run it in. Empty means this process's.
	Dir string
	// Env adds variables, also those that would not be inherited.
	Env map[string]string
	// HideEnv names more variables to remove, whose values are masked too.
	HideEnv []string
	// MaxOutput is how many bytes of output are kept. The default is 20 MiB.
	MaxOutput int
	// Asks lets the program put a question to the user, as [Ask] does: it prints the question, and exits with status 3.
	// It is then run again, with all the call's answers so far in AGX_ANSWERS, as [{"question":…,"answer":…}].
	Asks bool
}

// exitAsks is the status with which a program asks. The command agx has the same for a run that waits.
const exitAsks = 3

// Run runs the program, and kills it and its children when ctx ends. If the
// program is killed, by that or by anything else, the error is an ErrUnknownOutcome.
// On Unix they are also killed if this process dies while the program runs.
func (c Command) Run(ctx context.Context, call Call) (Result, error) {
	ended, err := c.execute(ctx, call)
	switch {
	case err != nil:
		return Result{}, err
	case ended.failure == nil:
		return resultOfCommand(ended.stdout, &ended.secrets), nil
	case c.Asks && ended.status == exitAsks:
		_, err := Ask(ctx, ended.words())
		return Result{}, err
	}
	printed := ended.stdout.Text(ended.stdout.Limit, ended.secrets.RedactStart)
	output := fmt.Sprintf("%v\n%s\n%s", ended.failure, ended.complaint(), printed)
	return Result{Output: strings.TrimSpace(output), IsError: true}, nil
}

// exitCannotRun is the first of the statuses with which a shell says that a program could not be run, or was killed.
const exitCannotRun = 126

// Guard is a [Guard] that gives the program {"text":…,"message":…}, and waits for as long as ctx allows. A status from
// 1 to 125 refuses the message, and standard output is the reason. With any other failure the guard could not tell.
func (c Command) Guard(ctx context.Context, step Step, message agx.Message) error {
	whole, _ := message.MarshalJSON() // it cannot fail
	var input jsonx.Writer
	input.Open('{').Field("text", message.Text()).Key("message").Raw(whole).Close('}')
	call := Call{Run: step.Run, Owner: step.Owner, Conversation: step.Conversation, Values: step.Values}
	call.Arguments = input.Buf

	ended, err := c.execute(ctx, call)
	switch {
	case errors.Is(err, ErrUnknownOutcome):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	case ended.failure == nil:
		return nil
	case ended.status >= exitCannotRun:
		return fmt.Errorf("%w: %w: %s", ErrUnknownOutcome, ended.failure, ended.complaint())
	}
	if complaint := ended.complaint(); complaint != "" {
		slog.WarnContext(ctx, "agent: a guard refuses a message", "run", step.Run, "stderr", complaint)
	}
	return errors.New(cmp.Or(ended.words(), "it gave no reason"))
}

// exit is how a program ended by itself.
type exit struct {
	// failure is nil for the status 0.
	failure        error
	status         int
	stdout, stderr *process.Output
	secrets        secret.Set
}

// words returns the start of standard output, for the user.
func (e *exit) words() string {
	return strings.TrimSpace(e.stdout.Text(maxCommandErrors, e.secrets.RedactStart))
}

func (e *exit) complaint() string { return e.stderr.Text(maxCommandErrors, e.secrets.RedactErrorStart) }

// execute returns an error if the program could not be started, or was killed.
func (c Command) execute(ctx context.Context, call Call) (*exit, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("the tool has no command")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ended := &exit{
		stdout: &process.Output{Limit: cmp.Or(c.MaxOutput, maxCommandOutput)},
		stderr: &process.Output{Limit: maxCommandErrors},
	}
	cmd := c.prepare(call)
	if c.Asks {
		answers, _ := jsonx.Marshal(takeAnswers(ctx)) // strings always encode
		cmd.Env = append(cmd.Env, "AGX_ANSWERS="+string(answers))
	}
	cmd.Stdout = ended.stdout
	cmd.Stderr = ended.stderr
	wait, err := process.Start(cmd)
	if err != nil {
		return nil, err
	}
	process.ReportStart(ctx, cmd)
	spare := context.AfterFunc(ctx, func() { process.Kill(cmd) })
	defer spare()
	ended.secrets.AddProgram(c.Args, c.Env, c.HideEnv)

	err = wait()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return ended, nil
	case cmd.ProcessState == nil || !cmd.ProcessState.Exited() || ctx.Err() != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	ended.failure = err
	ended.status = cmd.ProcessState.ExitCode()
	return ended, nil
}

func (c Command) prepare(call Call) *exec.Cmd {
	values, _ := jsonx.Marshal(call.Values) // strings always encode
	cmd := process.Command(c.Args, c.Dir, c.Env, c.HideEnv)
	cmd.Env = append(cmd.Env,
		"AGX_RUN_ID="+call.Run,
		"AGX_CALL_ID="+call.ID,
		"AGX_OWNER="+call.Owner,
		"AGX_CONVERSATION_ID="+call.Conversation,
		"AGX_IDEMPOTENCY_KEY="+call.IdempotencyKey,
		"AGX_VALUES="+string(values),
	)
	cmd.Stdin = bytes.NewReader(append(jsonx.Compact(jsonx.Value(call.Arguments)), '\n'))
	cmd.WaitDelay = time.Second // a child that it left behind may hold the pipes
	return cmd
}

func resultOfCommand(stdout *process.Output, secrets *secret.Set) Result {
	data, dropped := stdout.Bytes()
	switch mediaType := media.Sniff(data); {
	case mediaType == "":
		return Result{Output: stdout.Text(stdout.Limit, secrets.RedactStart)}
	case dropped > 0: // not an error, which would invite the model to repeat the action
		size := len(data) + dropped
		return Result{Output: fmt.Sprintf("Done, but its output (%s, %d bytes) is too large to attach.", mediaType, size)}
	}
	return Result{Files: []agx.File{{Data: data}}}
}
