package responses_test

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/testkit"
)

// oneReply is a memory in which every id stands for the same reply.
type oneReply struct{}

func (oneReply) Reply(string) (agx.Message, bool, error) {
	call := agx.Part{Type: agx.PartToolCall, CallID: "a", Name: "f", Arguments: "{}"}
	return agx.Message{Role: agx.RoleAssistant, Content: []agx.Part{inbound.Text("Hello"), call}}, true, nil
}

func (m oneReply) History(id string) ([]agx.Message, bool, error) {
	reply, found, err := m.Reply(id)
	return []agx.Message{agx.User("Hi"), reply}, found, err
}

// requests returns bodies that between them have all that the reader tells apart.
func requests() []string {
	const ownID = "_agx0123456789abcdef0123456789abcdef"
	seal := inbound.Seal{Origin: &agx.Origin{
		API: inbound.Responses, Host: "127.0.0.1", Model: "gpt-6-luna",
		Data: []byte(`{"type":"reasoning","id":"rs_1","encrypted_content":"e","summary":[],"next":"fc_1"}`),
	}}.String()
	return []string{
		`{"model":"m","input":"Hi","instructions":"Be brief.","max_output_tokens":5,"store":true,"include":[],"stream":true,
			"reasoning":{"effort":"low","summary":"auto","mode":"pro"},"temperature":1,"prompt_cache_key":"k",
			"text":{"verbosity":"low","format":{"type":"json_schema","name":"n","strict":true,"schema":{"type":"object"}}}}`,
		`{"model":"m","previous_response_id":"resp` + ownID + `","input":[
			{"type":"function_call_output","call_id":"a","output":"1"},
			{"role":"user","content":[{"type":"input_image","image_url":"http://127.0.0.1/a.png"},{"type":"new"},
			{"type":"input_file","filename":"a.txt","file_data":"SGk="}]},{"type":"item_reference","id":"msg` + ownID + `_0"},
			{"type":"reasoning","id":"rs` + ownID + `_1"},{"type":"compaction_trigger"}]}`,
		`{"model":"m","input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"n","tools":[
			{"type":"custom","name":"g","format":{"syntax":"lark","definition":"a"}}]}]},{"role":"user","content":"Hi"},
			{"type":"reasoning","summary":[],"encrypted_content":"` + seal + `"},{"role":"assistant","content":""},
			{"type":"custom_tool_call","id":"ctc` + ownID + `_1","call_id":"a","namespace":"n","name":"g","input":"x"},
			{"type":"custom_tool_call_output","call_id":"a","output":[{"type":"input_text","text":"1"}]},
			{"type":"tool_search_call","execution":"client","call_id":"b","arguments":{}},
			{"type":"tool_search_output","execution":"client","call_id":"b","tools":[{"type":"function","name":"h"}]}],
			"tools":[{"type":"function","name":"f.g"},{"type":"tool_search","execution":"client"},{"type":"web_search"}],
			"tool_choice":{"type":"function","name":"f.g"}}`,
		`{"model":"m","conversation":"c","input":[{"type":"reasoning","id":"rs_1","encrypted_content":"e"},
			{"type":"message","id":"msg_1","status":"completed","role":"assistant","content":[
			{"type":"output_text","text":"A","parsed":{},"annotations":[{}]},{"type":"refusal","refusal":"No"}]},
			{"type":"web_search_call","id":"ws_1"},{"type":"compaction","encrypted_content":"e"},{"id":"x"},
			{"type":"function_call_output","call_id":"z","output":"1"},{"type":"mcp_approval_response"}]}`,
		`{"model":"m","prompt":{"id":"p"}}`,
	}
}

func read(body []byte, limits agx.Limits) (*inbound.Request, error) {
	return responses.Read(body, limits, oneReply{})
}

func FuzzRead(f *testing.F) { testkit.Reader(read).Fuzz(f, requests()) }

func TestReadTakesAnyValueInAnyPlace(t *testing.T) { testkit.Reader(read).Mutate(t, requests()) }

func TestAStoredItemCannotBeRepeated(t *testing.T) {
	const reference = `{"type":"item_reference","id":"msg_agx0123456789abcdef0123456789abcdef_0"}`
	_, err := read([]byte(`{"model":"m","input":[`+reference+","+reference+"]}"), agx.Limits{})
	check.ErrorIs(t, err, agx.KindInvalidInput)
}

func TestCredentialsCannotComeInTheInput(t *testing.T) {
	const item = `{"type":"additional_tools","role":"developer","tools":[{"type":"mcp","authorization":"token"}]}`
	_, err := read([]byte(`{"model":"m","input":[`+item+`,{"role":"user","content":"Hi"}]}`), agx.Limits{})
	check.ErrorIs(t, err, agx.KindInvalidInput)
	check.Equal(t, "path", agx.AsError(err).Path, "input[0].tools[0]")
}
