package eval

import (
	"bytes"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// YAML returns the case as one item of a suite's list of cases, which [Load] reads back as it was. It begins with a
// dash, may be indented as a whole, and has no character that controls a terminal.
//
// It returns an *agx.Error of kind invalid_input for a case that no file can hold: one with a Check or a file's Reader,
// one of more than 8 MiB, or one that Load would refuse.
func (c Case) YAML() ([]byte, error) {
	hasReader := func(file agx.File) bool { return file.Reader != nil }
	switch {
	case c.Expect.hasCheck():
		return nil, errs.Invalid("expect", "a check in Go cannot be written to a file")
	case c.Request != nil && slices.ContainsFunc(c.Request.Files, hasReader):
		return nil, errs.Invalid("request.files", "a Reader cannot be written to a file; give the bytes")
	}
	text, err := jsonx.Marshal(c)
	if err != nil {
		return nil, errs.Invalid("", "%s", jsonx.Explain(err).Problem)
	}
	if len(text) > yamlx.MaxBytes {
		return nil, errs.Invalid("", "the case is larger than %s, which is YAML's limit", textx.Size(yamlx.MaxBytes))
	}

	reader := newFileReader("")
	reader.attach = func(string) (agx.File, error) { return agx.File{}, nil } // a path is for wherever the case is pasted
	if err := reader.addNode(fileNode{value: text, spelt: text}); err != nil {
		return nil, err
	}
	return yamlx.Format(asListedCase(text)), nil
}

// asListedCase returns a list of one case as people write it, with its messages outside its request.
func asListedCase(c jsonx.Value) jsonx.Value {
	var w jsonx.Writer
	w.Open('[').Open('{')
	for key, value := range c.Members() {
		messages := value.Get("messages")
		if key != "request" || messages == nil {
			w.Key(key).Raw(value)
			continue
		}

		w.Key("messages").Open('[')
		for _, message := range messages.Items() {
			w.Raw(withPlainContent(message))
		}
		w.Close(']')
		if rest := value.Without("messages"); string(rest) != "{}" {
			w.Key(key).Raw(rest)
		}
	}
	return w.Close('}').Close(']').Buf
}

// withPlainContent gives a message that is only text that text as its content.
func withPlainContent(message jsonx.Value) jsonx.Value {
	content := message.Get("content")
	text := content.First().Get("text")
	onlyText := new(jsonx.Writer).Open('[').Open('{').Field("type", "text").Key("text").Raw(text).Close('}').Close(']')
	if !bytes.Equal(content, onlyText.Buf) {
		return message
	}
	return message.With("content", text)
}
