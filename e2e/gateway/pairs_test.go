package gateway

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// simulatedModels holds one for each API that can reason and call tools at once.
var simulatedModels = map[api]string{
	chatAPI:      "openai-chat:local-model",
	responsesAPI: "openai:" + responsesAPI.model,
	messagesAPI:  "claude:" + messagesAPI.model,
}

// pair is a client in one protocol, with the simulator behind the gateway in another or the same.
type pair struct {
	*visit
	client, server api
	simulator      *agxtest.Simulator
	stream         bool
}

// eachPair runs a test on all nine, whole and streamed.
func eachPair(t *testing.T, test func(*pair)) {
	s := newSite(t, gateway.Options{})
	for _, client := range apis {
		for _, server := range apis {
			for _, stream := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s to %s/stream=%v", client.name, server.name, stream), func(t *testing.T) {
					simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{ParallelCalls: true})
					v := s.visit(t, testkit.Checked(t, simulator.Client().Transport))
					test(&pair{visit: v, client: client, server: server, simulator: simulator, stream: stream})
				})
			}
		}
	}
}

func (p *pair) start(q question) conversation {
	q.model = simulatedModels[p.server]
	q.stream = p.stream
	return p.converse(p.client, q)
}

func (v *visit) mustTurn(c conversation) reading {
	v.Helper()
	got, err := c.turn()
	if err != nil {
		v.Fatalf("%v: %.1000s", err, v.replied[max(0, len(v.replied)-1000):])
	}
	return got
}

func TestText(t *testing.T) {
	eachPair(t, func(p *pair) {
		c := p.start(question{})
		got := p.mustTurn(c)
		check.Contains(p, got.Text, prompt)
		check.Equal(p, "model", got.Model, simulatedModels[p.server])
		check.Equal(p, "stop reason", got.Stop, agx.StopEnd)
		if got.Tokens.Prompt == 0 || got.Tokens.Output == 0 {
			p.Errorf("a count is missing in %+v", got.Tokens)
		}
		check.Contains(p, p.mustTurn(c).Text, followUp)
	})
}

func TestParallelCallsWithReasoning(t *testing.T) {
	eachPair(t, func(p *pair) {
		tools := []string{"weather", "forecast"}
		c := p.start(question{tools: tools, reasoning: true})
		first := p.mustTurn(c)
		var called []string
		for _, made := range first.Calls {
			called = append(called, made.Name)
			check.Contains(p, made.Arguments, `{"city":`)
		}
		check.Equal(p, "calls", called, tools)
		check.Equal(p, "stop reason", first.Stop, agx.StopToolCalls)
		if first.Reasoning == "" || first.Tokens.Reasoning == 0 {
			p.Fatalf("there is no reasoning, or no count of it, in %+v", first)
		}

		second := p.mustTurn(c)
		check.Equal(p, "results quoted in "+second.Text, strings.Count(second.Text, toolOutput), len(tools))
		check.Equal(p, "calls to the provider, which refuses damaged reasoning", len(p.sent), 2)
		check.Contains(p, p.lastSent().body, string(jsonx.Quote(first.Reasoning)))
	})
}

func TestJSONBySchema(t *testing.T) {
	eachPair(t, func(p *pair) {
		got := p.mustTurn(p.start(question{json: true}))
		check.NoError(p, checkJSON([]byte(got.Text)))
		check.Equal(p, "the kind of the city in "+got.Text, jsonx.Value(got.Text).Get("city").Kind(), '"')
		check.Contains(p, p.lastSent().body, "json_schema")
	})
}

func TestImage(t *testing.T) {
	png := base64.StdEncoding.EncodeToString(testkit.PNG(testkit.Noise(32, 32, 1)))
	eachPair(t, func(p *pair) {
		got := p.mustTurn(p.start(question{png: png}))
		check.Equal(p, "stop reason", got.Stop, agx.StopEnd)
		check.Contains(p, p.lastSent().body, png, "image/png")
	})
}

func TestTokenLimit(t *testing.T) {
	eachPair(t, func(p *pair) {
		got := p.mustTurn(p.start(question{maxTokens: 16}))
		check.Equal(p, "stop reason", got.Stop, agx.StopLength)
		check.Equal(p, "output tokens", got.Tokens.Output, 16)
	})
}

func TestUsageWithCache(t *testing.T) {
	eachPair(t, func(p *pair) {
		c := p.start(question{system: strings.Repeat("Be brief. ", 2000)})
		first := p.mustTurn(c).Tokens
		second := p.mustTurn(c).Tokens
		check.Equal(p, "tokens that the first turn read from the cache", first.CacheRead, 0)

		// The second prompt is a little longer. Cached tokens that were lost, or counted twice, would show here.
		const systemTokens, fewTokens = 5000, 200
		isRight := second.CacheRead > systemTokens-fewTokens && second.Prompt > first.Prompt &&
			second.Prompt < systemTokens+fewTokens
		if !isRight {
			p.Errorf("the first turn counted %+v, and the second %+v", first, second)
		}
		if p.server == messagesAPI && first.CacheWrite < systemTokens {
			p.Errorf("the first turn wrote too little to the cache: %+v", first)
		}
	})
}

func TestErrorsAreTheSDKsOwn(t *testing.T) {
	const message = "The disks are full."
	eachPair(t, func(p *pair) {
		overloaded := failure{Status: http.StatusServiceUnavailable, Type: "server_error"}
		badGateway := failure{Status: http.StatusBadGateway, Type: "server_error"}
		notFound := failure{Status: http.StatusNotFound, Type: "invalid_request_error"}
		if p.client == messagesAPI {
			overloaded = failure{Status: 529, Type: "overloaded_error"}
			badGateway.Type = "api_error"
			notFound.Type = "not_found_error"
		}
		for status, want := range map[int]failure{
			400: {Status: http.StatusBadRequest, Type: "invalid_request_error"},
			401: badGateway, // the key is the operator's, and not the client's
			404: notFound,
			429: {Status: http.StatusTooManyRequests, Type: "rate_limit_error"},
			500: badGateway,
			529: overloaded,
		} {
			p.simulator.Inject(agxtest.Fault{Status: status, Message: message})
			_, err := p.start(question{}).turn()
			got := failureOf(err)
			if status != http.StatusUnauthorized {
				check.Contains(p, got.Message, message)
			}
			got.Message = ""
			check.Equal(p, fmt.Sprint("the error for ", status), got, want)
		}
	})
}

func TestErrorInAReply(t *testing.T) {
	const message = "The disks are full."
	eachPair(t, func(p *pair) {
		p.simulator.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 6, Status: 500, Message: message})
		got, err := p.start(question{}).turn()
		if err == nil {
			p.Fatalf("the SDK has read the reply %+v", got)
		}
		check.Contains(p, err.Error()+failureOf(err).Message, message)
	})
}

func TestModels(t *testing.T) {
	v := newSite(t, gateway.Options{}).visit(t, acceptAll)
	alias := messagesAPI.alias()

	var fromOpenAI, fromAnthropic []string
	openAIs, err := v.openAI().Models.List(t.Context())
	check.NoError(t, err)
	for _, model := range openAIs.Data {
		fromOpenAI = append(fromOpenAI, model.ID)
	}
	anthropics := v.anthropic().Models.ListAutoPaging(t.Context(), anthropic.ModelListParams{})
	for anthropics.Next() {
		fromAnthropic = append(fromAnthropic, anthropics.Current().ID)
	}
	check.NoError(t, anthropics.Err())
	check.Contains(t, strings.Join(fromOpenAI, " "), alias, responsesAPI.model, messagesAPI.model)
	check.Equal(t, "Anthropic's list", fromAnthropic, fromOpenAI)

	model, err := v.openAI().Models.Get(t.Context(), alias)
	check.NoError(t, err)
	check.Equal(t, "the model's id", model.ID, alias)
}

func TestTokenCounts(t *testing.T) {
	const wantTokens = 1000
	text := strings.Repeat("word", wantTokens)
	s := newSite(t, gateway.Options{})
	for _, server := range apis {
		t.Run(server.name, func(t *testing.T) {
			v := s.visit(t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport)
			byOpenAI, err := v.openAI().Responses.InputTokens.Count(t.Context(), responses.InputTokenCountParams{
				Model: openai.String(server.alias()),
				Input: responses.InputTokenCountParamsInputUnion{OfString: openai.String(text)},
			})
			check.NoError(t, err)
			byAnthropic, err := v.anthropic().Messages.CountTokens(t.Context(), anthropic.MessageCountTokensParams{
				Model:    server.alias(),
				Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(text))},
			})
			check.NoError(t, err)

			for _, count := range []int64{byOpenAI.InputTokens, byAnthropic.InputTokens} {
				if count < wantTokens/2 || count > 2*wantTokens {
					t.Errorf("the count is %d, want about %d", count, wantTokens)
				}
			}
		})
	}
}
