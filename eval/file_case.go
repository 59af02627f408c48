package eval

import (
	"encoding/json"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

func (r *fileReader) oneCase(n fileNode) (Case, error) {
	var c Case
	var messages, files *fileNode
	err := n.read(fileFields{
		"name":       into(&c.Name, fileNode.text),
		"prompt":     into(&c.Prompt, fileNode.text),
		"messages":   keep(&messages),
		"files":      keep(&files),
		"request":    into(&c.Request, r.request),
		"values":     into(&c.Values, fileNode.values),
		"tools":      into(&c.Tools, fileNode.toolResults),
		"tools_from": into(&c.ToolsFrom, fileNode.filledText),
		"expect":     into(&c.Expect, fileNode.expect),
		"stored":     into(&c.Stored, fileNode.stored),
	})
	if err == nil && messages != nil {
		err = r.addToRequest(&c, n, *messages)
	}
	if err == nil && files != nil {
		err = r.addToRequest(&c, n, *files)
	}
	return c, err
}

// addToRequest reads a case's messages or its files, as the only key of a request that stands in the case's place.
func (r *fileReader) addToRequest(c *Case, n, member fileNode) error {
	if !member.value.Present() {
		return member.mismatch("a list")
	}
	empty := jsonx.Value("{}")
	n.value = empty.With(member.key, member.value)
	n.spelt = empty.With(member.key, member.spelt)
	added, err := r.request(n)
	if err != nil || len(added.Messages)+len(added.Files) == 0 {
		return err
	}

	if c.Request == nil {
		c.Request = new(agx.Request)
	}
	switch {
	case len(added.Messages) > 0 && len(c.Request.Messages) == 0:
		c.Request.Messages = added.Messages
	case len(added.Files) > 0 && len(c.Request.Files) == 0:
		c.Request.Files = added.Files
	default:
		return member.refuse("the case's request has these too; give them in one place")
	}
	return nil
}

func (n fileNode) values() (map[string]string, error) {
	members, err := n.members()
	if err != nil || len(members) == 0 {
		return nil, err
	}
	values := map[string]string{}
	for _, member := range members {
		values[member.key], err = member.text()
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// toolResults reads a list, or a mapping from each tool's name to its output.
func (n fileNode) toolResults() ([]ToolResult, error) {
	if n.isList() {
		return listOf(fileNode.toolResult)(n)
	}
	members, err := n.members()
	if err != nil {
		return nil, err
	}
	// Read as a mapping, a result whose dash was forgotten would be for two tools that do not exist.
	if n.value.Get("name") != nil && n.value.Get("output") != nil {
		result, err := n.toolResult()
		return []ToolResult{result}, err
	}

	var results []ToolResult
	for _, member := range members {
		output, err := member.toolOutput()
		if err != nil {
			return nil, err
		}
		results = append(results, ToolResult{Name: member.key, Output: output})
	}
	return results, nil
}

func (n fileNode) toolResult() (ToolResult, error) {
	var result ToolResult
	var output *fileNode
	err := n.read(fileFields{
		"name":      into(&result.Name, fileNode.filledText),
		"arguments": into(&result.Arguments, fileNode.arguments),
		"output":    keep(&output),
		"is_error":  into(&result.IsError, fileNode.flag),
		"loose":     into(&result.Loose, fileNode.flag),
	})
	switch {
	case err != nil:
	case result.Name == "" || output == nil:
		err = n.refuse("a tool's result needs a name and an output")
	default:
		result.Output, err = output.toolOutput()
	}
	return result, err
}

func (n fileNode) toolOutput() (string, error) {
	if n.isMapping() || n.isList() {
		return string(jsonx.Compact(n.value)), nil
	}
	return n.text()
}

// arguments takes text too, since a model may have written that in place of an object.
func (n fileNode) arguments() (json.RawMessage, error) {
	arguments, err := n.json()
	if kind := jsonx.Value(arguments).Kind(); err == nil && kind != '{' && n.value.Kind() != '"' {
		return nil, n.mismatch("a mapping of the arguments")
	}
	return arguments, err
}

func (n fileNode) stored() (*Output, error) {
	if !n.isMapping() {
		return nil, n.mismatch("a mapping of keys")
	}
	text, err := n.withSpelling()
	if err != nil {
		return nil, err
	}
	stored := new(Output)
	if err := jsonx.UnmarshalStrict(text, stored); err != nil {
		fault := jsonx.Explain(err)
		return nil, errs.Invalid(n.pathTo(fault.Path), "%s", fault.Problem)
	}
	return stored, nil
}
