package agx_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// structuredCall is one way to call a model: a provider, whole or streamed.
type structuredCall struct {
	*testing.T
	model    string
	streamed bool
}

func structuredEveryWay(t *testing.T, test func(structuredCall)) {
	for _, model := range testkit.Models {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprint(model, " streamed=", streamed), func(t *testing.T) { test(structuredCall{t, model, streamed}) })
		}
	}
}

func (c structuredCall) onClaude() bool { return strings.HasPrefix(c.model, "claude") }

// client answers with each text in turn, and after them with values that the simulator makes up.
func (c structuredCall) client(texts ...string) (*agx.Client, *agxtest.Simulator) {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true, Answer: func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case p.Turns >= len(texts):
			return nil
		case len(p.Tools) > 0:
			return &agxtest.Answer{Calls: []agxtest.Call{{Name: p.Tools[0], Arguments: texts[p.Turns]}}}
		}
		return &agxtest.Answer{Text: texts[p.Turns]}
	}})
	return testkit.Client(c, simulator.Client().Transport), simulator
}

func (c structuredCall) request(schema string) *agx.Request {
	req := &agx.Request{Model: c.model, Messages: []agx.Message{agx.User("Go on.")}}
	if schema != "" {
		req.Schema = json.RawMessage(schema)
	}
	if c.streamed {
		req.StreamCallback = func(agx.Event) {}
	}
	return req
}

const (
	structuredOptional  = `{"type":"object","properties":{"name":{"type":"string"},"note":{"type":"string"}},"required":["name"]}`
	structuredBounded   = `{"type":"object","properties":{"stars":{"type":"integer","minimum":1,"maximum":5}},"required":["stars"]}`
	structuredRows      = `{"type":"array","items":{"$ref":"#/$defs/row"},"$defs":{"row":` + structuredOptional + `}}`
	structuredRecursive = `{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#"}}},"required":["kids"]}`
	structuredMap       = `{"type":"object","additionalProperties":{"type":"integer"}}`
)

func TestStructuredSchemasAreFittedAndUndone(t *testing.T) {
	const union = `{"oneOf":[{"type":"object","properties":{"kind":{"const":"a"},"n":{"type":"integer"}},"required":["kind"]},
		{"type":"object","properties":{"kind":{"const":"b"},"n":{"type":["integer","null"]}},"required":["kind","n"]}]}`
	structuredEveryWay(t, func(c structuredCall) {
		absent := `,"note":null`
		if c.onClaude() {
			absent = ""
		}
		for _, row := range []struct {
			schema, reply, want string
			loose               bool
		}{
			{structuredOptional, `{"name":"a"` + absent + `}`, `{"name":"a"}`, false},
			{structuredOptional, "```json\n{\"name\": \"```\"}\n```\n", "{\"name\": \"```\"}", false},
			{structuredOptional, "```jsonc\r\n{\"name\":\"a\"}\r\n```", `{"name":"a"}`, false},
			{structuredBounded, `{"stars": 5}`, `{"stars": 5}`, false},
			{structuredRows, `{"root_value":[{"name":"a"` + absent + `}]}`, `[{"name":"a"}]`, false},
			{strings.ReplaceAll(structuredRows, "$defs", "definitions"), `{"root_value":[]}`, `[]`, false},
			{`{"type":"integer"}`, `{"root_value":12345678901234567890}`, `12345678901234567890`, false},
			{`{"enum":["Yes","No"]}`, `{"root_value":"yes"}`, `"Yes"`, false},
			{union, `{"root_value":{"kind":"b","n":null}}`, `{"kind":"b","n":null}`, false},
			{structuredRecursive, `{"kids":[{"kids":[]}]}`, `{"kids":[{"kids":[]}]}`, c.onClaude()},
			{structuredMap, `{"a":1}`, `{"a":1}`, true},
		} {
			client, _ := c.client(row.reply)
			req := c.request(row.schema)
			done := ""
			if c.streamed {
				req.StreamCallback = func(ev agx.Event) {
					if ev.Name == agx.JSONDone {
						done += ev.Part.Text
					}
				}
			}
			res, err := client.Do(c.Context(), req)
			if err != nil {
				c.Fatalf("%s: %v", row.schema, err)
			}
			part := res.Messages[0].Content[0]
			if part.Type != agx.PartJSON || part.Text != row.want || res.Warned(agx.WarnSchemaLoosened) != row.loose || (c.streamed && done != row.want) {
				c.Errorf("%s: got %+v, the event %q and %v", row.schema, part, done, res.Warnings)
			}
			if string(req.Schema) != row.schema || len(req.Messages) != 1 {
				c.Errorf("the request was changed: %+v", req)
			}
			// A value made up from the schema that was sent fits the original, bounds in words aside.
			client, _ = c.client()
			if !row.loose {
				if _, err := client.Do(c.Context(), c.request(row.schema)); err != nil && row.schema != structuredBounded {
					c.Errorf("%s: %v", row.schema, err)
				}
			}
		}
	})
}

func TestStructuredMisfitIsAnErrorWithTheReply(t *testing.T) {
	structuredEveryWay(t, func(c structuredCall) {
		for _, row := range [][3]string{
			{structuredBounded, `{"stars":6}`, "/stars"},
			{structuredMap, `{"a":"x"}`, "/a"},
			{structuredOptional, `Sure: {"name":"a"}`, "not JSON"},
		} {
			client, simulator := c.client(row[1])
			_, err := client.Do(c.Context(), c.request(row[0]))
			e := agx.AsError(err)
			if !errors.Is(err, agx.KindBadOutput) || !strings.Contains(e.Message, row[2]) || len(simulator.Requests()) != 1 {
				c.Fatalf("%s: %v", row[1], err)
			}
			if part := e.Partial.Messages[0].Content[0]; part.Type != agx.PartText || part.Text != row[1] || e.Partial.Usage.OutputTokens == 0 {
				c.Errorf("the partial response is %+v", e.Partial)
			}
		}
	})
}

func TestStructuredTruncationIsNotSentAgain(t *testing.T) {
	structuredEveryWay(t, func(c structuredCall) {
		client, simulator := c.client(`{"name":"` + strings.Repeat("long ", 100) + `"}`)
		req := c.request(structuredOptional)
		req.MaxTokens = 20
		req.Corrections = 2
		req.Fallback = testkit.Models
		_, err := client.Do(c.Context(), req)
		if !errors.Is(err, agx.KindTruncated) || len(simulator.Requests()) != 1 || agx.AsError(err).Partial.Object.Status != agx.StatusIncomplete {
			c.Errorf("got %v after %d requests", err, len(simulator.Requests()))
		}
	})
}

func TestStructuredRefusalKeepsItsWords(t *testing.T) {
	replies := []string{
		`{"id":"r","status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"I cannot."}]}]}`,
		`{"id":"r","type":"message","role":"assistant","content":[{"type":"text","text":"I cannot."}],"stop_reason":"refusal"}`,
		`{"id":"r","choices":[{"message":{"role":"assistant","refusal":"I cannot."},"finish_reason":"stop"}]}`,
	}
	structuredEveryWay(t, func(c structuredCall) {
		client, simulator := c.client()
		simulator.Inject(agxtest.Fault{Body: replies[slices.Index(testkit.Models, c.model)]})
		req := c.request(structuredOptional)
		req.Corrections = 2
		_, err := client.Do(c.Context(), req)
		if !errors.Is(err, agx.KindRefused) || agx.AsError(err).Message != "I cannot." || len(simulator.Requests()) != 1 {
			c.Errorf("got %v after %d requests", err, len(simulator.Requests()))
		}
	})
}

func TestStructuredCorrectionResetsTheStream(t *testing.T) {
	structuredEveryWay(t, func(c structuredCall) {
		client, simulator := c.client(`{"stars":9}`, `{"stars":4}`)
		req := c.request(structuredBounded)
		shown := ""
		resets := 0
		req.Corrections = 1
		if c.streamed {
			req.StreamCallback = func(ev agx.Event) {
				switch ev.Name {
				case agx.StreamReset:
					shown, resets = "", resets+1
				case agx.JSONDelta:
					shown += ev.Part.Text
				}
			}
		}
		res, err := client.Do(c.Context(), req)
		check.NoError(c.T, err)
		if res.Text() != `{"stars":4}` || !res.Warned(agx.WarnCorrected) || (c.streamed && (shown != res.Text() || resets != 1)) {
			c.Errorf("got %s, %v; shown %s after %d resets", res.Text(), res.Warnings, shown, resets)
		}
		if second := string(simulator.Requests()[1].Body); !strings.Contains(second, `{\"stars\":9}`) || !strings.Contains(second, "/stars") {
			c.Errorf("the model is not shown its mistake: %s", second)
		}
	})
}

func TestStructuredCorrectionsAddUpUsage(t *testing.T) {
	bad := agxtest.Reply{Text: `{"stars":9}`}
	good := agxtest.Reply{Text: `{"stars":1}`}
	for corrections, wantErr := range map[int]bool{1: true, 2: false} {
		res, err := agxtest.Script(bad, bad, good).Client().Do(t.Context(), &agx.Request{
			Messages: []agx.Message{agx.User("Rate it.")}, Schema: json.RawMessage(structuredBounded), Corrections: corrections,
		})
		if err != nil {
			res = agx.AsError(err).Partial
		}
		if calls := corrections + 1; (err != nil) != wantErr || res.Usage.InputTokens != 10*calls || res.Usage.OutputTokens != 5*calls {
			t.Errorf("%d corrections: %v, %+v", corrections, err, res.Usage)
		}
	}
}

func TestStructuredStrictTools(t *testing.T) {
	structuredEveryWay(t, func(c structuredCall) {
		for _, row := range []struct {
			parameters, arguments, want string
			loose                       bool
		}{
			{structuredOptional, `{"name":"a","note":null}`, `{"name":"a"}`, false},
			{`{"$ref":"#/$defs/a","$defs":{"a":` + structuredBounded + `}}`, `{"stars":1}`, `{"stars":1}`, false},
			{`{"type":"object","properties":{}}`, `{}`, `{}`, false},
			{structuredMap, `{"a":1}`, `{"a":1}`, true},
		} {
			if c.onClaude() {
				row.arguments = row.want
			}
			client, simulator := c.client(row.arguments)
			req := c.request("")
			req.Tools = []agx.Tool{{Name: "file", Strict: true, Parameters: json.RawMessage(row.parameters)}}
			res, err := client.Do(c.Context(), req)
			check.NoError(c.T, err)
			sentStrict := strings.Contains(string(simulator.Requests()[0].Body), `"strict":true`)
			if got := res.ToolCalls()[0].Arguments; got != row.want || sentStrict == row.loose || res.Warned(agx.WarnSchemaLoosened) != row.loose {
				c.Errorf("%s: got %s, strict %v, %v", row.parameters, got, sentStrict, res.Warnings)
			}
		}
	})
}

func TestStructuredClaudeLimitLoosensOnlyTheToolPastIt(t *testing.T) {
	c := structuredCall{T: t, model: testkit.Models[1]}
	client, _ := c.client()
	req := c.request(structuredBounded)
	for i := range 21 {
		req.Tools = append(req.Tools, agx.Tool{Name: fmt.Sprint("tool", i), Strict: true})
	}
	res, err := client.Do(t.Context(), req)
	check.NoError(t, err)
	if len(res.Warnings) != 1 || res.Warnings[0].Path != "tools[20].parameters" {
		t.Errorf("got %v", res.Warnings)
	}
}

func TestStructuredReferencesAreNeverLoaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the reference was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	check.NoError(t, os.WriteFile(file, []byte(structuredOptional), 0o600))
	structuredEveryWay(t, func(c structuredCall) {
		client, _ := c.client()
		for _, address := range []string{server.URL, "file://" + filepath.ToSlash(file), "other.json"} {
			for _, keyword := range []string{"$ref", "$schema"} {
				_, err := client.Do(c.Context(), c.request(fmt.Sprintf(`{%q:%q}`, keyword, address)))
				if !errors.Is(err, agx.KindInvalidInput) || agx.AsError(err).Path != "schema" {
					c.Errorf("%s %s: %v", keyword, address, err)
				}
			}
		}
	})
}

type structuredAudit struct {
	At time.Time `json:"at"`
}

type structuredReceipt struct {
	structuredAudit
	Total float64    `json:"total" jsonschema:"With tax"`
	ID    int64      `json:"id,string"`
	Tip   *int       `json:"tip"`
	Note  string     `json:"note,omitempty"`
	Host  netip.Addr `json:"host,omitzero"`
}

type structuredTree struct {
	Name string            `json:"name"`
	Kids []*structuredTree `json:"kids,omitempty"`
}

func structuredExtracts[T any](c structuredCall, reply string, want T) {
	c.Helper()
	client, _ := c.client(reply)
	got, _, err := agx.Extract[T](c.Context(), client, c.request(""))
	check.NoError(c.T, err)
	sameAddress := cmp.Comparer(func(a, b netip.Addr) bool { return a == b })
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(structuredReceipt{}), sameAddress); diff != "" {
		c.Error(diff)
	}
}

func TestStructuredExtract(t *testing.T) {
	structuredEveryWay(t, func(c structuredCall) {
		structuredExtracts(c, `{"at":"2026-01-02T00:00:00Z","total":4.5,"id":"7","tip":2.0,"host":"127.0.0.1"}`, structuredReceipt{
			structuredAudit: structuredAudit{time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)},
			Total:           4.5,
			ID:              7,
			Tip:             new(2),
			Host:            netip.MustParseAddr("127.0.0.1"),
		})
		structuredExtracts(c, `{"name":"a","kids":[{"name":"b"},null]}`, &structuredTree{"a", []*structuredTree{{Name: "b"}, nil}})
		structuredExtracts(c, `{"1":["a"]}`, map[int][]string{1: {"a"}})
		structuredExtracts(c, `{"root_value":[9007199254740993]}`, []int64{9007199254740993})
		structuredExtracts(c, `{"root_value":true}`, true)
		client, _ := c.client()
		if _, _, err := agx.Extract[chan int](c.Context(), client, c.request("")); !errors.Is(err, agx.KindInvalidInput) {
			c.Errorf("a channel: %v", err)
		}
	})
}
