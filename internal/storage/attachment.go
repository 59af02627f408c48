package storage

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/media"
)

// An attachment is a data URL, and so a blob unless it is tiny. To read one alone, or a conversation without any, it
// must be known which blobs of a packed message are attachments. So the message is decoded with a short stand-in for
// each blob, and the stand-ins show where the blobs belong.

// standInPrefix is followed by the blob's index within its row. It is random, so no stored text can pass for one.
var standInPrefix = "blob-" + rand.Text() + "-"

// maxDataURLHeader is the most of a blob that is searched for the comma after a data URL's type.
const maxDataURLHeader = 256

// replaceMarks returns a copy of packed JSON in which each blob's mark and hash have given way to what literalFor
// returns for them. Where that is nil, they stay.
func replaceMarks(packed []byte, literalFor func(index int, textBefore, hash []byte) []byte) []byte {
	var replaced []byte
	for index := 0; ; index++ {
		text, hash, rest := cutAtBlob(packed)
		replaced = append(replaced, text...)
		if hash == nil {
			return replaced
		}
		literal := literalFor(index, text, hash)
		if literal == nil {
			literal = packed[len(text) : len(packed)-len(rest)]
		}
		replaced = append(replaced, literal...)
		packed = rest
	}
}

// withStandIns makes packed JSON valid without reading a blob. Marks that stand side by side are pieces of one value.
func withStandIns(packed []byte) jsonx.Value {
	return replaceMarks(packed, func(index int, textBefore, _ []byte) []byte {
		if len(textBefore) == 0 {
			return []byte{}
		}
		return jsonx.Quote(standInPrefix + strconv.Itoa(index))
	})
}

// blobBehind returns the index of the blob for which a string stands, if it is a stand-in.
func blobBehind(text string) (index int, isStandIn bool) {
	digits, hasPrefix := strings.CutPrefix(text, standInPrefix)
	index, err := strconv.Atoi(digits)
	return index, hasPrefix && err == nil
}

// attachmentsIn returns the indexes of the blobs that are the address of a part, in a packed message or call.
func attachmentsIn(packed []byte) map[int]bool {
	if bytes.IndexByte(packed, blobMark) < 0 {
		return nil
	}
	indexes := map[int]bool{}
	for _, body := range messagesWithin(withStandIns(packed)) {
		var m agx.Message
		_ = m.UnmarshalJSON(body) // one that is damaged has no parts, and fails when it is read in full
		markAttachments(indexes, m.Content)
	}
	return indexes
}

// messagesWithin returns a message itself, or those that a call holds.
func messagesWithin(body jsonx.Value) []jsonx.Value {
	if body.Get("role") != nil {
		return []jsonx.Value{body}
	}
	var messages []jsonx.Value
	for _, list := range []jsonx.Value{body.Get("input"), body.Get("response").Get("messages")} {
		for _, message := range list.Items() {
			messages = append(messages, message)
		}
	}
	for _, piece := range body.Get("request").Get("messages").Items() { // see package sent
		if message := piece.Get("message"); message != nil {
			messages = append(messages, message)
		}
	}
	return messages
}

func markAttachments(indexes map[int]bool, parts []agx.Part) {
	for _, part := range parts {
		for _, address := range [...]string{part.ImageURL, part.FileURL} {
			if index, isStandIn := blobBehind(address); isStandIn {
				indexes[index] = true
			}
		}
		markAttachments(indexes, part.Content)
	}
}

// withoutAttachments returns a packed message or call in which each attachment that was a blob ends at its comma.
func (tx *Tx) withoutAttachments(packed []byte) []byte {
	attachments := attachmentsIn(packed)
	return replaceMarks(packed, func(index int, _, hash []byte) []byte {
		if !attachments[index] {
			return nil
		}
		var head []byte
		tx.query("SELECT substr(data, 1, $2) FROM agx_blobs WHERE hash = $1", hash, maxDataURLHeader).row(&head)
		header, _, hasComma := bytes.Cut(head, []byte(","))
		literal := jsonx.Value(slices.Concat(header, []byte(`,"`)))
		if !hasComma || !media.IsDataURL(literal.Text()) {
			return nil // a long address of another kind
		}
		return literal
	})
}

// outlines is bodies without the bytes of their attachments.
func (q query) outlines() []jsonx.Value {
	var bodies []jsonx.Value
	for _, packed := range q.byteColumn() {
		bodies = append(bodies, q.tx.unpack(q.tx.withoutAttachments(packed)))
	}
	return bodies
}

// Outline returns the JSON of a conversation's messages and calls, without the bytes of any attachment that is a blob.
func (tx *Tx) Outline(c *Conversation) (messages, calls []jsonx.Value) {
	for _, packed := range tx.callsOf(c).byteColumn() {
		calls = append(calls, tx.packedCall(packed).WithoutAttachments().WithoutRequest())
	}
	return tx.MessageOutlines(c, 0, c.Length), calls
}

// MessageOutlines is [Tx.Messages] without the bytes of any attachment that is a blob.
func (tx *Tx) MessageOutlines(c *Conversation, from, upto int) []jsonx.Value {
	return tx.messagesBetween(c, from, upto).outlines()
}

// WithoutAttachments returns the call without the bytes of any attachment of a message that is a blob.
func (c PackedCall) WithoutAttachments() PackedCall {
	return c.tx.packedCall(c.tx.withoutAttachments(c.packed))
}

// Attachment is a part that has been found, and not yet read.
type Attachment struct {
	// Size is about how many bytes [Tx.ReadAttachment] will read.
	Size int64
	// part has stand-ins for some of blobs, which are those of its message.
	part  agx.Part
	blobs [][]byte
}

// FindAttachment returns the part at a place in a conversation: a message's index, a part's, and for a part within
// a tool's result one more. It fails with ErrNotFound if there is none.
func (tx *Tx) FindAttachment(c *Conversation, place []int) (Attachment, error) {
	notFound := fmt.Errorf("an attachment at that place: %w", ErrNotFound)
	if len(place) == 0 || place[0] < 0 || place[0] >= c.Length {
		return Attachment{}, notFound
	}
	var packed []byte
	tx.messagesBetween(c, place[0], place[0]+1).row(&packed)
	var m agx.Message
	if err := m.UnmarshalJSON(withStandIns(packed)); err != nil {
		return Attachment{}, unreadableMessage(place[0], err)
	}

	part := agx.Part{Content: m.Content}
	for _, i := range place[1:] {
		if i < 0 || i >= len(part.Content) {
			return Attachment{}, notFound
		}
		part = part.Content[i]
	}

	found := Attachment{part: part, blobs: blobsIn(packed)}
	for _, address := range [...]string{part.ImageURL, part.FileURL} {
		if index, isStandIn := blobBehind(address); isStandIn {
			found.Size += tx.blobSize(found.blobs[index])
		}
	}
	return found, nil
}

// ReadAttachment returns a part with its address and its name, and reads no other blob.
func (tx *Tx) ReadAttachment(a Attachment) agx.Part {
	read := func(text string) string {
		index, isStandIn := blobBehind(text)
		if !isStandIn {
			return text
		}
		return jsonx.Value(tx.blob(a.blobs[index])).Text()
	}
	part := a.part
	return agx.Part{Type: part.Type, ImageURL: read(part.ImageURL), FileURL: read(part.FileURL), Name: read(part.Name)}
}
