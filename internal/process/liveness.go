package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
)

// Self returns this process's name, for [Died]. It has three fields, separated by spaces: the machine, the process id
// and the start time. Names are stored with leases, so their form must not change.
var Self = sync.OnceValue(func() string { return Name(os.Getpid()) })

// Name is [Self] for any process on this machine.
func Name(pid int) string {
	started, _ := status(pid)
	return fmt.Sprintf("%s %d %s", machine(), pid, started)
}

// machine tells apart hosts, their boots, and containers with process ids of their own.
// What a system cannot say is left out.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	words := strings.Fields(host + " " + string(boot) + " " + namespace)
	return strings.Join(words, ",")
})

// Died reports whether a name from [Self] is of a process that is known to have ended.
// It reports false for a process on another machine, and for a name that it cannot read.
func Died(name string) bool {
	lives, known := lookUp(name)
	return known && !lives
}

// Lives reports whether a name is of a process that is known to be running. It is false where [Died] cannot tell.
func Lives(name string) bool {
	lives, _ := lookUp(name)
	return lives
}

func lookUp(name string) (lives, known bool) {
	fields := strings.Split(name, " ")
	if len(fields) != 3 || fields[0] != machine() {
		return false, false
	}
	pid, err := strconv.Atoi(fields[1])
	if err != nil || pid <= 0 {
		return false, false
	}

	started, zombie := status(pid)
	pidWasReused := started != "" && started != fields[2]
	return !zombie && !pidWasReused && exists(pid), true
}

// The places of fields in /proc/PID/stat, counted from the one after the program's name.
const (
	stateField     = 0
	startTimeField = 19
)

// status returns a process's start time, which tells it from a later one with the same id, and whether it has ended
// but not been waited for. Only Linux has these; elsewhere the results are zero.
func status(pid int) (started string, zombie bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return "", false
	}

	// The program's name is in parentheses, and may itself hold spaces and parentheses.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) <= startTimeField {
		return "", false
	}
	return fields[startTimeField], fields[stateField] == "Z"
}
