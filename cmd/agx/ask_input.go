package main

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// readQuestion reads the files, the pipe and the template. What the template sets and no flag does, it puts in f.
func (a *app) readQuestion(f *askFlags, words string) (*question, error) {
	if err := checkTyped(words, f.system); err != nil {
		return nil, err
	}
	saved, err := f.loadTemplate()
	if err != nil {
		return nil, err
	}
	q := &question{req: &agx.Request{Stream: true}}
	q.req.Files, err = readAttachments(f.files)
	if err != nil {
		return nil, err
	}
	q.req.Schema, err = readSchema(f.schema)
	if err != nil {
		return nil, err
	}

	var piped string
	onTerminal := isTerminal(a.stdin)
	if !onTerminal {
		piped, err = a.readPiped(q.req)
		if err != nil {
			return nil, err
		}
	}
	q.prompt = words
	if piped != "" {
		q.prompt = strings.TrimSpace(piped + "\n\n" + words)
	}
	if saved != nil {
		if err := f.useTemplate(saved, q, piped, words); err != nil {
			return nil, err
		}
	}

	q.chatting = onTerminal && q.prompt == ""
	if !q.chatting && textx.Blank(q.prompt) && len(q.req.Files) == 0 {
		return nil, usageError("give a prompt, or pipe one in")
	}
	f.settings.applyTo(q.req)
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
	return strings.TrimRight(string(text), "\n"), nil
}
