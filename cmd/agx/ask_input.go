package main

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// readQuestion reads the files, the pipe and the template.
func (a *app) readQuestion(f *askFlags, words string) (*question, error) {
	if err := checkTyped(words, f.system); err != nil {
		return nil, err
	}
	saved, err := f.loadTemplate()
	if err != nil {
		return nil, err
	}
	q := &question{req: &agx.Request{Stream: true}, route: f.clientFlags, settings: f.settingsOver(saved)}
	q.route.model = cmp.Or(f.model, saved.Model)
	q.req.Files, err = readAttachments(f.files)
	if err != nil {
		return nil, err
	}
	q.req.Schema = saved.Schema
	if f.cmd.Flags().Changed("schema") {
		q.req.Schema, err = readSchema(f.schema)
		if err != nil {
			return nil, err
		}
	}

	var piped string
	onTerminal := isTerminal(a.stdin)
	if !onTerminal {
		piped, err = a.readPiped(q.req)
		if err != nil {
			return nil, err
		}
	}
	q.prompt, q.system, err = f.fillPrompts(saved, piped, words, len(q.req.Files) > 0)
	if err != nil {
		return nil, err
	}

	q.chatting = onTerminal && q.prompt == ""
	if !q.chatting && textx.Blank(q.prompt) && len(q.req.Files) == 0 {
		return nil, usageError("give a prompt, or pipe one in")
	}
	q.settings.applyTo(q.req)
	return q, nil
}

// readSchema takes the value of --schema, which is JSON, a file's path, or empty.
func readSchema(source string) ([]byte, error) {
	if source == "" {
		return nil, nil
	}
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return []byte(source), checkTyped(source)
	}

	file, err := agx.ReadFile(source)
	if err != nil {
		return nil, err
	}
	schema := textx.DocumentToUTF8(file.Data)
	return schema, checkText(source, schema)
}

// readPiped returns any piped text. An image, a PDF or another known kind of file is attached to the request instead.
func (a *app) readPiped(req *agx.Request) (string, error) {
	const source = "standard input"
	data, err := readAll(a.stdin)
	if err != nil || len(data) == 0 {
		return "", err
	}
	if media.Sniff(data) != "" {
		req.Files = append(req.Files, agx.File{Data: data, Name: source})
		return "", nil
	}

	text, isText := media.AsText(data)
	if !isText {
		return "", checkText(source, textx.ToUTF8(data)) // nil for a byte order mark with nothing after it
	}
	return trimBlankEdges(string(text)), nil
}

// trimBlankEdges is strings.TrimSpace, except that the first line keeps its indentation, which code depends on.
func trimBlankEdges(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	margin := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:margin], '\n')+1:]
}
