package sim

// The fields that the two routes for counting tokens take. They have no use for a limit, a stream or sampling.
const (
	countTokensFields wordList = "model messages system tools tool_choice thinking output_config cache_control speed"
	inputTokensFields wordList = `model input instructions tools tool_choice parallel_tool_calls text reasoning truncation
		conversation previous_response_id personality`
)

// tokenCount is the reply of both routes. Only OpenAI's names its object.
type tokenCount struct {
	Object string `json:"object,omitzero"`
	Input  int    `json:"input_tokens"`
}

// countTokens is Anthropic's route. Like OpenAI's, it checks a prompt as a call would, counts what that call's usage
// would, and also counts a prompt that is too long for the model.
func countTokens(req Request) (reply, *apiError) {
	m := newMessagesRequest(req)
	m.allowOnly(m.root, countTokensFields)
	m.checkFields()
	m.outputLimit = noLimit
	m.readPrompt()
	if m.err != nil {
		return reply{}, m.err
	}
	return jsonReply(tokenCount{Input: m.inputTokens()}), nil
}

// inputTokens is OpenAI's route.
func inputTokens(req Request) (reply, *apiError) {
	r := newResponsesRequest(req.Body, inputTokensFields)
	r.allowOnly(r.root, inputTokensFields)
	r.readPrompt()
	if r.err != nil {
		return reply{}, r.err
	}
	return jsonReply(tokenCount{Object: "response.input_tokens", Input: r.inputTokens()}), nil
}
