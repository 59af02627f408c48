package messages

// countKeys are the members of a body that the route for counting takes. It refuses any other. Those in the last line
// are for beta features.
var countKeys = []string{
	"model", "messages", "system", "tools", "tool_choice", "thinking", "output_config", "cache_control", "speed",
	"context_management", "compaction", "mcp_servers", "output_format",
}

// CountRoute returns the path at which a prompt's tokens are counted, and the members of Encode's body to send there.
// The caller must not change them.
func (Codec) CountRoute() (path string, keys []string) { return "/messages/count_tokens", countKeys }
