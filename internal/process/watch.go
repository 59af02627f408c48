package process

import (
	"context"
	"os/exec"
)

type watcherKey struct{}

// WithWatcher has [ReportStart] pass on the [Name] of each program that is started under the context.
func WithWatcher(ctx context.Context, watch func(name string)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watch)
}

// ReportStart tells the context's watcher, if it has one, of a command that has started.
func ReportStart(ctx context.Context, cmd *exec.Cmd) {
	if watch, ok := ctx.Value(watcherKey{}).(func(string)); ok {
		watch(Name(cmd.Process.Pid))
	}
}
