package inbound

import (
	"encoding/base64"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
)

// Reasoning must go back to its maker whole, and to nobody else. Clients return a signature or an encrypted_content
// unread, so a seal travels there: the part's origin, and its words where the client might not return them.
//
// Clients keep seals for as long as their conversations, so every later release must read this format.
// A seal is not signed. Unseal takes only reasoning, so a client gains nothing by forging one.

// The protocols, as agx.Dialect names them.
const (
	Chat      = "openai-chat"
	Responses = "openai-responses"
	Messages  = "anthropic-messages"
)

const sealPrefix = "agx1."

// Seal is what travels with one piece of reasoning.
type Seal struct {
	// Origin is nil for reasoning that its maker does not take back.
	Origin *agx.Origin `json:"origin,omitzero"`
	// Text is nil where the client's own copy of the words will do.
	Text *string `json:"text,omitzero"`
	// Replaces says that the turn's earlier reasoning was sealed before its maker had finished it.
	Replaces bool `json:"replaces,omitzero"`
}

// sealOf returns the seal of reasoning for a client of an API.
func sealOf(p *agx.Part, api string, replaces bool) Seal {
	seal := Seal{Origin: p.Origin, Replaces: replaces}
	if p.Origin == nil {
		return seal
	}
	holdsWords := p.Origin.API == Responses
	clientMustKeepThem := p.Origin.API == Messages && api == Messages
	if replaces || (!holdsWords && !clientMustKeepThem) {
		seal.Text = &p.Text
	}
	return seal
}

// String returns the seal as it travels.
func (s Seal) String() string {
	text, _ := jsonx.Marshal(s) // an origin's data has been read as JSON
	return sealPrefix + base64.RawURLEncoding.EncodeToString(text)
}

// Unseal reports false for text that is no seal, such as a provider's own signature.
func Unseal(text string) (Seal, bool) {
	payload, isSealed := strings.CutPrefix(text, sealPrefix)
	if !isSealed {
		return Seal{}, false
	}
	decoded, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || !jsonx.Value(decoded).IsObject() {
		return Seal{}, false
	}
	var seal Seal
	if err := jsonx.Unmarshal(decoded, &seal); err != nil {
		return Seal{}, false
	}
	if seal.Origin != nil && !isReasoning(seal.Origin) {
		seal.Origin = nil
	}
	return seal, true
}

// isReasoning keeps a forged seal from getting another kind of block past the guards.
func isReasoning(origin *agx.Origin) bool {
	data := jsonx.Value(origin.Data)
	if origin.Model == "" || !data.IsObject() {
		return false
	}
	types := 0
	for key := range data.Fields() {
		if string(key) == "type" {
			types++
		}
	}
	kind := data.Get("type")
	switch origin.API {
	case Messages:
		return types == 1 && (kind.Is("thinking") || kind.Is("redacted_thinking"))
	case Responses: // with neither key it would refer to an item that is stored at the provider
		holdsItself := data.Get("encrypted_content").Text() != "" || data.Get("content").First() != nil
		return types == 1 && kind.Is("reasoning") && holdsItself
	}
	return true
}

// AddTo returns a turn's parts with the sealed reasoning added. Words is what the client has sent beside the seal.
func (s Seal) AddTo(turn []agx.Part, words string) []agx.Part {
	part := agx.Part{Type: agx.PartReasoning, Text: words, Origin: s.Origin}
	if s.Text != nil {
		part.Text = *s.Text
	}
	i := -1
	if s.Replaces {
		i = unfinishedIn(turn)
	}
	if i < 0 {
		return append(turn, part)
	}
	turn[i] = part
	if i+1 < len(turn) { // only now is it known what its follower needs
		turn[i+1] = Follow(turn[:i+1], turn[i+1])
	}
	return turn
}

// maxReplaceDistance is how many parts back a seal can replace another. With no bound, a turn that is full of such
// seals would take quadratic time.
const maxReplaceDistance = 1000

// unfinishedIn returns the index of the reasoning that a later seal replaces, or -1. A turn with several has them from
// the Responses API, where an unfinished one has no origin yet.
func unfinishedIn(turn []agx.Part) int {
	first := -1
	for i := max(len(turn)-maxReplaceDistance, 0); i < len(turn); i++ {
		switch {
		case turn[i].Type != agx.PartReasoning:
		case turn[i].Origin == nil:
			return i
		case first < 0:
			first = i
		}
	}
	return first
}

// Follow returns a text or a call with the id that the reasoning at the end of its turn needs of its follower.
// Only the Responses API has that rule, and its ids tell what kind of item they are for.
func Follow(turn []agx.Part, p agx.Part) agx.Part {
	if len(turn) == 0 || p.Origin != nil {
		return p
	}
	reasoning := &turn[len(turn)-1]
	next := protocol.OriginData(reasoning).Get("next")
	if reasoning.Type != agx.PartReasoning || next.Text() == "" {
		return p
	}
	kind, _, hasKind := strings.Cut(next.Text(), "_")
	isCalls := kind == "fc" || kind == "ctc" || kind == "tsc" || kind == "call"
	fits := !hasKind || (p.Type == agx.PartText && kind == "msg") || (p.Type == agx.PartToolCall && isCalls)
	if fits {
		origin := *reasoning.Origin
		origin.Data = []byte(jsonx.Value("{}").With("id", next))
		p.Origin = &origin
	}
	return p
}
