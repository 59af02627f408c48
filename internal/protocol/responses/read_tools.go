package responses

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
)

// searchTool is the type of the tool that finds more tools, and the name of its function.
const searchTool = "tool_search"

func (r *reader) readTools() {
	for tool := range r.Body().Get("tools").Items() {
		flatNames, isKnown := r.declare(tool, namespace{})
		if !isKnown {
			r.Tools.ListVendors(tool)
			continue
		}
		raw := tool.Object()
		name := tool.Get("name")
		if name.Present() && !tool.Get("type").Is("namespace") && !openaiapi.TakesName(name.Text()) {
			raw = raw.With("name", jsonx.Quote(flatNames[0]))
		}
		if tool.Get("type").Is("function") && !tool.Get("strict").Present() {
			raw = raw.With("strict", jsonx.Value("false")) // or optional arguments would be filled with ""
		}
		r.Tools.List(tool, raw)
	}
}

type namespace struct{ name, description string }

// declare makes functions of a tool, and returns their names. It reports false for one that only the provider knows.
func (r *reader) declare(value inbound.Value, within namespace) (flatNames []string, isKnown bool) {
	tool := inbound.Tool{Namespace: within.name}
	var function agx.Tool
	switch kind := value.Get("type").Needed().Text(); {
	case kind == "function":
		tool.Name = value.Get("name").Needed().Text()
		function = openaiapi.ReadFunction(value)
	case kind == "custom":
		tool.Name = value.Get("name").Needed().Text()
		tool.Form = inbound.Custom
		function = inbound.CustomFunction(value.Get("description").Text(), value.Get("format"))
	case kind == searchTool && value.Get("execution").Is("client"):
		tool.Name = searchTool
		tool.Form = inbound.Search
		function = openaiapi.ReadFunction(value)
	case kind == "namespace":
		inner := namespace{name: value.Get("name").Needed().Text(), description: value.Get("description").Text()}
		return r.declareAll(value.Get("tools"), inner), true
	default:
		return nil, false
	}
	if within.description != "" {
		function.Description = strings.TrimSpace(within.description + "\n\n" + function.Description)
	}
	return []string{r.Declare(value, tool, function)}, true
}

// declareAll is for a list that goes to a native provider as it is, so that none of it can be left out.
func (r *reader) declareAll(tools inbound.Value, within namespace) (flatNames []string) {
	for tool := range tools.Items() {
		names, isKnown := r.declare(tool, within)
		flatNames = append(flatNames, names...)
		if isKnown {
			continue
		}
		r.Pass(tool)
		r.GuardFiles(tool)
		if options := inbound.HostedOptions(tool); options != nil {
			r.Guard(tool, options...)
		}
	}
	return flatNames
}

// declareStoredTools declares again the tools that an earlier request's input had brought.
func (r *reader) declareStoredTools(at inbound.Value, history []agx.Message) {
	for _, m := range history {
		for i := range m.Content {
			p := &m.Content[i]
			for j := range p.Content {
				r.declareStored(at, &p.Content[j])
			}
			r.declareStored(at, p)
		}
	}
}

func (r *reader) declareStored(at inbound.Value, p *agx.Part) {
	item := protocol.OriginData(p)
	if kind := item.Get("type"); !kind.Is(additionalTools) && !kind.Is(searchOutputItem) {
		return
	}
	stored, err := inbound.Parse(inbound.Responses, item, agx.Limits{})
	if err != nil {
		return // it was read once, so only an import can have brought this
	}
	earlier := &reader{Request: stored}
	earlier.declareAll(stored.Body().Get("tools"), namespace{})
	for _, function := range stored.Read.Tools {
		r.Declare(at, stored.Tools.Find(function.Name), function)
	}
}

// nativeTool returns a tool as a native provider was given it.
func nativeTool(tools *inbound.Toolbox, flat string) inbound.Tool {
	tool := tools.Find(flat)
	if tool.Namespace == "" && !openaiapi.TakesName(tool.Name) {
		tool.Name = flat
	}
	return tool
}
