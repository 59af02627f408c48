package eval

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	maxFileBytes = 256 << 20
	// maxFileItems bounds the cases of a file, and any other list or mapping in it.
	maxFileItems = 100_000
)

// LoadOptions adjusts how a suite is read. The zero value suits any suite that names no team.
type LoadOptions struct {
	// Team returns the team of a file that the suite names, as Load of package teamfile does. It is not built in, so that
	// a program with no team files links no MCP client.
	Team func(path string) (*agent.Team, error)
}

// Load reads a suite from a YAML or JSON file, with the cases, the attachments and the team files that it names. Each
// of those is found from the folder of the file that names it. A file of cases alone, in JSON Lines or CSV or as a
// list, gives a suite with no candidates. The names that a file leaves out stay empty, except for the suite's own.
//
// A team file can start any program, and an attachment can be any file, so load only suites that you would run as a
// script.
//
// A file may have up to 100,000 cases and 256 MiB, or 8 MiB if it is YAML. Any mistake refuses the whole suite, with an
// *agx.Error of kind invalid_input whose Path has the file and the line. If there is no file at path, the error also
// matches fs.ErrNotExist.
func Load(path string, opts LoadOptions) (*Suite, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, errs.Invalid(path, "%v", err)
	}
	data, err := readFileBytes(path)
	if err != nil {
		return nil, err
	}

	reader := newFileReader(path)
	reader.loadTeam = opts.Team
	suite, err := reader.suite(data)
	if err != nil {
		return nil, err
	}
	suite.File = absolute
	if suite.Name == "" {
		suite.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return suite, nil
}

// fileReader reads one file of a suite.
type fileReader struct {
	path string
	// attach reads an attachment.
	attach func(path string) (agx.File, error)
	// loadTeam may be nil.
	loadTeam func(path string) (*agent.Team, error)
	// attachments and teams hold what has been read, by path, so that those who name one file share it.
	attachments map[string]agx.File
	teams       map[string]*agent.Team

	cases     []Case
	caseNames map[string]bool
}

func newFileReader(path string) *fileReader {
	return &fileReader{
		path:        path,
		attach:      agx.ReadFile,
		attachments: map[string]agx.File{},
		teams:       map[string]*agent.Team{},
		caseNames:   map[string]bool{},
	}
}

func (r *fileReader) extension() string { return strings.ToLower(filepath.Ext(r.path)) }

// resolve returns the path of a file that this one names.
func (r *fileReader) resolve(name string) string {
	path := filepath.FromSlash(name)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.path), path)
}

func readFileBytes(path string) ([]byte, error) {
	tooLarge := errs.Invalid(path, "the file is larger than %s", textx.Size(maxFileBytes))
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, errs.AsInvalid(err)
	}
	defer f.Close()

	data, err := textx.ReadAtMost(nil, f, maxFileBytes) // a pipe has no size
	switch {
	case errors.Is(err, textx.ErrTooLong):
		return nil, tooLarge
	case err != nil:
		return nil, errs.Invalid("", "%v", err)
	}
	return data, nil
}

// fileError moves an error to a place, and keeps its former place in its message. It drops the cause, so that a missing
// attachment does not look like a missing suite.
func fileError(place string, err error) error {
	cause := agx.AsError(err)
	if cause.Path == "" {
		return errs.Invalid(place, "%s", cause.Message)
	}
	return errs.Invalid(place, "%s: %s", cause.Path, cause.Message)
}
