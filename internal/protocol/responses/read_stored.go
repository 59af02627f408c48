package responses

import (
	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/inbound"
)

const sendHistory = "; send the earlier items themselves, with store: false"

func (r *reader) readPrevious() {
	previous := r.Body().Get("previous_response_id")
	if previous.Text() == "" {
		return
	}
	id, isOurs := parseID(previous.Text())
	if !isOurs {
		r.referToProvider(previous, "previous_response_id")
		return
	}

	history, found, err := r.memory.History(id.reply)
	if err != nil {
		r.FailWith(err)
		return
	}
	if !found {
		r.failToFind(previous, "previous_response_not_found")
		return
	}
	if len(history) > 0 && history[0].ID == instructionsID {
		history = history[1:]
	}
	r.AddStored(previous, history)
	for _, m := range history {
		r.readAgain(previous, m.Content)
	}
}

// referToProvider is for an id that is not the gateway's. Only the provider can know it, as the operator's.
func (r *reader) referToProvider(at inbound.Value, option string) {
	const unknown = "no reply of this server has this id" + sendHistory
	r.Require(at, unknown)
	r.GuardWith(at, unknown, option)
	r.continuesUnseen = true
}

func (r *reader) failToFind(at inbound.Value, code string) {
	r.FailWith(&agx.Error{
		Kind:    agx.KindInvalidInput,
		Code:    code,
		Path:    at.Path(),
		Message: "no reply with this id is stored for this API key's owner" + sendHistory,
	})
}

// readAgain reads the items in a stored history as if the client had sent them now. That declares the tools which they
// brought, and guards them: the earlier request may have gone to a provider that was not sent them, or that allows
// more.
func (r *reader) readAgain(at inbound.Value, parts []agx.Part) {
	for i := range parts {
		p := &parts[i]
		r.readAgain(at, p.Content)

		item := protocol.OriginData(p)
		if !inbound.IsOwn(p) && !declaresTools(item.Get("type").Text()) {
			continue
		}
		stored, err := inbound.Parse(inbound.Responses, item, agx.Limits{Depth: jsonx.MaxDepth, Values: len(item)})
		if err != nil { // it was read once, so only an import can have brought this
			at.Fail("an item of this history cannot be read")
			return
		}
		earlier := newReader(stored, r.memory)
		earlier.replies = r.replies
		earlier.repeatedBytes = r.repeatedBytes
		earlier.readItem(stored.Body())
		r.repeatedBytes = earlier.repeatedBytes

		for _, function := range stored.Read.Tools {
			r.Declare(at, stored.Tools.Find(function.Name), function)
		}
		if inbound.IsOwn(p) {
			r.Inherit(at, stored)
		}
	}
}

const referredTwice = "the input refers to this item twice"

func (r *reader) readReference(item inbound.Value) {
	id := item.Get("id").Needed()
	if _, isOurs := parseID(id.Text()); isOurs {
		r.addStored(item, true)
		return
	}

	if !r.isFirstReference(ownID{reply: id.Text()}) {
		id.Fail(referredTwice)
		return
	}
	reply, _ := r.lookUp(id.Text()) // a hosted tool's item has kept the provider's id
	for _, p := range reply.Content {
		if protocol.OriginData(&p).Get("id").Is(id.Text()) {
			r.addPart(item, agx.RoleAssistant, p, nil)
			return
		}
	}
	r.referToProvider(id, "item_reference")
	r.addPart(item, agx.RoleAssistant, r.OwnPart(item), item.Object())
}

// addStored adds the part that an item with one of the gateway's ids stands for.
func (r *reader) addStored(item inbound.Value, isNeeded bool) {
	id, _ := parseID(item.Get("id").Text())
	reply, found := r.lookUp(id.reply)
	switch {
	case id.isFurther:
	case !r.isFirstReference(id):
		if isNeeded {
			item.Get("id").Fail(referredTwice)
		}
	case found && id.part < len(reply.Content) && id.part >= 0:
		r.calls[reply.Content[id.part].CallID] = true
		r.addPart(item, agx.RoleAssistant, reply.Content[id.part], nil)
	case isNeeded:
		r.failToFind(item.Get("id"), "item_not_found")
	default:
		r.Extend(item, agx.RoleAssistant, agx.Part{Type: agx.PartReasoning}) // hand-over drops it, with a warning
	}
}

// maxLookUps bounds the replies that one request refers to.
const maxLookUps = 10_000

func (r *reader) lookUp(id string) (agx.Message, bool) {
	if reply, known := r.replies[id]; known {
		return reply, reply.Role != ""
	}
	if len(r.replies) == maxLookUps {
		r.Body().Get("input").Fail("it refers to more than %d replies", maxLookUps)
		return agx.Message{}, false
	}
	reply, found, err := r.memory.Reply(id)
	if err != nil {
		r.FailWith(err)
	}
	r.replies[id] = reply
	return reply, found
}

// isFirstReference reports whether the input has yet to refer to a stored part. With repeats, a short request could
// stand for a history of any size.
func (r *reader) isFirstReference(id ownID) bool {
	isFirst := !r.referred[id]
	r.referred[id] = true
	return isFirst
}
