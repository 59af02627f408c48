package main

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agx-framework/agx/internal/check"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check.NoError(t, err)
	t.Cleanup(func() { keyboard.Close() })
	check.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	check.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestALineTypedAheadApprovesNothing(t *testing.T) {
	supportDesk(t)
	keyboard, terminal := openTerminal(t)
	_, err := keyboard.WriteString("Hi\nrefund {\"usd\":500}\ny\n/exit\n")
	check.NoError(t, err)

	var output bytes.Buffer
	a := &app{stdin: terminal, stdout: &output, stderr: &output}
	check.Equal(t, "the status", a.execute(t.Context(), []string{"agent", "chat", "team.yaml"}), exitWaiting)
	check.Contains(t, output.String(), "Heard: y")
	ledgerHas(t, 0)
}
