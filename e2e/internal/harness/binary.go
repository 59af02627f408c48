// Package harness builds the agx command, and runs it as real processes on loopback.
//
// Begin at [Serve] and [Work], or in a test at [Start]. A package that uses them, or [Binary], calls [RemoveBinary]
// from its TestMain.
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

// buildFolder holds what build made, and is empty before that.
var buildFolder string

var buildOnce = sync.OnceValues(build)

func build() (string, error) {
	folder, err := os.MkdirTemp("", "agx-build")
	if err != nil {
		return "", err
	}
	buildFolder = folder
	return Build(Root(), folder)
}

// Build compiles the agx of a source tree into a folder, and returns its path.
func Build(source, folder string) (string, error) {
	path := filepath.Join(folder, "agx")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/agx")
	cmd.Dir = source
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building agx: %w\n%s", err, output)
	}
	return path, nil
}

// Binary returns the path of agx: AGX_BINARY if that is set, and else one built on the first call.
// It is safe for concurrent use.
func Binary() (string, error) {
	if path := os.Getenv("AGX_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return buildOnce()
}

// RemoveBinary deletes what Binary built. Call it last, as in TestMain.
func RemoveBinary() {
	os.RemoveAll(buildFolder)
}
