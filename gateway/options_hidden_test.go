package gateway

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// These are the ways by which a guarded thing could reach a provider with no reader having seen it for what it is.

const (
	operatorsServer    = `{"type":"mcp","server_label":"OPERATORS"}`
	operatorsTools     = `{"type":"additional_tools","tools":[` + operatorsServer + `]}`
	operatorsReference = `{"type":"item_reference","id":"OPERATORS"}`
)

func TestAStoredHistoryGetsNothingRoundAGuard(t *testing.T) {
	r := newRig(t)
	items := map[string]string{
		"mcp":            operatorsTools,
		"file_id":        `{"role":"user","content":[{"type":"input_file","file_id":"OPERATORS"}]},` + assistant("Yes."),
		"item_reference": `{"type":"image_generation_call","id":"OPERATORS"}`,
	}
	for option, item := range items {
		// A provider with another protocol is not sent it, so the first turn is answered and stored.
		first, _ := r.trySettings(viaResponses, claudeModel, `"input":[`+user("Hi")+","+item+","+user("Go on.")+"]")
		previous := `"previous_response_id":` + quote(at([]byte(first.ok().body), "id"))

		res, sent := r.trySettings(viaResponses, openAIModel, previous)
		check.Lacks(t, sent, guardedMark)
		check.Contains(t, res.body, "--allow-option "+option)
	}
}

func TestAnItemCannotHideInAnothersContent(t *testing.T) {
	r := newRig(t, withNoStore)
	// Each is repaired, as for its blank text, and AGX then writes its parts as items.
	const blank = `{"type":"input_text","text":""}`
	const call = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	for _, items := range []string{
		`{"role":"user","content":[` + operatorsTools + "," + blank + "]}",
		`{"role":"assistant","content":[` + operatorsReference + "," + blank + "]}",
		`{"role":"assistant","content":[{"type":"reasoning","id":"OPERATORS"},` + blank + "]}",
		call + `,{"type":"function_call_output","call_id":"a","output":[{"type":"tool_search_output","tools":[` +
			operatorsServer + "]}]}",
	} {
		res, sent := r.trySettings(viaResponses, "lunas", `"input":[`+user("Hi")+","+items+","+user("Go on.")+"]")
		check.Lacks(t, sent, guardedMark)
		check.Equal(t, "status", res.status, http.StatusBadRequest)
	}
}

func TestAFetchedPageCannotBeTheOperatorsFile(t *testing.T) {
	r := newRig(t, withNoStore)
	const fetched = `{"role":"assistant","content":[{"type":"web_fetch_tool_result","tool_use_id":"a","content":
		{"type":"web_fetch_result","content":{"type":"document","source":{"type":"file","file_id":"OPERATORS"}}}}]}`
	res, sent := r.trySettings(viaMessages, claudeModel, `"messages":[`+user("Hi")+","+fetched+","+user("Go on.")+"]")
	check.Lacks(t, sent, guardedMark)
	check.Contains(t, res.body, "--allow-option file_id")
}
