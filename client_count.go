package agx

import "context"

// TokenCount is the size of a request's prompt.
type TokenCount struct {
	// InputTokens counts the messages, the tools and the schema, whether or not they are cached.
	InputTokens int `json:"input_tokens"`
	// Estimated says that the provider could not count, so that InputTokens is the Client's own rough figure.
	Estimated bool `json:"estimated"`
	// Provider and Model say what the request was fitted to.
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Warnings lists what was changed to fit.
	Warnings []Warning `json:"warnings,omitempty"`
}

// CountTokens returns the size of the prompt that [Client.Do] would send.
func (c *Client) CountTokens(ctx context.Context, req *Request) (TokenCount, error) {
	return TokenCount{}, &Error{Kind: KindUnsupported, Message: "tokens cannot be counted yet"}
}
