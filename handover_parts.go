package agx

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
	"github.com/agx-framework/agx/internal/textx"
)

// rewriteParts applies repair, which returns its argument, a replacement, or nil
// to leave a part out. The list is copied only when something changes.
func rewriteParts(parts []Part, repair func(int, *Part) *Part) []Part {
	var kept []Part
	for j := range parts {
		repaired := repair(j, &parts[j])
		if kept == nil && repaired != &parts[j] {
			kept = append(make([]Part, 0, len(parts)), parts[:j]...)
		}
		if kept != nil && repaired != nil {
			kept = append(kept, *repaired)
		}
	}
	if kept == nil {
		return parts
	}
	return kept
}

func (h *handOver) repairParts(i int, role Role, parts []Part) []Part {
	return rewriteParts(parts, func(j int, p *Part) *Part { return h.part(place{i, j}, role, p) })
}

func (h *handOver) part(at place, role Role, p *Part) *Part {
	own := role == RoleAssistant && h.model.owns(p.Origin)
	if p.Origin != nil && !own {
		p = new(*p)
		p.Origin = nil
	}
	switch p.Type {
	case PartText, PartJSON:
		if (p.Text == "" && !own) || (h.model.Dialect.NoBlankText && textx.Blank(p.Text)) {
			h.notes.add(WarnBlankDropped, at.String(), "blank text was left out")
			return nil
		}
		return h.keepIf(role != RoleTool, at, role, p)
	case PartImage, PartFile:
		if own {
			return h.once(at, p, WarnPartDropped)
		}
		return h.keepIf(role == RoleUser, at, role, h.attachment(at, p))
	case PartToolCall:
		if h.in[at.message].Role == RoleAssistant {
			return h.call(at, p)
		}
		h.notes.add(WarnPartMoved, at.String(), "only the assistant can call a tool; the call is sent as text")
		return h.keepIf(role != RoleTool, at, role, new(textPart(fmt.Sprintf("[Call of tool %s]\n%s", p.Name, p.Arguments))))
	case PartToolResult:
		return h.resultInPlace(at, role, p)
	case PartReasoning:
		if at.message < h.reasoningFrom { // reported when the provider refused it
			return nil
		}
		if !own {
			h.notes.add(WarnReasoningDropped, at.String(), "reasoning goes back only to the model that made it")
			return nil
		}
		return h.once(at, p, WarnReasoningDropped)
	case PartProvider:
		if own && jsonx.Value(p.Origin.Data).IsObject() {
			return h.once(at, p, WarnPartDropped)
		}
		h.notes.add(WarnPartDropped, at.String(), "a provider's own block goes back only to the model that made it")
		return nil
	}
	h.notes.add(WarnPartDropped, at.String(), "the part type %q is unknown%s", p.Type, textx.Suggest(string(p.Type), partTypes))
	return nil
}

// once leaves out the second copy of an item that has an id from its maker, as
// when a turn was stored twice. Unlike a call's id, such an id cannot be changed.
func (h *handOver) once(at place, p *Part, code WarningCode) *Part {
	data := jsonx.Value(p.Origin.Data)
	id := data.Get("id").Text()
	if id == "" && p.Type == PartProvider {
		if call := data.Get("tool_use_id").Text(); call != "" {
			id = "result of " + call
		}
	}
	earlier := h.replayed[id]
	switch {
	case id == "":
		return p
	// Within one turn, some servers give different items the same id.
	case slices.ContainsFunc(earlier, func(e place) bool {
		return e.message != at.message || bytes.Equal(h.in[e.message].Content[e.part].Origin.Data, data)
	}):
		h.notes.add(code, at.String(), "the item %q is in the history twice; it is sent once", id)
		return nil
	case h.replayed == nil:
		h.replayed = map[string][]place{}
	}
	h.replayed[id] = append(earlier, at)
	return p
}

// keepIf keeps a part where it stands, or else moves it to a user message that follows.
func (h *handOver) keepIf(legal bool, at place, role Role, p *Part) *Part {
	if legal {
		return p
	}
	h.notes.add(WarnPartMoved, at.String(), "a message of role %s cannot hold this; it follows in a user message", role)
	h.deferred = append(h.deferred, textPart("[From the "+string(role)+" message above]"), *p)
	return nil
}

func (h *handOver) call(at place, p *Part) *Part {
	id, name, arguments := h.calls[h.nextCall].id, ids.Name(p.Name), p.Arguments
	h.nextCall++
	if id != p.CallID {
		h.notes.add(WarnCallRenamed, at.String(), "the id %q is illegal here or already used; it is sent as %q", p.CallID, id)
	}
	if name != p.Name {
		h.notes.add(WarnCallRenamed, at.String(), "the tool name %q is illegal here; it is sent as %q", p.Name, name)
	}
	if !jsonx.Value(arguments).IsObject() {
		h.notes.add(WarnArgumentsReplaced, at.String(), "the arguments are not a JSON object; an object is sent in their place")
		if arguments = "{}"; !textx.Blank(p.Arguments) && p.Arguments != "null" {
			arguments = `{"invalid_arguments":` + string(jsonx.Quote(p.Arguments)) + "}"
		}
	}
	if id == p.CallID && name == p.Name && arguments == p.Arguments {
		return p
	}
	p = new(*p)
	p.CallID, p.Name, p.Arguments = id, name, arguments
	return p
}

// resultInPlace keeps a result that directly follows its call. closeTurn fetches the other paired ones.
func (h *handOver) resultInPlace(at place, role Role, p *Part) *Part {
	owner := h.owners[h.nextResult]
	h.nextResult++
	if owner < 0 {
		h.notes.add(WarnResultOrphaned, at.String(), "the result has no call; it is sent as user text")
		h.deferred = append(h.deferred, textPart(fmt.Sprintf("[Result of an earlier tool call %s]\n%s", p.CallID, p.Output)))
		h.deferred = append(h.deferred, h.resultContent(at, p)...)
		return nil
	}
	if role != RoleTool || owner < h.turnStart || owner >= h.nextCall {
		return nil
	}
	h.calls[owner].placed = true
	return h.result(at, p, h.calls[owner].id)
}

func (h *handOver) result(at place, p *Part, id string) *Part {
	if id == p.CallID && len(p.Content) == 0 && p.Origin == nil {
		return p
	}
	p = new(*p)
	p.CallID, p.Content, p.Origin = id, h.resultContent(at, p), nil
	if len(p.Content) > 0 && h.model.Dialect.NoResultMedia {
		h.notes.add(WarnPartMoved, at.String(), "this API takes only text in a result; its attachments follow in a user message")
		h.deferred = append(append(h.deferred, textPart("[Attached to the result of tool call "+id+"]")), p.Content...)
		p.Content = nil
	}
	return p
}

func (h *handOver) resultContent(at place, result *Part) []Part {
	return rewriteParts(result.Content, func(_ int, p *Part) *Part {
		if p.isText() || p.isMedia() {
			return h.part(at, RoleUser, p)
		}
		h.notes.add(WarnPartDropped, at.String(), "a result cannot hold a part of type %q", p.Type)
		return nil
	})
}

// attachment cleans an image or a file. One that cannot be sent fails the
// request if it is new; an old one must not end the conversation, and becomes a note.
func (h *handOver) attachment(at place, p *Part) *Part {
	address, name, path, kind := p.address(), p.Name, "", KindUnsupported
	var mediaType, problem string
	if i := slices.IndexFunc(h.attached, func(a attached) bool { return a.address == address }); i >= 0 {
		name, path = h.attached[i].name, fmt.Sprintf("files[%d]", h.attached[i].index)
	}
	switch {
	case isFetchable(address):
		if p.Type == PartImage {
			mediaType = "image/"
		}
	case path != "":
		mediaType, _ = media.Split(address)
	default:
		label, _ := media.Split(address[:min(len(address), 200)])
		var err error
		if address, mediaType, err = cleanAddress(p); err != nil {
			problem, kind = err.Error(), KindInvalidInput
		} else if label != "" && label != mediaType {
			h.notes.add(WarnMediaTypeCorrected, at.String(), "it is labelled %s, but its bytes are %s", label, mediaType)
		}
	}
	if problem = cmp.Or(problem, h.model.Dialect.refusal(mediaType, address)); problem == "" {
		clean := mediaPart(mediaType, address, p.Name)
		if clean.Type == p.Type && clean.ImageURL == p.ImageURL && clean.FileURL == p.FileURL {
			return p
		}
		return new(clean)
	}
	title := (&File{Name: name}).title()
	if (at.message == h.newest || path != "") && h.err == nil {
		h.err = &Error{Kind: kind, Path: cmp.Or(path, at.String()), Message: title + " cannot be sent: " + problem}
	}
	h.notes.add(WarnPartDropped, at.String(), "%s was left out: %s", title, problem)
	return new(textPart("[An attachment was left out here: " + title + "]"))
}

// dropLooseReasoning leaves out reasoning that has lost what it led to. Its
// origin's data may name that item under "next", to match the item's "id".
func (h *handOver) dropLooseReasoning(i int, parts []Part) []Part {
	if !slices.ContainsFunc(parts, func(p Part) bool { return p.Type == PartReasoning }) {
		return parts
	}
	loose := make([]bool, len(parts))
	alone := !slices.ContainsFunc(parts, func(p Part) bool { return p.Type != PartReasoning })
	var follower jsonx.Value
	for j, p := range slices.Backward(parts) {
		var data jsonx.Value
		if p.Origin != nil {
			data = jsonx.Value(p.Origin.Data)
		}
		if p.Type == PartReasoning {
			next := data.Get("next")
			loose[j] = alone || (next != nil && (follower == nil || follower.Text() != next.Text()))
		}
		if !loose[j] {
			follower = data.Get("id")
		}
	}
	return rewriteParts(parts, func(j int, p *Part) *Part {
		if loose[j] {
			h.notes.add(WarnReasoningDropped, messagePath(i), "reasoning goes back only with the text or the call that followed it")
			return nil
		}
		return p
	})
}
