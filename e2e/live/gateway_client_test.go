package live

import (
	"encoding/json"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// sdkTokenLimit goes with every turn, since a tiny model may never stop.
const sdkTokenLimit = 64

// sdkConversation is held with the gateway through a vendor's SDK, and keeps its history in that SDK's types.
type sdkConversation interface {
	// send adds a turn to the history, and then the reply. It ends the test on an error.
	send(t *testing.T, turn sdkTurn) sdkReply
}

// sdkTurn has either the user's words or a tool's result.
type sdkTurn struct {
	words string
	// result answers the call whose id is callID.
	callID, result string

	// tool is offered if it is not nil, and mustCall makes the model use it.
	tool     *agx.Tool
	mustCall bool
	// schema is for the reply, and may be nil.
	schema json.RawMessage
}

// sdkReply is what an SDK made of a reply.
type sdkReply struct {
	text  string
	calls []sdkCall
	// stop is the protocol's own reason, put in AGX's words if it is one that a test expects.
	stop                      agx.StopReason
	inputTokens, outputTokens int64
}

type sdkCall struct{ id, name, arguments string }

// sdkSettings holds what stays the same throughout a conversation.
type sdkSettings struct {
	site     *site
	model    string
	streamed bool
}

var allProtocols = []protocol{chat, responses, messages}

func newSDKConversation(client protocol, settings sdkSettings) sdkConversation {
	switch client {
	case responses:
		return &responsesConversation{sdkSettings: settings}
	case messages:
		return &messagesConversation{sdkSettings: settings}
	default:
		return &chatConversation{sdkSettings: settings}
	}
}

// eachClient gives a test a new conversation with a model in each protocol, whole and streamed. Each has a site of its
// own: the model says the same to all, and the gateway does not guess which of two equal histories a turn continues.
func eachClient(t *testing.T, model string, test func(*testing.T, sdkConversation)) {
	t.Helper()
	for _, client := range allProtocols {
		for _, way := range []string{"whole", "streamed"} {
			t.Run(string(client)+"/"+way, func(t *testing.T) {
				settings := sdkSettings{site: startSite(t, agx.TypeText), model: model, streamed: way == "streamed"}
				test(t, newSDKConversation(client, settings))
			})
		}
	}
}

// eachPair is eachClient for each protocol in which the gateway can reach the local model.
func eachPair(t *testing.T, test func(*testing.T, sdkConversation)) {
	t.Helper()
	for _, behind := range allProtocols {
		t.Run("to_"+string(behind), func(t *testing.T) { eachClient(t, gatewayModel(behind, agx.TypeText), test) })
	}
}

// schemaObject returns a schema in the form that the SDKs take.
func schemaObject(t *testing.T, schema json.RawMessage) map[string]any {
	t.Helper()
	var object map[string]any
	check.NoError(t, json.Unmarshal(schema, &object))
	return object
}
