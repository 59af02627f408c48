package sim_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/sim"
)

func TestCountingTakesOnlyItsOwnFields(t *testing.T) {
	const (
		claude = `{"model":"claude-haiku-5-5","messages":[{"role":"user","content":"Hi"}]`
		openAI = `{"model":"gpt-6-luna","input":"Hi"`
	)
	for _, test := range []struct{ path, body, want string }{
		{"/v1/messages/count_tokens", claude + `}`, `{"input_tokens":`},
		{"/v1/messages/count_tokens", claude + `,"max_tokens":5}`, "max_tokens: Extra inputs are not permitted"},
		{"/v1/messages/count_tokens", `{"model":"claude-haiku-5-5"}`, "messages: Field required"},
		{"/v1/responses/input_tokens", openAI + `}`, `{"object":"response.input_tokens","input_tokens":`},
		{"/v1/responses/input_tokens", openAI + `,"store":false}`, "Unknown parameter: 'store'"},
	} {
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, test.path, strings.NewReader(test.body))
		req.Header.Set("Anthropic-Version", "2023-06-01")
		reply := httptest.NewRecorder()
		sim.New(sim.Options{}).ServeHTTP(reply, req)
		check.Contains(t, reply.Body.String(), test.want)
	}
}
