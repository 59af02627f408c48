package responses

// countKeys are the members of a body that the route for counting takes. It refuses any other.
var countKeys = []string{
	"model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "text", "reasoning", "truncation",
	"conversation", "previous_response_id", "personality",
}

// CountRoute returns the path at which a prompt's tokens are counted, and the members of Encode's body to send there.
// The caller must not change them.
func (Codec) CountRoute() (path string, keys []string) { return "/responses/input_tokens", countKeys }
