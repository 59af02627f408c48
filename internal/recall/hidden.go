package recall

import (
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// chatAPI is the Dialect.API of Chat Completions, which has no field for an origin that every client returns.
const chatAPI = "openai-chat"

// hasHidden reports whether a reply has something that a client of an API cannot carry.
func hasHidden(api string, reply []agx.Message) bool {
	isHiddenPart := func(p agx.Part) bool { return isHidden(api, p) }
	return slices.ContainsFunc(reply, func(m agx.Message) bool {
		return m.ReasoningReset || slices.ContainsFunc(m.Content, isHiddenPart)
	})
}

func isHidden(api string, p agx.Part) bool {
	switch {
	case p.Origin == nil:
		return false
	case api == chatAPI, p.Type == agx.PartText && p.Text == "":
		return true
	case p.Origin.API == api, p.Type == agx.PartReasoning: // the gateway seals reasoning into its signature
		return false
	}
	return !hasOnlyID(jsonx.Value(p.Origin.Data)) // which the gateway derives
}

func hasOnlyID(data jsonx.Value) bool {
	for key := range data.Fields() {
		if string(key) != "id" {
			return false
		}
	}
	return data.Get("id") != nil
}
