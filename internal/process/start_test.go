//go:build unix

package process_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/process"
)

const scriptVariable = "PROCESS_TEST_SCRIPT"

func TestMain(m *testing.M) {
	if script := os.Getenv(scriptVariable); script != "" {
		beParent(script)
		return
	}
	os.Exit(m.Run())
}

// beParent runs a script, and stays until it is killed. The script has the test's input as its descriptor 3.
func beParent(script string) {
	cmd := process.Command([]string{"sh", "-c", script}, "", nil, nil)
	cmd.Stdout = os.Stdout
	cmd.ExtraFiles = []*os.File{os.Stdin}
	wait, err := process.Start(cmd)
	if err != nil {
		panic(err)
	}
	fmt.Println("started")
	fmt.Println("ended", wait())
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
}

// killParentOf kills a script's parent once the two have printed so many lines, and then sends the script a line.
// It returns what was printed after that, when no process is left to print more.
func killParentOf(t *testing.T, script string, lines int) string {
	input, toScript, err := os.Pipe()
	check.NoError(t, err)
	defer toScript.Close()
	output, fromScript, err := os.Pipe()
	check.NoError(t, err)
	defer output.Close()

	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), scriptVariable+"="+script)
	parent.Stdin = input
	parent.Stdout = fromScript
	check.NoError(t, parent.Start())
	defer input.Close()
	fromScript.Close()

	printed := bufio.NewReader(output)
	for range lines {
		_, err := printed.ReadString('\n')
		check.NoError(t, err)
	}
	check.NoError(t, parent.Process.Kill())
	_ = parent.Wait()

	fmt.Fprintln(toScript, "still here")
	rest, err := io.ReadAll(printed)
	check.NoError(t, err)
	return string(rest)
}

func TestACommandDiesWithItsParent(t *testing.T) {
	const work = "echo ready; sleep 20; echo survived"
	for name, script := range map[string]string{
		"alone":            work,
		"a pipeline":       "(" + work + ") | cat",
		"a grandchild":     `sh -c '(` + work + `) & wait' & wait`,
		"ignoring signals": `trap '' TERM HUP INT IO; (` + work + `) & wait`,
		"closing its own":  `exec 0<&- 2>&- 3<&- 4<&- 5<&-; (` + work + `) & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check.Equal(t, "the later output", killParentOf(t, script, 2), "")
		})
	}
}

func TestWhatACommandLeavesRunningOutlivesTheParent(t *testing.T) {
	check.Equal(t, "the later output", killParentOf(t, `(read line <&3; echo "$line") &`, 2), "still here\n")
}

func TestACommandOutlivesTheThreadThatAskedForIt(t *testing.T) {
	cmd := process.Command([]string{"cat"}, "", nil, nil)
	input, err := cmd.StdinPipe()
	check.NoError(t, err)

	var wait func() error
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // and so the thread ends with the goroutine
		var err error
		wait, err = process.Start(cmd)
		started <- err
	}()
	check.NoError(t, <-started)

	_, err = input.Write(make([]byte, 1<<20))
	check.NoError(t, err)
	check.NoError(t, input.Close())
	check.NoError(t, wait())
}

func TestStartLeavesNoDescriptorOpen(t *testing.T) {
	countAfterUse := func() int {
		for _, program := range []string{"true", "./no-such-program"} {
			if wait, err := process.Start(process.Command([]string{program}, "", nil, nil)); err == nil {
				check.NoError(t, wait())
			}
		}
		open, err := os.ReadDir("/dev/fd")
		check.NoError(t, err)
		return len(open)
	}
	first := countAfterUse()
	check.Equal(t, "open descriptors", countAfterUse(), first)
}
