package replay

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

var errNoFolder = errs.Invalid("", "the name of the folder of recordings is empty")

func folderError(action string, cause error) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Message: fmt.Sprintf("%s: %v", action, cause), Err: cause}
}

// listFiles returns the names of the files that may be recordings, in order.
func listFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, folderError("the recordings cannot be read", err)
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, nil
}

// errNotARecording is for a file that is someone else's.
var errNotARecording = errors.New("the file is not a recording")

func readFile(dir, name string) (*recording, error) {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, folderError("a recording cannot be read", err)
	}
	text = textx.DocumentToUTF8(text)
	if !bytes.Contains(text, jsonx.Quote(formatKey)) {
		return nil, errNotARecording
	}
	if format := jsonx.Value(text).Get(formatKey).Count(); format > formatVersion {
		return nil, errs.Invalid("", "%s is in format %d, which needs a later version of AGX", path, format)
	}

	r := &recording{file: name}
	if err := jsonx.UnmarshalEdited(text, r); err != nil {
		fault := jsonx.Explain(err)
		return nil, errs.Invalid("", "%s, %s: %s", path, textx.Position(text, fault.Offset), fault.Problem)
	}
	if len(r.Replies) == 0 {
		return nil, errs.Invalid("", "%s has no replies", path)
	}
	for i := range r.Replies {
		if problem := r.Replies[i].problem(); problem != "" {
			return nil, errs.Invalid("", "%s: replies[%d] %s", path, i, problem)
		}
	}
	return r, nil
}

// problem says what a hand has done to a reply that keeps it from being played, or returns "".
func (r *reply) problem() string {
	forms := 0
	for _, size := range []int{len(r.JSON), len(r.Events), len(r.Frames), len(r.Lines), len(r.Text), len(r.Base64)} {
		forms += min(size, 1)
	}
	switch {
	case forms > 1:
		return "may have only one of json, events, frames, lines, text and base64"
	case r.Cut != "" && r.Cut != cutBroken && r.Cut != cutAbandoned:
		return fmt.Sprintf("has a cut that is neither %q nor %q", cutBroken, cutAbandoned)
	case r.Status == 0 && r.Cut != "" && forms == 0:
		return ""
	case r.Status < 200 || r.Status > 999:
		return "needs a status, such as 200"
	}
	return ""
}

// writeFile replaces a file in one step, so that no other process reads or writes half of one.
func writeFile(dir, name string, text []byte) error {
	draft := draftPath(dir)
	err := os.WriteFile(draft, text, 0o666)
	if err == nil {
		err = os.Rename(draft, filepath.Join(dir, name))
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
		return fmt.Errorf("a recording was not saved: %w", err)
	}
	return nil
}

func draftPath(dir string) string { return filepath.Join(dir, "."+rand.Text()+".tmp") }

// prepareFolder finds out that nothing can be saved before anything has been paid for.
func prepareFolder(dir string) error {
	draft := draftPath(dir)
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = os.WriteFile(draft, nil, 0o666)
	}
	if err == nil {
		err = os.Remove(draft)
	}
	if err != nil {
		return folderError("recordings cannot be saved", err)
	}
	return nil
}
