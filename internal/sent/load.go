package sent

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// maxMessages bounds a request, since an imported record may claim any number.
const maxMessages = 1 << 20

var errDamaged = errors.New("it refers to what the conversation does not have")

// record is what [Log.Record] writes.
type record struct {
	Base     string    `json:"base"`
	Settings string    `json:"settings"`
	Messages []piece   `json:"messages"`
	Input    []string  `json:"input"`
	File     *agx.File `json:"file"`
}

// Stored is a call's request, with all that it refers to. Decoding can take long, so that is a step of its own.
type Stored struct {
	// Team is that of the run which made the call, or empty.
	Team string

	id string
	// request has what the call and its own record hold.
	request  agx.Request
	settings string
	messages []storedMessage
	// withoutReasoning says that the provider had refused the history's reasoning, so that it was left out.
	withoutReasoning bool
}

type storedMessage struct {
	body       jsonx.Value
	isUnmarked bool
}

// Load reads the request of one of a conversation's calls. It fails with storage.ErrNotFound if there is no such call,
// or if its request was not kept.
func Load(tx *storage.Tx, c *storage.Conversation, id string) (*Stored, error) {
	return load(tx, c, id, extent{})
}

// LoadForShowing is [Load] without the bytes of the messages' attachments, whose data URLs may end after their type.
func LoadForShowing(tx *storage.Tx, c *storage.Conversation, id string) (*Stored, error) {
	return load(tx, c, id, extent{withoutAttachments: true})
}

// LoadBase returns one of a conversation's calls as a base. It fails as [Load] does.
func LoadBase(tx *storage.Tx, c *storage.Conversation, id string) (*Base, error) {
	stored, err := load(tx, c, id, extent{withReply: true})
	if err != nil {
		return nil, err
	}
	messages, err := stored.decodeMessages()
	if err != nil {
		return nil, err
	}
	return &Base{id: id, settings: stored.settings, messages: messages}, nil
}

// extent says how much of a call is loaded. The zero extent is its whole request.
type extent struct{ withReply, withoutAttachments bool }

func load(tx *storage.Tx, c *storage.Conversation, id string, wanted extent) (*Stored, error) {
	if id == "" {
		return nil, fmt.Errorf("a call with no id is from before requests were kept: %w", storage.ErrNotFound)
	}
	l := loader{tx: tx, conversation: c, unread: tx.CallRows(c), withoutAttachments: wanted.withoutAttachments}
	call, found := l.take(id)
	if !found {
		return nil, fmt.Errorf("call %q of conversation %q: %w", id, c.ID, storage.ErrNotFound)
	}
	if !call.Get("request").Present() {
		return nil, fmt.Errorf("the request of call %q was not kept: %w", id, storage.ErrNotFound)
	}

	own, err := readRecord(call, wanted.withReply)
	if err == nil {
		err = l.gather(own)
	}
	if err != nil {
		return nil, unreadable(id, err)
	}
	return &Stored{
		Team: call.Get("team").Text(),
		id:   id,
		request: agx.Request{
			Type:     agx.RequestType(call.Get("type").Text()),
			Model:    call.Get("provider").Text() + ":" + call.Get("model").Text(),
			Metadata: storage.ReadMetadata(call.Get("metadata")),
			Input:    own.Input,
			File:     own.File,
		},
		settings:         l.settings,
		messages:         l.messages,
		withoutReasoning: call.Get("response", "messages").First().Get("reasoning_reset").Kind() == 't',
	}, nil
}

func unreadable(id string, err error) error {
	return fmt.Errorf("the request of call %q is damaged: %w", id, err)
}

// readRecord returns a call's record. With its reply, that has the messages that the call has as a base.
func readRecord(call storage.PackedCall, withReply bool) (r record, err error) {
	if err := jsonx.Unmarshal(call.Get("request"), &r); err != nil {
		return record{}, errors.New(jsonx.Explain(err).Problem)
	}
	for _, p := range r.Messages {
		if p.From < 0 || p.Upto < p.From || p.Upto > maxMessages {
			return record{}, errDamaged
		}
	}
	if withReply {
		for _, message := range call.Get("response", "messages").Items() {
			r.Messages = append(r.Messages, piece{Message: message})
		}
	}
	return r, nil
}

// loader follows a record back through its bases. It takes from each only the messages that are still missing, so a
// thread of many steps is read in linear time.
type loader struct {
	tx           *storage.Tx
	conversation *storage.Conversation
	// unread holds the row numbers of the calls. Each is taken only once, so even imported records cannot make a loop.
	unread             map[string]int64
	withoutAttachments bool

	settings string
	messages []storedMessage
}

// gap is a stretch of the request that is yet to be filled with a record's messages, from a position on.
type gap struct {
	messages []storedMessage
	from     int
}

func (l *loader) take(id string) (call storage.PackedCall, found bool) {
	seq, found := l.unread[id]
	delete(l.unread, id)
	call = l.tx.CallAt(seq)
	if l.withoutAttachments {
		call = call.WithoutAttachments()
	}
	return call, found
}

func (l *loader) conversationMessages(from, upto int) []jsonx.Value {
	if l.withoutAttachments {
		return l.tx.MessageOutlines(l.conversation, from, upto)
	}
	return l.tx.Messages(l.conversation, from, upto)
}

func (l *loader) gather(r record) error {
	length := lengthOf(r.Messages)
	if length > maxMessages {
		return errDamaged
	}
	l.messages = make([]storedMessage, length)
	gaps := []gap{{messages: l.messages}}
	for {
		l.settings = cmp.Or(l.settings, r.Settings)
		var inBase []gap
		for _, g := range gaps {
			left, err := l.fill(g, r.Messages)
			if err != nil {
				return err
			}
			inBase = append(inBase, left...)
		}
		gaps = inBase
		if len(gaps) == 0 && l.settings != "" {
			return nil
		}

		base, found := l.take(r.Base)
		if !found {
			return errDamaged
		}
		var err error
		r, err = readRecord(base, true)
		if err != nil {
			return err
		}
	}
}

// fill closes a gap from a record's pieces, and returns the gaps that are left for its base.
func (l *loader) fill(g gap, pieces []piece) (left []gap, err error) {
	for _, p := range pieces {
		if g.from >= p.length() {
			g.from -= p.length()
			continue
		}
		count := min(p.length()-g.from, len(g.messages))
		if count == 0 {
			break
		}
		share := gap{messages: g.messages[:count], from: p.From + g.from}
		g = gap{messages: g.messages[count:]}

		switch {
		case p.Message != nil:
			share.messages[0].body = p.Message
		case p.Of == ofBase:
			left = append(left, share)
		case (p.Of == ofConversation || p.Of == ofUnmarked) && p.Upto <= l.conversation.Length:
			for i, body := range l.conversationMessages(share.from, share.from+count) {
				share.messages[i] = storedMessage{body: body, isUnmarked: p.Of == ofUnmarked}
			}
		default:
			return nil, errDamaged
		}
	}
	if len(g.messages) > 0 {
		return nil, errDamaged
	}
	return left, nil
}

// Decode returns the request.
func (s *Stored) Decode() (*agx.Request, error) {
	var req agx.Request
	if err := req.UnmarshalJSON([]byte(s.settings)); err != nil {
		return nil, unreadable(s.id, errors.New(jsonx.Explain(err).Problem))
	}
	messages, err := s.decodeMessages()
	if err != nil {
		return nil, err
	}
	if s.withoutReasoning && len(messages) > 0 {
		messages[len(messages)-1].ReasoningReset = true
	}

	req.Type = s.request.Type
	req.Model = s.request.Model
	req.Metadata = s.request.Metadata
	req.Input = s.request.Input
	req.File = s.request.File
	req.Messages = messages
	return &req, nil
}

func (s *Stored) decodeMessages() ([]agx.Message, error) {
	if len(s.messages) == 0 {
		return nil, nil
	}
	bodies := make([]jsonx.Value, len(s.messages))
	for i, m := range s.messages {
		bodies[i] = m.body
	}
	messages, err := storage.Decode(bodies)
	if err != nil {
		return nil, unreadable(s.id, err)
	}
	for i, m := range s.messages {
		if m.isUnmarked {
			messages[i].Content = storage.WithoutCacheMarks(messages[i].Content)
		}
	}
	return messages, nil
}
