package storage

import (
	"encoding/hex"
	"encoding/json"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

// A stored history is found again by its hash, which covers the exact bytes that AGX writes for each
// message. If this test fails, no conversation in a user's store would be recognised. Never change what it wants.
func TestHistoryHashKeepsItsBytes(t *testing.T) {
	origin := &agx.Origin{API: "api", Host: "host", Model: "m", Data: json.RawMessage(`{"z": 1.50, "a": "\u00e9"}`)}
	history := []agx.Message{
		agx.System("Be <brief> & \"exact\".\n\t\x01\u2028é😀\xff"),
		{Role: agx.RoleUser, Extra: `{"mood":"calm"}`, Content: []agx.Part{
			{Type: agx.PartImage, ImageURL: "data:image/png;base64,AAAA"},
			{Type: agx.PartFile, FileURL: "https://127.0.0.1/a.pdf", Name: "a.pdf"},
			{Type: "hologram", Extra: `{"depth":3}`},
		}},
		{ID: "left-out-of-the-hash", Role: agx.RoleAssistant, ReasoningReset: true, Content: []agx.Part{
			{Type: agx.PartReasoning, Origin: origin},
			{Type: agx.PartText, Text: "See.", Citations: json.RawMessage(`[{"at": 1}]`)},
			{Type: agx.PartJSON, Text: `{"a":1}`},
			{Type: agx.PartProvider, Origin: origin},
			{Type: agx.PartToolCall, Name: "look", CallID: "c1", Arguments: `{"at": 1}`},
		}},
		{Role: agx.RoleTool, Content: []agx.Part{
			{Type: agx.PartToolResult, CallID: "c1", IsError: true, Content: []agx.Part{{Type: agx.PartText}}},
		}},
		{Role: agx.RoleUser, Segments: []agx.Segment{{Start: 0.5, End: 2, Text: "Hi", Speaker: "A"}}},
	}
	check.Equal(t, "the empty history with no owner", hex.EncodeToString(seed("")), "e3b0c44298fc1c149afbf4c8996fb924")

	var got []string
	hash := seed("ada")
	for _, m := range Encode(history) {
		hash = m.extend(hash)
		got = append(got, hex.EncodeToString(hash))
	}
	check.Equal(t, "the hash after each message", got, []string{
		"81c2c7867fc28363450bc2fc23bd2e1e",
		"baf002e8859f8ac842d2234554c4c8cf",
		"8a2af49db41a104c0300c90a5d4eef15",
		"c7adbec62e46f68439617c089c283a4c",
		"482b37cc402129d89712e3fa4538396f",
	})
}
