package inbound_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/embeddings"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/testkit"
)

// numbered returns so many copies of a format with commas between them, each with its own number.
func numbered(count int, format string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(copies, ",")
}

func TestAShortRequestTakesLittleMemory(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	tools := `"tools":[` + numbered(1000, `{"type":"function","name":"f%d"}`) + "]"
	inNamespace := func(members string) string {
		return `{"model":"m","input":"Hi","tools":[{"type":"namespace",` + members + "," + tools + "}]}"
	}
	seals := numbered(1000, `{"index":%d,"data":"`+inbound.Seal{}.String()+`"}`)

	cases := map[string]struct {
		read testkit.Reader
		body string
	}{
		"unknown keys":              {embeddings.Read, `{"model":"m","input":"Hi",` + numbered(4000, `"k%d":1`) + "}"},
		"a namespace's name":        {readResponses, inNamespace(`"name":"` + long + `"`)},
		"a namespace's description": {readResponses, inNamespace(`"name":"n","description":"` + long + `"`)},
		"the words beside seals": {
			readAndStore,
			`{"model":"m","messages":[{"role":"assistant","reasoning":"` + long + `","reasoning_details":[` + seals + "]}]}",
		},
	}
	for name, c := range cases {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = c.read.Forward(t, []byte(c.body), "openai-chat:local-model") // a refusal will do
		runtime.ReadMemStats(&after)
		if megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20; megabytes > 50 {
			t.Errorf("%s: %d bytes took %d MB", name, len(c.body), megabytes)
		}
	}
}

// readAndStore also writes the history as a store would.
func readAndStore(body []byte, limits agx.Limits) (*inbound.Request, error) {
	in, err := chat.Read(body, limits)
	if err == nil {
		_, err = in.Read.Messages[0].MarshalJSON()
	}
	return in, err
}

func TestTheLimitOnNestingHoldsWithinAFreeFormValue(t *testing.T) {
	limits := agx.Limits{Depth: 5}
	_, err := inbound.Parse(inbound.Chat, []byte(`{"a":{"input":[[[]]]}}`), limits)
	check.NoError(t, err)
	_, err = inbound.Parse(inbound.Chat, []byte(`{"a":{"input":[[[[]]]]}}`), limits)
	check.Contains(t, fmt.Sprint(err), "nested more than 5 deep")
}
