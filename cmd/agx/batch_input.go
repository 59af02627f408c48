package main

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/batch"
)

// openLines reads what the argument names, or standard input. The caller closes it.
func (a *app) openLines(args []string, templatePath string) (batch.Lines, io.Closer, error) {
	path := stdinPath
	if len(args) > 0 {
		path = args[0]
	}
	info, err := os.Stat(path)
	isFolder := path != stdinPath && err == nil && info.IsDir()
	extension := strings.ToLower(filepath.Ext(path))
	if templatePath == "" && (isFolder || extension == ".csv" || extension == ".tsv") {
		return nil, nil, usageError("%s needs --template, with the request to make of each row or file", path)
	}

	var template *agx.Request
	if templatePath != "" {
		template, err = a.readTemplateRequest(templatePath)
		if err != nil {
			return nil, nil, err
		}
	}
	input, err := a.openInput(args, "a request on each line")
	if err != nil {
		return nil, nil, err
	}

	switch {
	case isFolder:
		return withPathsLoaded(batch.Folder(os.DirFS(path), template), filepath.Dir(templatePath)), input, nil
	case template != nil:
		return withPathsLoaded(batch.CSV(input, template), filepath.Dir(templatePath)), input, nil
	}
	return withPathsLoaded(batch.JSONLines(input, a.config.Limits), filepath.Dir(path)), input, nil
}

// readTemplateRequest leaves the request's paths unread, since they may have placeholders.
func (a *app) readTemplateRequest(path string) (*agx.Request, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usageError("--template: %v", err)
	}
	defer file.Close()

	req, err := agx.ParseRequest(file, a.config.Limits)
	if err != nil {
		failure := agx.AsError(err)
		failure.Path = strings.TrimSuffix("--template: "+failure.Path, ": ")
		return nil, failure
	}
	return req, nil
}

func withPathsLoaded(lines batch.Lines, requestFolder string) batch.Lines {
	return editLines(lines, func(line *batch.Line) { line.Err = loadPaths(line.Request, requestFolder) })
}

// editLines calls edit for each line that has a request.
func editLines(lines batch.Lines, edit func(*batch.Line)) batch.Lines {
	return func(yield func(batch.Line, error) bool) {
		for line, err := range lines {
			if err == nil && line.Err == nil {
				edit(&line)
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

// linesLike returns those of the lines that have the numbers of the wanted ones, and fails if any is missing.
func linesLike(lines, wanted batch.Lines) batch.Lines {
	return func(yield func(batch.Line, error) bool) {
		next, stop := iter.Pull2(lines)
		defer stop()
		for want, err := range wanted {
			var line batch.Line
			if err == nil {
				line, err = skipTo(next, want)
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

func skipTo(next func() (batch.Line, error, bool), want batch.Line) (batch.Line, error) {
	for {
		line, err, isLine := next()
		switch {
		case err != nil:
			return line, err
		case !isLine || line.Number > want.Number:
			return line, usageError("line %d has failed, and this input has no such line", want.Number)
		case line.Number < want.Number:
		case line.File != want.File:
			return line, usageError("line %d was %q, and is now %q", want.Number, want.File, line.File)
		default:
			return line, nil
		}
	}
}
