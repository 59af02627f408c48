package batch

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textfile"
	"github.com/agx-framework/agx/internal/textx"
)

// The placeholders of a folder's template.
const (
	filePlaceholder  = "file"
	inputPlaceholder = "input"
)

// Folder makes a request of each file in a folder and in those below it, in the order of their names. It skips what has
// a name that begins with a dot. Use [os.DirFS] for a folder on disk.
//
// In every string of the template, {{file}} stands for the file's path, and {{input}} for its text. A template with no
// {{input}} gets the file as one more of its Files, or as its File if its Type is transcription.
func Folder(folder fs.FS, template *agx.Request) Lines {
	return linesOf(func(yield func(Line) bool) error {
		t, err := newFolderTemplate(template)
		if err != nil {
			return err
		}
		number := 0
		return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if name == "." {
				return errs.AsInvalid(err)
			}
			isHidden := strings.HasPrefix(entry.Name(), ".")
			if isHidden && entry.IsDir() {
				return fs.SkipDir
			}
			if isHidden || (entry.IsDir() && err == nil) {
				return nil
			}

			number++
			line := Line{Number: number, File: name, Err: errs.AsInvalid(err)}
			if err == nil {
				line.Request, line.Err = requestForFile(t, folder, name)
			}
			if !yield(line) {
				return fs.SkipAll
			}
			return nil
		})
	})
}

func newFolderTemplate(req *agx.Request) (*template, error) {
	t, err := newTemplate(req)
	if err != nil {
		return nil, err
	}
	for _, name := range t.names {
		if textfile.Fold(name) != filePlaceholder && textfile.Fold(name) != inputPlaceholder {
			return nil, errs.Invalid("template", "it has {{%s}}, but a folder gives only {{file}} and {{input}}", name)
		}
	}
	return t, nil
}

func requestForFile(t *template, folder fs.FS, name string) (*agx.Request, error) {
	data, err := readFile(folder, name)
	if err != nil {
		return nil, errs.AsInvalid(err)
	}
	values := map[string]string{filePlaceholder: name}
	if t.has(inputPlaceholder) {
		values[inputPlaceholder] = string(textx.ToUTF8(data))
		if err := textfile.CheckText(values[inputPlaceholder]); err != nil {
			return nil, err
		}
		return t.fill(values)
	}

	req, err := t.fill(values)
	if err != nil {
		return nil, err
	}
	file := agx.File{Name: path.Base(name), Data: data}
	if req.Type == agx.TypeTranscription {
		req.File = &file
	} else {
		req.Files = append(req.Files, file)
	}
	return req, nil
}

func readFile(folder fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(folder, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe could wait for ever
		return nil, errors.New("it is not an ordinary file")
	case info.Size() == 0:
		return nil, errors.New("the file is empty")
	case info.Size() > limit.RequestBytes:
		return nil, errors.New("the file is larger than the limit of " + textx.Size(limit.RequestBytes))
	}
	return fs.ReadFile(folder, name)
}
