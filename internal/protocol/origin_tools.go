package protocol

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// DeclaresTools reports whether a part is one of OpenAI's items that add tools, hosted ones too, from within a history.
func DeclaresTools(p agx.Part) bool {
	if p.Origin == nil {
		return false
	}
	for key := range jsonx.Value(p.Origin.Data).Members() {
		if jsonx.FoldKey(key) == "tools" {
			return true
		}
	}
	return false
}
