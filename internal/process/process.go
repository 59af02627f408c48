// Package process starts other programs safely, and tells whether a process on this machine is alive.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agx-framework/agx/internal/secret"
)

// Command prepares a program to run with no shell, in a process group of its
// own, and without this process's secrets. A relative path starts from dir.
func Command(args []string, dir string, env map[string]string, hidden []string) *exec.Cmd {
	program := args[0]
	if dir != "" && !filepath.IsAbs(program) && strings.ContainsAny(program, `/\`) {
		if absolute, err := filepath.Abs(filepath.Join(dir, program)); err == nil {
			program = absolute
		}
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return secret.IsName(name) || slices.Contains(hidden, name)
	})
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	isolate(cmd)
	return cmd
}

// machine tells apart hosts, their boots, and containers with process ids of their own.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.Join(strings.Fields(host+" "+string(boot)+" "+namespace), ",")
})

// Self names this process, for Died.
var Self = sync.OnceValue(func() string {
	started, _ := status(os.Getpid())
	return fmt.Sprintf("%s %d %s", machine(), os.Getpid(), started)
})

// Died reports whether a name from Self is of a process on this machine that has ended.
func Died(name string) bool {
	fields := strings.Split(name, " ")
	if len(fields) != 3 || fields[0] != machine() {
		return false
	}
	pid, err := strconv.Atoi(fields[1])
	if err != nil || pid <= 0 {
		return false
	}
	started, zombie := status(pid)
	return zombie || !exists(pid) || (started != "" && started != fields[2])
}

// status reads a process's start time, which tells it from a later one with its id. Only Linux has it.
func status(pid int) (started string, zombie bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 20 {
		return "", false
	}
	return fields[19], fields[0] == "Z"
}
