package agx

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

func (p *plan) compile(path string, text []byte) (*schema.Schema, *Error) {
	compiled, err := schema.Compile(text)
	if err != nil {
		return nil, invalid(path, "%v", err)
	}
	for _, pattern := range compiled.Unchecked {
		p.notes.add(WarnPatternUnchecked, path, "Go cannot compile the pattern %q, so replies are not checked against it", pattern)
	}
	return compiled, nil
}

func (s SchemaSupport) subset() schema.Subset {
	if s == SchemasClaude {
		return schema.Claude
	}
	return schema.OpenAI
}

// fitTools gives each tool an object schema, and fits the strict ones to the provider's subset.
func (p *plan) fitTools() *Error {
	r, copied := &p.request, false
	for i, tool := range r.Tools {
		parameters := jsonx.Value(tool.Parameters)
		if !tool.Strict && parameters.Get("type").Is("object") && parameters.Valid() {
			continue
		}
		if !copied {
			r.Tools, copied = slices.Clone(r.Tools), true
		}
		if err := p.fitTool(&r.Tools[i], toolPath(i)+".parameters"); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) fitTool(tool *Tool, path string) *Error {
	parameters, support := jsonx.Value(tool.Parameters), p.model.Dialect.Schemas
	if !parameters.Present() {
		parameters = jsonx.Value("{}")
	}
	if kind := parameters.Get("type"); !parameters.IsObject() || (kind != nil && !kind.Is("object")) {
		return invalid(path, `expected the JSON Schema of an object, with "type":"object"`)
	}
	if listsNothing(parameters) && (tool.Strict || parameters.Get("type") == nil) {
		parameters = jsonx.Value(`{"type":"object","properties":{},"additionalProperties":false}`)
	}
	tool.Parameters = json.RawMessage(parameters.With("type", jsonx.Quote("object")))
	if !tool.Strict || support == "" {
		return nil
	}
	compiled, err := p.compile(path, tool.Parameters)
	if err != nil {
		return err
	}
	fitted := compiled.Fit(support.subset())
	obstacle := p.obstacle(fitted)
	if fitted.Wrapped {
		obstacle = "its root is not a plain object"
	} else if support == SchemasClaude && len(p.strictTools) == schema.ClaudeMaxStrictTools {
		obstacle = "the request has as many strict tools as the provider takes"
	}
	if obstacle != "" {
		p.notes.add(WarnSchemaLoosened, path, "the tool is sent non-strict, because %s", obstacle)
		tool.Strict = false
		return nil
	}
	if p.strictTools == nil {
		p.strictTools = map[string]*schema.Fitted{}
	}
	tool.Parameters, p.strictTools[tool.Name] = json.RawMessage(fitted.Text), fitted
	return nil
}

// listsNothing reports whether parameters is one of the ways to write a tool with no arguments.
func listsNothing(parameters jsonx.Value) bool {
	for key, value := range parameters.Members() {
		if key != "type" && ((key != "properties" && key != "required") || len(jsonx.Compact(value)) > len("{}")) {
			return false
		}
	}
	return true
}

// obstacle says why a schema cannot be enforced in this request, or returns "".
func (p *plan) obstacle(fitted *schema.Fitted) string {
	if fitted.Obstacle != "" || p.model.Dialect.Schemas != SchemasClaude {
		return fitted.Obstacle
	}
	optional, unions := fitted.Optional, fitted.Unions
	for _, other := range p.strictTools {
		optional, unions = optional+other.Optional, unions+other.Unions
	}
	if optional > schema.ClaudeMaxOptional || unions > schema.ClaudeMaxUnions {
		return "the request's strict schemas together pass the provider's limits"
	}
	return ""
}

// fitOutput picks the strongest way in which the provider can be held to the schema.
func (p *plan) fitOutput() *Error {
	r, support := &p.request, p.model.Dialect.Schemas
	if r.Type != TypeJSON {
		return nil
	}
	if len(r.Schema) == 0 {
		p.instruct("Answer with one JSON object and nothing else.")
		return nil
	}
	compiled, err := p.compile("schema", r.Schema)
	if err != nil {
		return err
	}
	switch {
	case support == "":
		p.output = compiled.AsWritten()
	case support == SchemasInPrompt || r.SchemaAsHint:
		p.loosen(compiled, "")
	default:
		p.output = compiled.Fit(support.subset())
		if obstacle := p.obstacle(p.output); obstacle != "" {
			p.loosen(compiled, obstacle)
		}
	}
	if r.Schema != nil {
		r.Schema = json.RawMessage(p.output.Text)
	}
	return nil
}

func (p *plan) loosen(compiled *schema.Schema, obstacle string) {
	r, support := &p.request, p.model.Dialect.Schemas
	if !r.SchemaAsHint {
		p.notes.add(WarnSchemaLoosened, "schema", "the provider will not enforce the schema, because %s; AGX still validates the reply",
			cmp.Or(obstacle, "this server takes none"))
	}
	if r.SchemaAsHint, p.output = true, compiled.AsObject(); support == SchemasClaude {
		p.output = compiled.AsWritten()
	}
	if support != SchemasOpenAI {
		r.Schema = nil
		p.instruct("Answer with one JSON value and nothing else. It must fit this JSON Schema: " + string(p.output.Text))
	}
}

// instruct adds a system message after the leading ones.
func (p *plan) instruct(text string) {
	history := slices.Clip(p.request.Messages) // so that Insert copies
	at := slices.IndexFunc(history, func(m Message) bool { return m.Role != RoleSystem })
	if at < 0 {
		at = len(history)
	}
	p.request.Messages = slices.Insert(history, at, System(text))
}

// restoreCall undoes, in a strict tool's arguments, what was done to its schema.
func (p *plan) restoreCall(call *Part) {
	if fitted := p.strictTools[call.Name]; fitted != nil && call.Type == PartToolCall {
		call.Arguments = string(fitted.Restore(jsonx.Value(call.Arguments)))
	}
}

// checkOutput turns the reply's last text into a JSON part, or says why it is not one.
func (p *plan) checkOutput(res *Response) *Error {
	switch res.Object.StopReason {
	case StopToolCalls, StopPause:
		return nil
	case StopRefusal, StopContentFilter:
		return &Error{Kind: KindRefused, Message: cmp.Or(res.Text(), "the model gave no reason")}
	case StopLength:
		return &Error{Kind: KindTruncated, Message: "the token limit cut the JSON short; raise maxTokens"}
	}
	part := &Part{}
	for i := range res.Messages[0].Content {
		if candidate := &res.Messages[0].Content[i]; candidate.isText() && !textx.Blank(candidate.Text) {
			part = candidate
		}
	}
	value := jsonx.Value(unfence(part.Text))
	var err error
	if p.output != nil {
		value = p.output.Restore(value)
		err = p.output.Validate(value)
	} else if !value.Valid() {
		err = errors.New("not JSON")
	}
	if err != nil {
		return &Error{Kind: KindBadOutput, Code: codeSchemaMismatch, Message: "the reply does not fit the schema: " + err.Error()}
	}
	part.Type, part.Text = PartJSON, string(value)
	return nil
}

const codeSchemaMismatch = "schema_mismatch"

// unfence removes a Markdown code fence that encloses the whole text.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	inner, opens := strings.CutPrefix(text, "```")
	inner, closes := strings.CutSuffix(inner, "```")
	if !opens || !closes {
		return text
	}
	inner = strings.Trim(inner, "`")
	if label, body, found := strings.Cut(inner, "\n"); found && !textx.Blank(body) && ids.Plain(strings.TrimSpace(label)) {
		inner = body
	} else if len(inner) >= 4 && strings.EqualFold(inner[:4], "json") {
		inner = inner[4:]
	}
	return strings.TrimSpace(inner)
}
