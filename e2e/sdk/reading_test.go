package sdk

import "github.com/agx-framework/agx"

// reading is what a client made of a reply, in terms that fit every protocol.
type reading struct {
	ID        string
	Model     string
	Text      string
	Reasoning string
	Calls     []call
	Stop      agx.StopReason
	Tokens    tokens
}

type call struct {
	ID        string
	Name      string
	Arguments string
}

// tokens is a reply's usage. Prompt includes CacheRead and CacheWrite, and Output includes Reasoning.
type tokens struct {
	Prompt     int64
	CacheRead  int64
	CacheWrite int64
	Output     int64
	Reasoning  int64
}

// readingOf returns AGX's reading.
func readingOf(res *agx.Response) reading {
	got := reading{
		ID:     res.Object.ID,
		Model:  res.Object.Model,
		Text:   res.Text(),
		Stop:   res.Object.StopReason,
		Tokens: tokensOf(res.Usage),
	}
	for _, part := range res.Messages[0].Content {
		if part.Type == agx.PartReasoning {
			got.Reasoning += part.Text
		}
	}
	for _, part := range res.ToolCalls() {
		got.Calls = append(got.Calls, call{ID: part.CallID, Name: part.Name, Arguments: part.Arguments})
	}
	return got
}

func tokensOf(u agx.Usage) tokens {
	return tokens{
		Prompt:     int64(u.PromptTokens()),
		CacheRead:  int64(u.CacheReadInputTokens),
		CacheWrite: int64(u.CacheCreationInputTokens),
		Output:     int64(u.OutputTokens),
		Reasoning:  int64(u.ReasoningOutputTokens),
	}
}
