package bedrock

import (
	"cmp"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/playback"
	"github.com/agx-framework/agx/internal/protocol/converse"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/transport"
)

// Both are the version that takes a temperature, under the names that the two routes have for it.
const (
	messagesVersion = "2023-06-01"
	invokeVersion   = "bedrock-2023-05-31"
)

// routes holds the three ways to a model, which share a host. The last two are Claude's.
type routes struct {
	converse, messages, invoke     adapter.Adapter
	converseDialect, claudeDialect agx.Dialect
}

func newRoutes(c Config, model func(string) agx.ModelInfo) *routes {
	at := locate(c)
	c.Region = at.Region
	usual := transport.Config{
		BaseURL:     cmp.Or(at.BaseURL, at.usualURL()),
		PublicQuery: adapter.PublicQuery,
		Signer:      newSigner(c, "Authorization"),
		HTTP:        c.HTTP,
		Fault:       checkRegion(at),
	}
	forMessages := usual
	forMessages.Prefix = "/anthropic/v1"
	forMessages.Headers = map[string]string{"anthropic-version": messagesVersion}
	forMessages.Signer = newSigner(c, "x-api-key")

	endpoint := transport.NewEndpoint(usual)
	r := &routes{
		converse: adapter.Adapter{
			Endpoint: endpoint,
			Model:    model,
			Codecs:   adapter.Codecs{Conversation: converse.Codec{}, Embedding: converse.EmbeddingCodec{}},
		},
		messages: adapter.Adapter{
			Endpoint:    transport.NewEndpoint(forMessages),
			Model:       model,
			Codecs:      adapter.Codecs{Conversation: messages.Codec{}},
			CloudErrors: &converse.Errors,
		},
		invoke: adapter.Adapter{
			Endpoint:    endpoint,
			Model:       model,
			Codecs:      adapter.Codecs{Conversation: invokeCodec(c.HTTP.Headers)},
			CloudErrors: &converse.Errors,
		},
		converseDialect: converse.Dialect(endpoint.Host()),
		claudeDialect:   messages.CloudDialect(endpoint.Host(), converse.MaxRequestBytes),
	}
	r.converseDialect.Address = endpoint.Address()
	r.claudeDialect.Address = endpoint.Address()
	return r
}

// locate asks the credentials only for what the Config leaves open. A key at a given address needs no region.
func locate(c Config) Location {
	var at Location
	region := strings.TrimSpace(c.Region)
	isSettled := c.BaseURL != "" && (region != "" || hasKey(c))
	replays := playback.Of(c.HTTP.Client) != nil
	switch {
	case replays && region == "":
		at.BaseURL = "https://bedrock.invalid" // this matches a recording from any region
	case !replays && !isSettled && c.Credentials.Locate != nil:
		at = c.Credentials.Locate()
	}
	at.Region = strings.ToLower(cmp.Or(region, at.Region))
	at.BaseURL = cmp.Or(c.BaseURL, at.BaseURL)
	return at
}

func (at Location) usualURL() string {
	service := "bedrock-runtime"
	if at.FIPS {
		service += "-fips"
	}
	domain := "amazonaws.com"
	if strings.HasPrefix(at.Region, "eusc-") { // the European Sovereign Cloud
		domain = "amazonaws.eu"
	}
	return "https://" + service + "." + at.Region + "." + domain
}

var errNoRegion = &agx.Error{
	Kind:    agx.KindMissingKey,
	Message: "no region is set; set AWS_REGION, or check that the profile exists and has one",
}

func checkRegion(at Location) error {
	switch {
	case at.Region != "":
		return adapter.CheckRegion("region", at.Region)
	case at.BaseURL == "":
		return errNoRegion
	}
	return nil // only a signature needs one
}

func invokeCodec(headers map[string]string) messages.CloudCodec {
	codec := messages.CloudCodec{Version: invokeVersion, Invoke: true, Path: func(model string, streamed bool) string {
		if streamed {
			return converse.Path(model, "invoke-with-response-stream")
		}
		return converse.Path(model, "invoke")
	}}
	for name, value := range headers {
		if strings.EqualFold(name, messages.BetaHeader) {
			codec.Betas = value
		}
	}
	return codec
}
