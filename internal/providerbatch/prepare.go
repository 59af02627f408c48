package providerbatch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/textx"
)

// lineID is Anthropic's rule, which is the stricter.
var lineID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// promptMargin multiplies the estimate of a prompt, which takes a token for four bytes. Code and numbers take more.
const promptMargin = 2

// Prepare makes a line of a request of any type but transcription and image. It sends nothing, and needs no key.
// The id names the line within its batch, and is 1 to 64 ASCII letters, digits, hyphens and underscores.
//
// The request is normalised, passed through request middleware as for a preview, routed and fitted, and is not changed.
// A pool leads to its member with the largest share among those with a batch API. Streaming is dropped. Fallbacks,
// corrections and a service tier are ignored with a warning, which strict mode makes an error.
//
// The error is of KindUnsupported if the provider has no batch API, if the request cannot go in a batch, or if
// middleware answers it by itself or makes several requests of it.
func Prepare(ctx context.Context, client *agx.Client, id string, req *agx.Request) (*Prepared, error) {
	if !lineID.MatchString(id) {
		return nil, invalid("the id of a line is 1 to 64 letters, digits, hyphens and underscores, not %.80q", id)
	}
	call, warnings, err := inClient.Fit(ctx, client, req, func(p agx.Provider) bool { return apiOf(p) != "" })
	if err != nil {
		return nil, err
	}

	provider := inClient.Provider(client, call.Provider)
	to := &account{vendor: vendors[apiOf(provider)], adapter: adapter.Of(provider)}
	to.group = Group{Provider: call.Provider, Address: call.Info.Dialect.Address, API: apiOf(provider), Model: call.Model}
	prepared, failure := to.encode(id, call)
	if failure != nil {
		return nil, to.annotate(failure)
	}
	prepared.Warnings = slices.Concat(warnings, prepared.Warnings)
	return prepared, nil
}

func (a *account) encode(id string, call agx.Call) (*Prepared, *agx.Error) {
	if _, err := a.adapter.Endpoint.Preview(new(get(""))); err != nil { // a faulty base URL leaves no address
		return nil, agx.AsError(err)
	}
	encoded, err := a.adapter.Encode(call.Request)
	if err != nil {
		return nil, agx.AsError(err)
	}
	p := &Prepared{Group: a.group, Warnings: encoded.Warnings, MaxCost: maxCost(call, encoded.Body)}
	p.Group.Endpoint = "/v1" + encoded.Path
	p.Group.Headers = encodeHeaders(encoded.Headers)

	line, failure := a.vendor.line(id, p.Group.Endpoint, encoded.Body)
	if failure != nil {
		return nil, failure
	}
	p.Line = line
	p.Size = sizeOf(line)
	p.Inputs = inputsOf(p.Group, line)
	if most := a.vendor.limits().Bytes; p.Size > most {
		message := fmt.Sprintf("the request is %s, and a whole batch holds %s", textx.Size(p.Size), textx.Size(most))
		return nil, &agx.Error{Kind: agx.KindUnsupported, Message: message}
	}
	return p, nil
}

func encodeHeaders(headers map[string]string) string {
	query := url.Values{}
	for name, value := range headers {
		query.Set(name, value)
	}
	return query.Encode()
}

// sizeOf counts the separator, which is one byte in both APIs.
func sizeOf(line []byte) int { return len(line) + 1 }

func inputsOf(g Group, line jsonx.Value) int {
	if g.Endpoint != embeddingsEndpoint {
		return 0
	}
	count := 0
	for range line.Get("body").Get("input").Items() {
		count++
	}
	return max(count, 1) // one text is not sent as a list
}

// maxCost reads the limits from the body, since the request's options may have changed them.
func maxCost(call agx.Call, body jsonx.Value) *agx.USD {
	var limit int
	var billing agx.Billing
	replies := 1
	for key, value := range body.Members() {
		switch key {
		case "max_tokens", "max_output_tokens", "max_completion_tokens":
			limit = max(limit, value.Count())
		case "n":
			replies = max(value.Count(), 1)
		case "inference_geo":
			if value.Is("us") {
				billing.Premium = "us"
			}
		case "mcp_servers", "web_search_options", "previous_response_id", "conversation":
			return nil // the provider adds to the prompt
		}
	}
	req := call.Request
	hasHosted := slices.ContainsFunc(req.Tools, func(tool agx.Tool) bool { return tool.Hosted != nil })
	if hasHosted || protocol.Options(req).Get("tools").First() != nil {
		return nil
	}

	usage := agx.Usage{ServiceTier: "batch", InputTokens: promptMargin * inClient.PromptTokens(req)}
	if req.Type != agx.TypeEmbedding {
		usage.OutputTokens = replies * cmp.Or(limit, call.Info.MaxOutputTokens, call.Info.ContextWindow)
		if usage.OutputTokens == 0 {
			return nil
		}
	}
	return dearest(call.Info.Price, usage, billing, bytes.Contains(body, []byte(`"ttl":`)))
}

// dearest prices a prompt as plain input and as written to the cache, which some models do unasked.
// It returns the highest of the costs that are known, or nil.
func dearest(price *agx.Price, usage agx.Usage, billing agx.Billing, namesLifetime bool) *agx.USD {
	highest, known := price.Cost(usage, billing)
	if !known {
		return nil
	}
	usage.CacheCreationInputTokens = usage.InputTokens
	usage.InputTokens = 0
	billings := []agx.Billing{billing}
	if namesLifetime {
		billing.LongCacheWriteTokens = usage.CacheCreationInputTokens
		billings = append(billings, billing)
	}
	for _, b := range billings {
		if cost, known := price.Cost(usage, b); known && cost.Compare(highest) > 0 {
			highest = cost
		}
	}
	return &highest
}
