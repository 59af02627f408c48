package viewer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

// verdict is an answer in Markdown, with a heading, a table, a list, a quotation and code.
const verdict = "## It is allowed\n\n| Item | Amount |\n|---|--:|\n| Fish soup, twice | $24.00 |\n| Green salad | $8.50 |\n| Tea, twice | $6.00 |\n| Tax | $4.00 |\n\n" +
	"- **Within policy:** $42.50 is under the limit of $60.\n- There is *no alcohol* on the receipt.\n\n> Keep the original for 90 days.\n\n" +
	"File it under `meals/client`:\n\n```sh\nledger add --merchant \"Harbour Cafe\" --total 42.50 --account meals/client\n```"

// showcase is a conversation with every kind of part, a warning and a failed call.
func showcase(t testing.TB) object {
	const question = "Is this lunch with a client within our expense policy?"
	receipt, err := os.ReadFile(example("receipt.png"))
	check.NoError(t, err)
	policy := []byte("Alcohol is never refunded.")
	messages := []object{
		message("user",
			text(question),
			object{"type": "image", "image_url": dataURL("image/png", receipt)},
			object{"type": "file", "name": "policy.txt", "file_url": dataURL("text/plain", policy)},
		),
		message("assistant",
			object{"type": "reasoning", "text": "The total is $42.50. The limit depends on the kind of meal, so I should look it up."},
			toolCall("call_1", "look_up_limit", `{"category":"meal","with_client":true}`),
		),
		message("tool", toolResult("call_1", `{"limit_usd":60,"excludes":["alcohol"]}`)),
		message("assistant", text(verdict)),
	}

	now := time.Now()
	first := call(now, "gpt-6-luna", 1, 2)
	failed := failedCall(now, "gpt-6-luna", 3, "Too many tokens a minute. Try again in 20 s.")
	warned := call(now, "claude-sonnet-5-5", 3, 3)
	warned["response"] = responseWarning(object{"code": "setting_dropped", "path": "temperature", "message": "this model takes no temperature"})
	return conversation("showcase", question, now, messages, first, failed, warned)
}

// month is 30 days of conversations, on several models. They grow towards the present, and a few fail or are cut short.
func month() []object {
	questions := []string{
		"Why does this query ignore the index on created_at?",
		"Summarise the incident report in five points",
		"Translate the release notes into Portuguese",
		"Extract the invoice number, date and total",
		"Write a table-driven test for the retry policy",
		"Classify these support tickets by urgency",
		"Compare the two storage contracts, and list every clause where the notice period or the liability cap differs",
		"What changed between these two stack traces?",
		"Draft a reply about the delayed shipment",
		"Turn this CSV header into a JSON Schema",
		"Explain this regular expression",
	}
	models := []string{"gpt-6-luna", "claude-sonnet-5-5", "gpt-6-luna", "claude-haiku-5-5", "claude-opus-5-5"}
	random := rand.New(rand.NewPCG(1, 2))
	var list []object
	for i := range 240 {
		age := time.Duration(40+i*175+random.IntN(90)) * time.Minute
		at := time.Now().Add(-age)
		model := models[random.IntN(len(models))]
		size := 2 + random.IntN(70-i/5)

		record := call(at, model, 1, size)
		switch {
		case i%17 == 5:
			record = failedCall(at, model, 1, "Too many requests.")
		case i%23 == 9:
			record["status"] = "incomplete"
		}
		list = append(list, exchange(fmt.Sprint("m", i), questions[i%len(questions)], "Here it is.", at, record))
	}
	return list
}
