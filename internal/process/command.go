// Package process runs the programs behind tools and MCP servers, and tells whether a process on this machine has died.
//
// [Command] prepares a program, [Start] starts it, [Output] collects what it prints, and [Kill] ends it. [Self] and
// [Died] are separate from those: they let a process take over the run of one that crashed without waiting for its
// lease to lapse.
package process

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/secret"
)

// Command prepares a program to run with no shell and, on Unix, in a process group of its own. The caller passes it
// to [Start]. args holds the program and its arguments, and must not be empty.
//
// The program runs in dir, or in the current folder if dir is empty, and a relative path to it starts from there. It
// inherits the environment, less the variables that [secret.IsWithheld] takes and those in hidden. env is added last,
// and so can pass a secret on purpose.
func Command(args []string, dir string, env map[string]string, hidden []string) *exec.Cmd {
	cmd := exec.Command(programPath(args[0], dir), args[1:]...)
	cmd.Dir = dir

	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return secret.IsWithheld(name, value) || slices.Contains(hidden, name)
	})
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	useOwnGroup(cmd)
	return cmd
}

// programPath makes a relative path absolute, because systems differ on whether it starts from the child's folder or
// the parent's. A bare name is left to be found in PATH.
func programPath(program, dir string) string {
	isRelativePath := !filepath.IsAbs(program) && strings.ContainsAny(program, `/\`)
	if dir == "" || !isRelativePath {
		return program
	}
	absolute, err := filepath.Abs(filepath.Join(dir, program))
	if err != nil {
		return program
	}
	return absolute
}
