package gateway

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/gateway"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/openaichat"
)

// accepted returns the recorded requests of an API that a server took.
func accepted(t *testing.T, apiName string) []*testkit.Exchange {
	var exchanges []*testkit.Exchange
	for _, x := range testkit.Traffic(t) {
		if x.API == apiName && x.Response.Status == http.StatusOK && x.Asked.Body.Present() {
			exchanges = append(exchanges, x)
		}
	}
	return exchanges
}

// recordedModel looks in the path too, which is where Vertex has it.
func recordedModel(x *testkit.Exchange) string {
	if model := x.Asked.Body.Get("model").Text(); model != "" {
		return model
	}
	_, inPath, found := strings.Cut(x.Asked.Path, "/models/")
	if !found {
		return "recorded-model"
	}
	model, _, _ := strings.Cut(inPath, ":")
	return model
}

func withModel(body jsonx.Value, model string) jsonx.Value {
	return body.With("model", jsonx.Quote(model))
}

// shortReplies holds a reply from each API, for a test that is only about the request.
var shortReplies = map[string]string{
	chatAPI.path: `{"choices":[{"message":{"content":"{}"},"finish_reason":"stop"}]}`,
	responsesAPI.path: `{"status":"completed",` +
		`"output":[{"type":"message","content":[{"type":"output_text","text":"{}"}]}]}`,
	messagesAPI.path: `{"content":[{"type":"text","text":"{}"}],"stop_reason":"end_turn"}`,
}

var acceptAll = testkit.Transport(func(req *http.Request) (*http.Response, error) {
	return testkit.Replying(http.StatusOK, shortReplies[req.URL.Path])(req)
})

// leastPassing is the share of the recorded requests that must reach a provider with another protocol.
const leastPassing = 0.9

func TestRecordedRequestsReachEveryProtocol(t *testing.T) {
	t.Parallel()
	s := newSite(t, gateway.Options{NoStore: true})
	for _, from := range apis {
		for _, to := range apis {
			t.Run(from.name+" to "+to.name, func(t *testing.T) {
				exchanges := accepted(t, from.name)
				passed := 0
				for _, x := range exchanges {
					t.Run(x.ID, func(t *testing.T) {
						v := s.visit(t, agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Transport)
						if from == to { // the simulator would refuse the real signatures
							v.provider = acceptAll
						}
						body := withModel(x.Asked.Body, to.alias())
						status := v.post(from.path, x.Asked.Headers, body)
						if v.sent == nil {
							v.checkRefusal(from, body, status)
							return
						}
						passed++
						v.checkTranslation(x, from, to, status)
					})
				}
				t.Logf("%d of %d passed", passed, len(exchanges))
				if float64(passed) < leastPassing*float64(len(exchanges)) {
					t.Errorf("only %d of %d passed", passed, len(exchanges))
				}
			})
		}
	}
}

// checkRefusal wants an error in the client's shape, whose message begins with a place in the request.
func (v *visit) checkRefusal(client api, body jsonx.Value, status int) {
	v.Helper()
	reply := jsonx.Value(v.replied)
	failure := reply.Get("error")
	v.Logf("refused: %s", failure.Get("message").Text())
	check.Equal(v, "status", status, http.StatusBadRequest)
	check.Equal(v, "type", failure.Get("type").Text(), "invalid_request_error")

	place, _, _ := strings.Cut(failure.Get("message").Text(), ": ")
	key, _, _ := strings.Cut(strings.ReplaceAll(place, "[", "."), ".")
	if !body.Get(key).Present() {
		v.Errorf("the refusal names no field of the request: %s", reply)
	}
	if client == messagesAPI {
		check.Equal(v, "the reply's type", reply.Get("type").Text(), "error")
	} else {
		check.Equal(v, "param", failure.Get("param").Text(), place)
	}
}

func (v *visit) checkTranslation(x *testkit.Exchange, from, to api, status int) {
	v.Helper()
	sent := v.sent[0]
	check.Equal(v, "path", sent.path, to.path)
	check.Equal(v, "model", sent.body.Get("model").Text(), to.model)
	check.NoError(v, checkJSON(sent.body))
	if from == to {
		v.checkNoWorse(to, withModel(x.Asked.Body, to.model), sent.body)
		return
	}
	if err := testkit.CheckWire(sent.path, sent.body); err != nil {
		v.Errorf("the request does not fit the published schema: %.1000v", err)
	}
	if status != http.StatusOK {
		v.Errorf("the status is %d: %.500s", status, v.replied)
	}
}

// checkNoWorse is for a request on its own protocol, in which another server's own keys pass through.
func (v *visit) checkNoWorse(a api, recorded, sent jsonx.Value) {
	v.Helper()
	if err := testkit.CheckWire(a.path, sent); err != nil && testkit.CheckWire(a.path, recorded) == nil {
		v.Errorf("the request no longer fits the published schema: %.1000v", err)
	}
	if refusal := v.simulatorsRefusal(a, sent); refusal != "" && v.simulatorsRefusal(a, recorded) == "" {
		v.Errorf("the simulator no longer takes the request: %s", refusal)
	}
}

func (v *visit) simulatorsRefusal(a api, body jsonx.Value) string {
	v.Helper()
	req, err := http.NewRequestWithContext(v.Context(), http.MethodPost, baseURL+a.path, bytes.NewReader(body))
	check.NoError(v, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Anthropic-Version", "2023-06-01")
	res, err := agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client().Do(req)
	check.NoError(v, err)
	defer res.Body.Close()
	if res.StatusCode == http.StatusOK {
		return ""
	}
	refusal, err := io.ReadAll(res.Body)
	check.NoError(v, err)
	return string(refusal)
}

// providersOf returns the providers that an operator may have set up for the server that took a request.
func providersOf(x *testkit.Exchange, a api) []string {
	isItsPreset := func(preset openaichat.Preset) bool { return preset.Name == x.Server }
	if a == chatAPI && slices.ContainsFunc(openaichat.Presets(), isItsPreset) {
		return []string{a.provider, x.Server}
	}
	return []string{a.provider}
}

func TestRecordedRequestsLoseNothingOnTheirOwnProtocol(t *testing.T) {
	t.Parallel()
	s := newSite(t, gateway.Options{})
	for _, a := range apis {
		for _, x := range accepted(t, a.name) {
			for _, provider := range providersOf(x, a) {
				t.Run(x.Name()+"/"+provider, func(t *testing.T) {
					v := s.visit(t, acceptAll)
					v.checkPassesThrough(a, provider, x.Asked.Headers, withModel(x.Asked.Body, recordedModel(x)))
				})
			}
		}
	}
}

// checkPassesThrough sends a request to the very model that it names.
func (v *visit) checkPassesThrough(a api, provider string, header map[string]string, body jsonx.Value) {
	v.Helper()
	status := v.post(a.path, header, withModel(body, provider+":"+body.Get("model").Text()))
	sent := v.lastSent()
	check.Equal(v, "status", status, http.StatusOK)
	check.NoError(v, checkJSON(sent.body))
	for _, d := range differences(v, body, sent.body) {
		isQuirk := slices.Contains(quirks[provider], d.path)
		if !isHarmless(d) && !isQuirk {
			v.Error(d)
		}
	}
	for name, value := range header {
		if strings.HasPrefix(name, "anthropic-") {
			check.Equal(v, name, sent.header.Get(name), value)
		}
	}
}

// quirks holds the places that a preset has rules for. Those hold over a client's words.
var quirks = map[string][]string{"ollama": {"tool_choice"}, "deepseek": {"messages[].reasoning_content"}}

// isHarmless lists all that the gateway may change in a request for the model that it names.
func isHarmless(d difference) bool {
	switch d.path {
	case "stream_options", "stream_options.include_usage": // the usage is needed for the cost
		return d.want == nil || d.got == true
	case "tools[].strict": // or optional arguments would be filled in
		return d.want == nil && d.got == false
	case "include": // the gateway carries the reasoning, so it needs it
		want, _ := d.want.([]any)
		return len(compare("", append(want, "reasoning.encrypted_content"), d.got)) == 0
	}
	return false
}
