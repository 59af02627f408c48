package viewer

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

const verdict = "## It is allowed\n\n| Item | Amount |\n|---|--:|\n| Fish soup, twice | $24.00 |\n| Green salad | $8.50 |\n| Tea, twice | $6.00 |\n| Tax | $4.00 |\n\n" +
	"- **Within policy:** $42.50 is under the limit of $60.\n- There is *no alcohol* on the receipt.\n\n> Keep the original for 90 days.\n\n" +
	"File it under `meals/client`:\n\n```sh\nledger add --merchant \"Harbour Cafe\" --total 42.50 --account meals/client\n```"

// showcase is a conversation with every kind of part, a warning and a failed call.
func showcase(t testing.TB) object {
	const question = "Is this lunch with a client within our expense policy?"
	receipt, err := os.ReadFile(example("receipt.png"))
	check.NoError(t, err)
	now := time.Now()
	warned := call(now, "claude-sonnet-5-5", 3, 3)
	warned["response"] = object{"messages": []object{}, "warnings": []object{{"code": "setting_dropped", "path": "temperature", "message": "this model takes no temperature"}}}
	return conversation("showcase", question, now, []object{
		message("user", text(question), object{"type": "image", "image_url": dataURL("image/png", receipt)},
			object{"type": "file", "name": "policy.txt", "file_url": dataURL("text/plain", []byte("Alcohol is never refunded."))}),
		message("assistant", object{"type": "reasoning", "text": "The total is $42.50. The limit depends on the kind of meal, so I should look it up."},
			toolCall("call_1", "look_up_limit", `{"category":"meal","with_client":true}`)),
		message("tool", toolResult("call_1", `{"limit_usd":60,"excludes":["alcohol"]}`)),
		message("assistant", text(verdict)),
	}, call(now, "gpt-6-luna", 1, 2), failedCall(now, "gpt-6-luna", 3, "Too many tokens a minute. Try again in 20 s."), warned)
}

// month is 30 days of conversations, on several models.
func month() []object {
	questions := []string{
		"Why does this query ignore the index on created_at?", "Summarise the incident report in five points", "Translate the release notes into Portuguese",
		"Extract the invoice number, date and total", "Write a table-driven test for the retry policy", "Classify these support tickets by urgency",
		"Compare the two storage contracts, and list every clause where the notice period or the liability cap differs",
		"What changed between these two stack traces?", "Draft a reply about the delayed shipment", "Turn this CSV header into a JSON Schema", "Explain this regular expression",
	}
	models := []string{"gpt-6-luna", "claude-sonnet-5-5", "gpt-6-luna", "claude-haiku-5-5", "claude-opus-5-5"}
	random := rand.New(rand.NewPCG(1, 2))
	var list []object
	for i := range 240 {
		at, model := time.Now().Add(-time.Duration(40+i*175+random.IntN(90))*time.Minute), models[random.IntN(len(models))]
		record := call(at, model, 1, 2+random.IntN(70-i/5))
		if i%17 == 5 {
			record = failedCall(at, model, 1, "Too many requests.")
		} else if i%23 == 9 {
			record["status"] = "incomplete"
		}
		list = append(list, exchange(fmt.Sprint("m", i), questions[i%len(questions)], "Here it is.", at, record))
	}
	return list
}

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

// troubledProvider plays the expenses team. Its first call meets an outage, so it is retried, and then goes to the fallback.
func troubledProvider(t testing.TB, pace time.Duration) string {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: expensesAnswer, Delay: pace})
	var recovered atomic.Bool
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(8 * pace) // a provider's latency, so that the timeline has bars to draw
		if strings.HasSuffix(r.URL.Path, "/messages") {
			recovered.Store(true)
		} else if strings.HasSuffix(r.URL.Path, "/responses") && !recovered.Load() {
			simulator.Inject(agxtest.Fault{Status: http.StatusServiceUnavailable, Message: "The model is overloaded.", Header: http.Header{"Retry-After-Ms": {"100"}}})
		}
		simulator.ServeHTTP(w, r)
	}))
	t.Cleanup(provider.Close)
	return provider.URL
}
