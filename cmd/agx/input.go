package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

// stdinPath is the argument that stands for standard input.
const stdinPath = "-"

// openInput opens the file that the first argument names, or standard input for "-" or no argument. The caller closes
// it. With no argument it refuses to wait on a terminal, and says what should have been given.
func (a *app) openInput(args []string, expected string) (io.ReadCloser, error) {
	if len(args) == 0 && isTerminal(a.stdin) {
		return nil, usageError("give a file with %s, or pipe it in", expected)
	}
	if len(args) == 0 || args[0] == stdinPath {
		return io.NopCloser(a.stdin), nil
	}

	file, err := os.Open(args[0])
	if err != nil {
		return nil, usageError("%v", err)
	}
	return file, nil
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := textx.ReadAtMost(nil, r, limit.RequestBytes)
	if errors.Is(err, textx.ErrTooLong) {
		return nil, usageError("the input is larger than the limit of %s", textx.Size(limit.RequestBytes))
	}
	if err != nil {
		return nil, usageError("%v", err)
	}
	return data, nil
}

// readAttachments reads the files that --file names. A URL is left for the provider to fetch.
func readAttachments(paths []string) ([]agx.File, error) {
	files := make([]agx.File, len(paths))
	for i, path := range paths {
		if strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://") {
			files[i] = agx.File{URL: path}
			continue
		}
		file, err := agx.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[i] = file
	}
	return files, nil
}

// howToSave ends each error about the encoding of a file or a pipe.
const howToSave = "save it as UTF-8, or as UTF-16 with a byte order mark"

// checkText refuses data that is not text, once textx has converted what it could. No encoding is guessed, since a
// wrong guess would send garbage to a model and pay for the answer. The source names the data in the error.
func checkText(source string, data []byte) error {
	// A NUL is valid UTF-8, but no text has one, whereas UTF-16 with no mark has one beside each ASCII character.
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return usageError("%s is not text: it has a NUL at %s; %s", source, textx.Position(data, at), howToSave)
	}
	if at := textx.FirstInvalid(data); at >= 0 {
		return usageError("%s is not text: it has bad UTF-8 at %s; %s", source, textx.Position(data, at), howToSave)
	}
	return nil
}

// checkTyped is checkText for arguments and typed lines, whose encoding is the terminal's. It is not for a file's name,
// which may have any bytes.
func checkTyped(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			const shown = 40
			return usageError("%q is not text in UTF-8; set the terminal, or save the script, to use UTF-8",
				textx.Excerpt(text, shown))
		}
	}
	return nil
}
