package responses

import (
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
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

// A namespace's name and description are repeated for each of its tools, so a short request could otherwise stand for
// one of any size.
const (
	maxNamespaceName = 256
	maxRepeatedBytes = 4 << 20
)

func (r *reader) readNamespace(value inbound.Value) namespace {
	name := value.Get("name").Needed()
	description := value.Get("description")
	read := namespace{name: name.Text(), description: description.Text()}
	if len(read.name) > maxNamespaceName {
		name.Fail("expected %d bytes at most", maxNamespaceName)
	}

	repeated := int64(len(read.description)) * int64(value.Get("tools").Len())
	if repeated > int64(maxRepeatedBytes-r.repeatedBytes) {
		r.Pass(description)
		return namespace{name: read.name}
	}
	r.repeatedBytes += int(repeated)
	return read
}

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
		return r.declareAll(value.Get("tools"), r.readNamespace(value)), true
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

// nativeTool returns a tool as a native provider was given it.
func nativeTool(tools *inbound.Toolbox, flat string) inbound.Tool {
	tool := tools.Find(flat)
	if tool.Namespace == "" && !openaiapi.TakesName(tool.Name) {
		tool.Name = flat
	}
	return tool
}
