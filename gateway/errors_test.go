package gateway

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// overflows holds each vendor's way to say that a prompt is too long.
var overflows = map[*api]agxtest.Fault{
	viaChat: {Status: http.StatusBadRequest, Body: `{"error":{"code":"context_length_exceeded","param":"messages",
		"message":"This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."}}`},
	viaResponses: {Status: http.StatusBadRequest, Body: `{"error":{"code":"context_length_exceeded","param":"input",
		"message":"Your input exceeds the context window of this model."}}`},
	viaMessages: {Status: http.StatusBadRequest, Message: "prompt is too long: 9000 tokens > 8192 maximum"},
}

var overflowWords = map[*api]string{
	viaChat:      "exceeds the context window",
	viaResponses: "exceeds the context window",
	viaMessages:  "prompt is too long: ",
}

// checkOverflow returns the two sizes that a client of Messages is told.
func checkOverflow(t *testing.T, res *result, from *api) (sizes []string) {
	t.Helper()
	message := res.refused(http.StatusBadRequest, from == viaMessages)
	check.Equal(t, "type", res.at("error.type"), "invalid_request_error")
	check.Contains(t, message, overflowWords[from])
	if from != viaMessages {
		check.Equal(t, "code", res.at("error.code"), "context_length_exceeded")
		return nil
	}
	match := regexp.MustCompile(`^prompt is too long: (\d+) tokens > (\d+) maximum`).FindStringSubmatch(message)
	if match == nil {
		t.Fatalf("the message is %q", message)
	}
	return match[1:]
}

func TestAnOverflowIsPutInTheWordsOnWhichAClientCompacts(t *testing.T) {
	r := newRig(t)
	r.eachTalk(func(t *testing.T, c *talk, to *api) {
		r.provider.sim.Inject(overflows[to])
		sizes := checkOverflow(t, c.add(user("Hello")).try(), c.api)
		if c.api == viaMessages && to != viaResponses {
			check.Equal(t, "the sizes", sizes, []string{"9000", "8192"})
		}
	})
}

// fallingBackTo gives every request a fallback.
func fallingBackTo(model string) func(*setup) {
	add := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		changed := *req
		changed.Fallback = []string{model}
		return next(ctx, &changed, emit)
	}
	return func(s *setup) { s.client.Middleware = []agx.Middleware{{Request: add}} }
}

func TestAnOverflowIsNotHiddenByAFallbacksFailure(t *testing.T) {
	r := newRig(t, fallingBackTo("north:"+openAIModel))
	eachPair(t, func(t *testing.T, from, to *api) {
		r.provider.sim.Inject(overflows[to], agxtest.Fault{Status: http.StatusInternalServerError})
		checkOverflow(t, r.in(t).talk(from, to.model).add(user("Hello")).try(), from)
		check.Equal(t, "requests", len(r.provider.take()), 2)
	})
}

func TestALongNameIsNotTakenForAnOverflow(t *testing.T) {
	r := newRig(t)
	const words = "Invalid 'tools[0].name': string too long. Expected a string with maximum length 64."
	eachPair(t, func(t *testing.T, from, to *api) {
		r.provider.sim.Inject(agxtest.Fault{Status: http.StatusBadRequest, Code: "string_above_max_length", Message: words})
		res := r.in(t).talk(from, to.model).add(user("Hello")).try()
		check.Contains(t, res.refused(http.StatusBadRequest, from == viaMessages), words)
		check.Lacks(t, res.body, "context_length_exceeded", overflowWords[from])
	})
}

func TestTheWordingOnWhichClaudeCodeRecoversSurvives(t *testing.T) {
	r := newRig(t)
	for _, words := range []string{
		"messages.1.content.0: Invalid `signature` in `thinking` block",
		"adaptive thinking is not supported on this model",
		`messages: Unexpected role "system". The Messages API accepts a top-level system parameter.`,
		"input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
		"prompt is too long: 9000 tokens > 8192 maximum",
	} {
		refusal := replying(http.StatusBadRequest, `{"error":{"type":"invalid_request_error","message":`+quote(words)+"}}")
		r.provider.scriptOnly(refusal, refusal) // the client mends some of these itself, and asks again
		message := r.talk(viaMessages, claudeModel).add(user("Hello")).refused(http.StatusBadRequest)
		check.Equal(t, "the message", message, words)
	}
}

func TestAProvidersFailureHasTheStatusThatAClientExpects(t *testing.T) {
	r := newRig(t)
	cases := []struct {
		providers, toOpenAIs, toAnthropics int
		shouldRetry                        string
	}{
		{http.StatusBadRequest, http.StatusBadRequest, http.StatusBadRequest, "false"},
		{http.StatusUnauthorized, http.StatusBadGateway, http.StatusBadGateway, "false"},
		{http.StatusForbidden, http.StatusBadGateway, http.StatusBadGateway, "false"},
		{http.StatusNotFound, http.StatusNotFound, http.StatusNotFound, "false"},
		{http.StatusPaymentRequired, http.StatusTooManyRequests, http.StatusPaymentRequired, "false"},
		{http.StatusTooManyRequests, http.StatusTooManyRequests, http.StatusTooManyRequests, ""},
		{http.StatusInternalServerError, http.StatusBadGateway, http.StatusBadGateway, ""},
		{statusOverloaded, http.StatusServiceUnavailable, statusOverloaded, ""},
	}
	eachPair(t, func(t *testing.T, from, to *api) {
		for _, c := range cases {
			header := http.Header{"Request-Id": {"req_1"}, "X-Request-Id": {"req_1"}}
			r.provider.sim.Inject(agxtest.Fault{Status: c.providers, Message: "Its own words.", Header: header})
			res := r.in(t).talk(from, to.model).streamed(true).add(user("Hello")).try()
			want := c.toOpenAIs
			if from == viaMessages {
				want = c.toAnthropics
			}
			check.Contains(t, res.refused(want, from == viaMessages), "Its own words.")
			check.Equal(t, "X-Should-Retry", res.header.Get("X-Should-Retry"), c.shouldRetry)
			check.Contains(t, res.header.Get("Request-Id"), "req_")
		}
	})
}

func TestRetriesDoNotMultiply(t *testing.T) {
	r := newRig(t, func(s *setup) { s.client.Retries = new(5) })
	unavailable := replying(http.StatusServiceUnavailable, `{"error":{"message":"Down."}}`)
	eachPair(t, func(t *testing.T, from, to *api) {
		r.provider.script(unavailable, unavailable)
		res := r.in(t).talk(from, to.model).add(user("Hello")).try()
		check.Contains(t, res.at("error.message"), "Down.")
		check.Equal(t, "requests", len(r.provider.take()), 2)

		r.provider.sim.Inject(agxtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"50"}}})
		res = r.in(t).talk(from, to.model).add(user("Hello")).try().expect(http.StatusTooManyRequests)
		check.Equal(t, "Retry-After", res.header.Get("Retry-After"), "50")
		check.Equal(t, "requests when told to wait", len(r.provider.take()), 1)
	})
}

func TestACountsRetriesDoNotMultiply(t *testing.T) {
	r := newRig(t, func(s *setup) { s.client.Retries = new(5) })
	unavailable := replying(http.StatusServiceUnavailable, `{"error":{"message":"Down."}}`)
	r.provider.script(unavailable, unavailable)
	res := r.post("/v1/messages/count_tokens", r.talk(viaMessages, claudeModel).add(user("Hello")).body())
	check.Contains(t, res.at("error.message"), "Down.")
	check.Equal(t, "requests", len(r.provider.take()), 2)
}

func TestTheServersOwnCausesStayInItsLog(t *testing.T) {
	fail := func(_ context.Context, req *agx.Request, _ agx.Emit, _ agx.Handler) (*agx.Response, error) {
		if req.Model == openAIModel {
			panic("db.internal panicked")
		}
		return nil, errors.New("db.internal refused")
	}
	r := newRig(t, func(s *setup) { s.client.Middleware = []agx.Middleware{{Request: fail}} })
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		check.Lacks(t, c.add(user("Hello")).refused(http.StatusInternalServerError), "db.internal")
	})
	check.Contains(t, r.log.String(), "db.internal panicked", "db.internal refused")
}

func TestTheRouteDecidesAnErrorsShape(t *testing.T) {
	r := newRig(t)
	c := r.with("Anthropic-Version", "2023-06-01")
	check.Contains(t, c.post(viaChat.path, "{}").refused(http.StatusBadRequest, false), "model")
	check.Contains(t, c.get("/v1/models/team:none").refused(http.StatusNotFound, true), "team:none")
	check.Contains(t, r.get("/v1/models/team:a/messages").refused(http.StatusNotFound, false), "team:a")
}

func TestBadInputNamesTheFieldInTheClientsTerms(t *testing.T) {
	r := newRig(t)
	cases := []struct {
		from            *api
		settings, field string
	}{
		{viaChat, `"model":7`, "model"},
		{viaChat, `"model":""`, "model"},
		{viaChat, `"max_tokens":"many"`, "max_tokens"},
		{viaChat, `"top_p":7`, "top_p"},
		{viaChat, `"temperature":-1`, "temperature"},
		{viaChat, `"tools":[{"type":"function","function":{}}]`, "tools[0].function.name"},
		{viaChat, `"tool_choice":"always"`, "tool_choice"},
		{viaChat, `"messages":[{"role":"pirate","content":"Arr"}]`, "messages[0].role"},
		{viaChat, `"messages":[]`, "messages"},
		{viaResponses, `"max_output_tokens":-1`, "max_output_tokens"},
		{viaResponses, `"top_p":7`, "top_p"},
		{viaResponses, `"input":[{"role":"user","content":[{"type":"input_text"}]}]`, "input[0].content[0].text"},
		{viaResponses, `"input":[{"type":"function_call_output","output":"x"}]`, "input[0].call_id"},
		{
			viaResponses,
			`"instructions":"Hi","input":[{"role":"user","content":[{"type":"input_image","image_url":"/a.png"}]}]`,
			"input[0]",
		},
		{viaResponses, `"text":{"format":{"type":"json_schema","schema":{"type":7}}}`, "text.format.schema"},
		{viaMessages, `"max_tokens":1.5`, "max_tokens"},
		{viaMessages, `"stop_sequences":[1]`, "stop_sequences[0]"},
		{viaMessages, `"tool_choice":{"type":"tool","name":"none"}`, "tool_choice"},
		{viaMessages, `"output_config":{"effort":"heroic"}`, "output_config.effort"},
		{viaMessages, `"messages":[{"role":"user","content":[{"type":"image"}]}]`, "messages[0].content[0].source"},
	}
	for _, c := range cases {
		t.Run(c.from.name+" "+c.field, func(t *testing.T) {
			other := viaMessages
			if c.from == viaMessages {
				other = viaResponses
			}
			talk := r.in(t).talk(c.from, other.model)
			body := talk.set(quote(c.from.historyKey) + ":[" + user("Hello") + "]").set(c.settings).settings
			checkNames(t, talk.post(c.from.path, string(body)), c.from == viaMessages, c.field)
			if path := countPaths[c.from]; path != "" {
				checkNames(t, talk.post(path, string(body)), c.from == viaMessages, c.field)
			}
		})
	}
	check.Equal(t, "requests", len(r.provider.take()), 0)
}

func checkNames(t *testing.T, res *result, byAnthropic bool, field string) {
	t.Helper()
	message := res.refused(http.StatusBadRequest, byAnthropic)
	check.Equal(t, "the message's start", message[:min(len(message), len(field)+1)], field+":")
	if !byAnthropic {
		check.Equal(t, "param", res.at("error.param"), field)
	}
}

func TestTheLogSaysWhoFailedButNotItsWords(t *testing.T) {
	r := newRig(t)
	r.provider.sim.Inject(agxtest.Fault{Status: http.StatusNotFound, Message: "Its own words."})
	r.talk(viaChat, "east:"+claudeModel).add(user("Hello")).refused(http.StatusNotFound)
	r.awaitIdle()
	check.Contains(t, r.log.String(), "provider=east model="+claudeModel+" kind=not_found")
	check.Lacks(t, r.log.String(), "Its own words.")
}

func TestAProvidersErrorNamesIt(t *testing.T) {
	r := newRig(t)
	for status, want := range map[int]string{
		http.StatusNotFound:        "the gateway's provider claude failed: No.",
		http.StatusTooManyRequests: "the gateway's provider claude failed: No.",
		statusOverloaded:           "the gateway's provider claude failed: No.",
		http.StatusUnauthorized:    "the gateway's provider claude refused the server's key: No.",
	} {
		r.provider.sim.Inject(agxtest.Fault{Status: status, Message: "No."})
		check.Contains(t, r.talk(viaChat, claudeModel).add(user("Hello")).try().at("error.message"), want)
	}
}

func TestAnUnpricedModelSaysWhatTheOperatorCanDo(t *testing.T) {
	capped := newRig(t).withKey(store.Key{Owner: "ann", CapUSD: usd(t, "1")})
	message := capped.talk(viaChat, chatModel).add(user("Hello")).refused(http.StatusForbidden)
	check.Contains(t, message, "models.local-model.price")
}

func TestAStoreFailureInATeamsTurnIsNoRevokedKey(t *testing.T) {
	r := newRig(t)
	x := &httpapi.Exchange{Front: r.gateway.front, Ctx: t.Context(), Key: &access.Key{ID: r.as("ann").keyID}}
	_, err := x.Front.DB.Pool().Exec("ALTER TABLE agx_keys RENAME TO away")
	check.NoError(t, err)
	_, _, err = (&teamTurn{x: x}).lookAt(t.Context(), "run", 0)
	check.ErrorIs(t, err, agx.KindStore)
}
