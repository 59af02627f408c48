package viewer

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
)

// provider is a simulator on loopback, which keeps its requests.
type provider struct {
	*agxtest.Simulator
	url string
}

func startProvider(t testing.TB, options agxtest.SimulatorOptions) provider {
	options.Record = true
	simulator := agxtest.NewSimulator(options)
	server := httptest.NewServer(simulator)
	t.Cleanup(server.Close)
	return provider{Simulator: simulator, url: server.URL}
}

// lastBody returns that of the latest request.
func (p provider) lastBody() string {
	requests := p.Requests()
	return string(requests[len(requests)-1].Body)
}

// stall has a reply begin and never end.
var stall = agxtest.Fault{Break: agxtest.BreakStall, After: 8}

// expensesAnswer plays every model of the expenses team, and tells them apart by what each is asked.
func expensesAnswer(prompt agxtest.Prompt) *agxtest.Answer {
	calling := func(name, arguments string) *agxtest.Answer {
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: name, Arguments: arguments}}}
	}
	supervises := strings.Contains(prompt.System, "You handle expenses")
	switch {
	case supervises && len(prompt.Results) == 0:
		return calling("route", `{"next":["receipt_reader","policy_checker"],"instructions":"Read the receipt, and check a client lunch against the policy.","message_to_human":"I am reading the receipt and checking the policy."}`)
	case supervises && len(prompt.Results) == 1:
		return calling("route", `{"next":["receipt_uploader"],"instructions":"File $42.50 at Harbour Cafe.","message_to_human":"It is allowed, so I am filing it."}`)
	case supervises || len(prompt.Results) > 0:
		return &agxtest.Answer{Text: "The lunch at Harbour Cafe, **$42.50**, is filed as entry 1."}
	case len(prompt.Tools) > 0:
		return calling("upload", `{"merchant":"Harbour Cafe","total":42.5}`)
	case strings.Contains(prompt.System, "Meals with a client"):
		return &agxtest.Answer{Text: "**Allowed.** It is a meal with a client, under the $60 limit, with no alcohol."}
	case strings.Contains(prompt.Text, "Read the receipt"):
		return &agxtest.Answer{Text: `{"merchant":"Harbour Cafe","date":"2026-12-15","total":42.5}`}
	}
	return &agxtest.Answer{Text: verdict}
}

// troubledProvider returns the URL of a simulator that plays the expenses team. Responses is down until Messages has
// been called, so the first step is retried and then goes to the fallback. The pace slows every reply.
func troubledProvider(t testing.TB, pace time.Duration) string {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: expensesAnswer, Delay: pace})
	var recovered atomic.Bool
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(8 * pace) // a provider's latency, so that the timeline has bars to draw
		switch {
		case strings.HasSuffix(r.URL.Path, "/messages"):
			recovered.Store(true)
		case strings.HasSuffix(r.URL.Path, "/responses") && !recovered.Load():
			simulator.Inject(agxtest.Fault{
				Status:  http.StatusServiceUnavailable,
				Message: "The model is overloaded.",
				Header:  http.Header{"Retry-After-Ms": {"100"}},
			})
		}
		simulator.ServeHTTP(w, r)
	}))
	t.Cleanup(provider.Close)
	return provider.URL
}
