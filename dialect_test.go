package agx_test

import (
	"encoding/json"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

// sentUnder returns what a provider with this dialect is sent. Its reply does not matter.
func sentUnder(t *testing.T, dialect agx.Dialect, req agx.Request) agx.Request {
	t.Helper()
	script := agxtest.Script(agxtest.Reply{Text: "{}"})
	script.Info = agx.ModelInfo{Thinking: agx.ThinkingByBudget, Dialect: dialect}
	_, err := script.Client().Do(t.Context(), &req)
	if len(script.Requests()) == 0 {
		t.Fatal(err)
	}
	return script.Requests()[0]
}

var anthropicsSubset = agx.Dialect{Schemas: agx.SchemasClaude}

func TestLeastThinkingBudgetIsTheDialects(t *testing.T) {
	req := greeting()
	req.Reasoning = &agx.Reasoning{BudgetTokens: 100}
	for least, want := range map[int]int{0: 1024, 1: 100, 128: 128} {
		check.Equal(t, "budget", sentUnder(t, agx.Dialect{MinThinkingBudget: least}, req).Reasoning.BudgetTokens, want)
	}
}

func TestPrefillRulesAreTheDialects(t *testing.T) {
	thinking := saying(agx.User("Hi"), agx.Assistant("Well,"))
	thinking.Reasoning = &agx.Reasoning{}
	forJSON := saying(agx.User("Hi"), agx.Assistant("{"))
	forJSON.Type = agx.TypeJSON
	for _, c := range []struct {
		dialect                agx.Dialect
		whenThinking, whenJSON agx.Role
	}{
		{agx.Dialect{}, agx.RoleAssistant, agx.RoleAssistant},
		{agx.Dialect{NoPrefillWithThinking: true}, agx.RoleUser, agx.RoleAssistant},
		{agx.Dialect{NoPrefillWithJSON: true}, agx.RoleAssistant, agx.RoleUser},
		{anthropicsSubset, agx.RoleUser, agx.RoleUser},
	} {
		lastRole := func(req agx.Request) agx.Role {
			sent := sentUnder(t, c.dialect, req).Messages
			return sent[len(sent)-1].Role
		}
		check.Equal(t, "the last role when thinking", lastRole(thinking), c.whenThinking)
		check.Equal(t, "the last role for JSON", lastRole(forJSON), c.whenJSON)
	}
}

func TestLimitsOnStrictSchemasAreTheDialects(t *testing.T) {
	req := greeting()
	for _, name := range []string{"a", "b", "c"} {
		parameters := json.RawMessage(`{"type":"object","properties":{"note":{"type":"string"}}}`)
		req.Tools = append(req.Tools, agx.Tool{Name: name, Strict: true, Parameters: parameters})
	}
	for _, c := range []struct {
		dialect agx.Dialect
		want    []bool
	}{
		{anthropicsSubset, []bool{true, true, true}},
		{agx.Dialect{Schemas: agx.SchemasOpenAI, MaxStrictTools: 2}, []bool{true, true, false}},
		{agx.Dialect{Schemas: agx.SchemasClaude, MaxOptionalProperties: 1}, []bool{true, false, false}},
		{agx.Dialect{Schemas: "a subset from a later release"}, []bool{false, false, false}},
	} {
		var strict []bool
		for _, tool := range sentUnder(t, c.dialect, req).Tools {
			strict = append(strict, tool.Strict)
		}
		check.Equal(t, "which tools are strict", strict, c.want)
	}
}

func TestHowASchemaIsLoosenedIsTheDialects(t *testing.T) {
	req := greeting()
	req.Schema = json.RawMessage(`{"type":"array"}`)
	req.SchemaAsHint = true

	check.Contains(t, sentUnder(t, agx.Dialect{Schemas: agx.SchemasOpenAI}, req).Schema, "root_value")
	check.Contains(t, sentUnder(t, agx.Dialect{Schemas: agx.SchemasInPrompt}, req).Messages[0].Text(), "root_value")
	check.Contains(t, sentUnder(t, anthropicsSubset, req).Messages[0].Text(), `Schema: {"type":"array"}`)
	hinted := sentUnder(t, agx.Dialect{Schemas: agx.SchemasClaude, SchemaHints: true}, req)
	check.Equal(t, "the hint", string(hinted.Schema), `{"type":"array"}`)
}
