package main

import (
	"github.com/agx-framework/agx"
)

// protocol is a vendor's wire format, with all that the benchmark needs in order to compare clients on it.
type protocol struct {
	name  string
	model string
	// recordings is its folder in the recorded traffic.
	recordings    string
	hasEmbeddings bool

	// provider is the usual name of AGX's provider for it, and newProvider makes one.
	provider    string
	newProvider func(agx.HTTPOptions) agx.Provider
	peers       []client
	// scanReply is the floor's reader.
	scanReply func(body []byte) (result, error)

	// wholeReply and streamedReply write a server's answer. The pieces are the stream's deltas, as JSON strings.
	wholeReply    func(text string) string
	streamedReply func(want result, pieces []string) string
	// readRequest reads back a body that a client sent.
	readRequest func(body []byte) (request, error)
}

// peerClass groups the peers against which AGX has the same speed targets.
type peerClass int

const (
	// noTarget is for a peer that is measured only for the record.
	noTarget peerClass = iota
	vendorSDK
	goOpenAI
)

const (
	openAIModule    = "github.com/openai/openai-go/v3"
	anthropicModule = "github.com/anthropics/anthropic-sdk-go/v2"
	goOpenAIModule  = "github.com/sashabaranov/go-openai"
)

var protocols = []protocol{responsesProtocol, messagesProtocol, chatProtocol}

var responsesProtocol = protocol{
	name:          "Responses",
	model:         openAIModel,
	recordings:    "openai-responses",
	hasEmbeddings: true,
	provider:      "openai",
	newProvider:   newResponsesProvider,
	peers: []client{
		{name: "openai-go", module: openAIModule, class: vendorSDK, prepare: prepareOpenAIResponses},
	},
	scanReply:     scan[responsesFloorEvent],
	wholeReply:    responsesReply,
	streamedReply: responsesStream,
	readRequest:   readResponsesRequest,
}

var messagesProtocol = protocol{
	name:        "Messages",
	model:       claudeModel,
	recordings:  "anthropic-messages",
	provider:    "claude",
	newProvider: newMessagesProvider,
	peers: []client{
		{name: "anthropic-sdk-go", module: anthropicModule, class: vendorSDK, prepare: prepareAnthropic},
	},
	scanReply:     scan[messagesFloorEvent],
	wholeReply:    messagesReply,
	streamedReply: messagesStream,
	readRequest:   readMessagesRequest,
}

var chatProtocol = protocol{
	name:          "Chat",
	model:         openAIModel,
	recordings:    "openai-chat",
	hasEmbeddings: true,
	provider:      "openai-chat",
	newProvider:   newChatProvider,
	peers: []client{
		{name: "go-openai", module: goOpenAIModule, class: goOpenAI, prepare: prepareGoOpenAI},
		{name: "openai-go", module: openAIModule, class: noTarget, prepare: prepareOpenAIChat},
	},
	scanReply:     scan[chatFloorEvent],
	wholeReply:    chatReply,
	streamedReply: chatStream,
	readRequest:   readChatRequest,
}
