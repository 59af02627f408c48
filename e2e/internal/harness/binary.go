// Package harness builds the agx command, and runs it as real processes on loopback.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// Root returns the checkout's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var buildFolder string

var build = sync.OnceValues(func() (_ string, err error) {
	if buildFolder, err = os.MkdirTemp("", "agx-build"); err != nil {
		return "", err
	}
	path := filepath.Join(buildFolder, "agx")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/agx")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building agx: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of agx: AGX_BINARY if that is set, and else one built on the first call.
func Binary() (string, error) {
	if path := os.Getenv("AGX_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return build()
}

// RemoveBinary deletes what Binary built. Call it last, as in TestMain.
func RemoveBinary() { os.RemoveAll(buildFolder) }
