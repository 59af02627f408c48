package agx

import (
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// normalized is a copy of a request that has passed every check which needs no model. Its type is set,
// its words are in their canonical spelling, and its files have become parts.
//
// The copy is shallow, so normalising replaces a slice or a pointer, and never writes through one.
type normalized struct {
	request Request
	// warnings lists what was ignored or corrected on the way.
	warnings warnings
	// attachments lists the parts that were made from Request.Files.
	attachments []attachment
	// continues says that the request names a stored conversation, or did before middleware loaded it.
	continues bool
	// source is nil unless the request came through the gateway.
	source gatewaySource
}

// normalize is the first step of every request.
func (c *Client) normalize(req *Request, streamed bool) (normalized, *Error) {
	if req == nil {
		return normalized{}, errNilRequest()
	}
	n := normalized{request: *req, continues: req.Conversation != ""}
	n.request.Stream = req.Stream || req.StreamCallback != nil || streamed
	if err := n.normalize(c); err != nil {
		return normalized{}, err
	}
	return n, nil
}

// normalizeAgain normalises what middleware passes to next. The middleware was itself given the earlier request.
// Normalising what is already normal changes nothing, so only what the middleware added is affected.
func (c *Client) normalizeAgain(req *Request, earlier *normalized) (normalized, *Error) {
	if req == nil {
		return normalized{}, errNilRequest()
	}
	n := normalized{
		request:     *req,
		attachments: slices.Clip(earlier.attachments),
		continues:   earlier.continues || req.Conversation != "",
		source:      earlier.source,
	}
	if err := n.normalize(c); err != nil {
		return normalized{}, err
	}
	kept := slices.DeleteFunc(slices.Clone(earlier.warnings), n.hasMended)
	added := slices.DeleteFunc(n.warnings, earlier.warnings.includes)
	n.warnings = append(kept, added...)
	return n, nil
}

// hasMended reports whether middleware has removed the cause of an earlier warning. That cannot be told
// for files, which have become parts, or for messages that were left out or joined to a stored history.
func (n *normalized) hasMended(w Warning) bool {
	key, _, _ := strings.Cut(strings.ReplaceAll(w.Path, "[", "."), ".")
	switch key {
	case "file", "files", "image":
		return false
	case "messages":
		if w.Code != WarnUnknownKey || n.hasStoredHistory() {
			return false
		}
	}
	return !n.warnings.includes(w)
}

// includes reports whether the list already says what w says. Only the last step of
// the path counts, since a message's index changes when middleware adds others before it.
func (list warnings) includes(w Warning) bool {
	lastStep := func(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
	return slices.ContainsFunc(list, func(earlier Warning) bool {
		return earlier.Code == w.Code && earlier.Message == w.Message && lastStep(earlier.Path) == lastStep(w.Path)
	})
}

func errNilRequest() *Error { return invalid("", "the request is nil") }

// hasStoredHistory reports whether middleware has put a stored conversation into the messages. A fault in those
// would fail every later turn, so they are not checked. Hand-over repairs them, with a warning.
func (n *normalized) hasStoredHistory() bool { return n.continues && n.request.Conversation == "" }

// checkConversationLoaded refuses a request that still names a conversation after all the request
// middleware. A store's recorder would have replaced the name by the messages.
func (n *normalized) checkConversationLoaded() *Error {
	if n.request.Conversation != "" {
		return invalid("conversation", "continuing a stored conversation needs a store")
	}
	return nil
}

func (n *normalized) normalize(c *Client) *Error {
	r := &n.request
	r.canonicalize()
	if err := r.checkWords(); err != nil {
		return err
	}
	if !n.hasStoredHistory() {
		if err := r.checkMessages(); err != nil {
			return err
		}
	}
	if err := r.checkSettings(); err != nil {
		return err
	}
	r.Type = r.resolvedType()
	n.warnOfUnknownKeys()
	n.warnOfUnusedKeys()
	if err := n.checkProviderOptions(c); err != nil {
		return err
	}

	switch r.Type {
	case TypeEmbedding:
		return r.checkEmbeddingInput()
	case TypeTranscription:
		return n.loadAudio(c.limits)
	}
	if len(r.Messages) == 0 && len(r.Files) == 0 && r.Conversation == "" {
		const needs = "a request needs messages, or input to embed, or a file to transcribe"
		return invalid("messages", "%s%s", needs, n.warnings.likelyCause())
	}
	if err := r.checkTools(); err != nil {
		return err
	}
	if err := n.loadMask(c.limits); err != nil {
		return err
	}
	return n.attachFiles(c.limits)
}

// canonicalize puts the words that a request may spell in any letter case into their one spelling.
func (r *Request) canonicalize() {
	r.Type = canonical(r.Type, requestTypes)
	r.ResponseFormat = canonical(r.ResponseFormat, responseFormats)
	r.EncodingFormat = canonical(r.EncodingFormat, encodingFormats)
	r.Messages = withCanonicalRoles(r.Messages)
	if !r.hasTool(r.ToolChoice) { // a tool may be named "Auto"
		r.ToolChoice = canonical(r.ToolChoice, toolChoices)
	}
}

func (n *normalized) checkProviderOptions(c *Client) *Error {
	for _, name := range sortedKeys(n.request.ProviderOptions) {
		path := "providerOptions." + name
		if !jsonx.Value(n.request.ProviderOptions[name]).IsObject() {
			return invalid(path, "expected a JSON object")
		}
		if !c.knowsProvider(name) {
			n.warnings.add(WarnUnknownKey, path, "no provider has this name%s", textx.Suggest(name, sortedKeys(c.backends)))
		}
	}
	return nil
}
