package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
)

// The exit statuses, which scripts rely on.
const (
	exitOK = 0
	// exitFailed says that a provider, the store or a run failed.
	exitFailed = 1
	// exitUsage says that the input or the set-up must be mended first.
	exitUsage = 2
	// exitWaiting says that a run waits for a person.
	exitWaiting = 3
	// exitCheckFailed says that an evaluation has completed with no error, and that an answer has failed a check.
	exitCheckFailed = 4
)

// exitStatus is the error of a command that has already said all there is to say, and only sets the status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// usageError returns an error that ends the program with exitUsage.
func usageError(format string, args ...any) error { return errs.Invalid("", format, args...) }

// exit reports a command's error, if it has one, and returns the exit status.
func (a *app) exit(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}

	a.report(err)
	if !a.parsed {
		a.note("Run '%s --help' for usage.", cmd.CommandPath())
		return exitUsage
	}
	if agx.AsError(err).BeforeSending() {
		return exitUsage
	}
	return exitFailed
}

// report prints an error, and whatever else it holds that a person would want to know.
func (a *app) report(err error) {
	a.note("agx: %v", err)

	e := agx.AsError(err)
	storeFailedToo := e.Kind != agx.KindStore && errors.Is(e.Err, agx.KindStore)
	replyWasUnusable := e.Kind == agx.KindBadOutput || e.Kind == agx.KindTruncated
	switch {
	case e.Kind == agx.KindMissingKey:
		a.note("To try it with no key, add --simulate.")
	case storeFailedToo:
		a.note("agx: %v", e.Err)
	case replyWasUnusable && e.Partial != nil:
		usage := e.Partial.Usage
		a.note("The reply (%d tokens in, %d out) was: %s", usage.PromptTokens(), usage.OutputTokens, e.Partial.Text())
	}
}
