package inbound

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/asked"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

// Request is a request as a gateway's client wrote it. A codec fills it in, and the gateway sets the rest of the
// exported fields. From [Request.Mark] on nothing may change, and it is safe for concurrent use.
type Request struct {
	// API is the client's protocol, as in agx.Dialect.
	API string
	// Read is the request in AGX's terms.
	Read agx.Request
	// Tools knows the client's tools by the names that they have in Read.
	Tools Toolbox
	// Paths maps the keys of AGX's format to the protocol's, where they differ.
	Paths map[string]string
	// Session is the client's own key for its conversation, if it gave one.
	Session string
	// ThinksIfAble says that the client leaves it to the model whether to reason.
	ThinksIfAble bool
	// SchemaBinds says that the client relies on a reply that fits its schema.
	SchemaBinds bool

	// ID is what the reply's ids are made from. It has 32 hex digits.
	ID string
	// Headers holds those of the client's that go to a native provider.
	Headers map[string]string
	// Allows reports whether the operator lets clients use an option at a provider. Nil allows none.
	Allows func(provider, option string) bool

	root *jsonx.Node
	err  error
	history
	extras []extra
	// keysAreOptions says that the unknown keys reach a provider as its ProviderOptions.
	keysAreOptions bool

	mu sync.Mutex
	// latest is the call that began last.
	latest *Call
	// wires counts the calls that have kept what their provider sent.
	wires int
	// optionKeys lists the keys that middleware has set in the body of any call.
	optionKeys []string
}

// Parse begins a request from a body, which must not change afterwards.
func Parse(api string, body []byte, limits agx.Limits) (*Request, error) {
	if !bytes.HasPrefix(body, []byte(`{"`)) { // that is UTF-8 already, and need not be copied
		body = textx.DocumentToUTF8(body)
	}
	if !utf8.Valid(body) { // pieces of it are sent on as they are
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	rules := jsonx.TreeRules{
		MaxDepth: cmp.Or(limits.Depth, limit.Depth),
		MaxNodes: cmp.Or(limits.Values, limit.Values),
		IsWhole:  isFreeForm,
	}
	root, err := jsonx.ParseTree(body, rules)
	if err != nil {
		return nil, explainSyntax(body, rules, err)
	}
	if root.Value.Kind() != '{' {
		return nil, errs.Invalid("", "the body must be a JSON object")
	}
	return &Request{API: api, root: root}, nil
}

// isFreeForm picks out schemas and the arguments of calls, whose keys mean nothing to a protocol.
func isFreeForm(key []byte, depth int) bool {
	switch string(key) {
	case "parameters", "input_schema", "input_examples", "schema", "arguments", "parsed", "parsed_arguments":
		return true
	case "input":
		return depth > 1
	}
	return false
}

func explainSyntax(body []byte, rules jsonx.TreeRules, err error) error {
	if repeated, ok := errors.AsType[*jsonx.RepeatedKeyError](err); ok {
		key := textx.Excerpt(repeated.Key, maxPath)
		return errs.Invalid(key, "an object has this key twice (%s)", textx.Position(body, repeated.Offset))
	}
	switch {
	case errors.Is(err, jsonx.ErrTooDeep):
		return errs.Invalid("", "the body is nested more than %d deep", rules.MaxDepth)
	case errors.Is(err, jsonx.ErrTooFull):
		return errs.Invalid("", "the body has more than %d values", rules.MaxNodes)
	case len(bytes.TrimSpace(body)) == 0:
		return errs.Invalid("", "the body is empty; send a JSON object")
	}
	var whole jsonx.Value
	if err := jsonx.Unmarshal(body, &whole); err != nil {
		fault := jsonx.Explain(err)
		return errs.Invalid("", "the body is not valid JSON: %s (%s)", fault.Problem, textx.Position(body, fault.Offset))
	}
	return errs.Invalid("", "the body is not valid JSON")
}

// Body returns the client's whole body.
func (in *Request) Body() Value { return Value{in: in, node: in.root} }

// Setting returns one of the body's keys as it was written, or nil. Unlike reading a [Value], it changes nothing.
func (in *Request) Setting(key string) jsonx.Value { return Value{node: in.root.Get(key)}.Raw() }

// FailWith refuses the request, unless something else already has.
func (in *Request) FailWith(err error) {
	if in.err == nil {
		in.err = err
	}
}

// Finish ends the reading, and returns the first thing that was wrong.
func (in *Request) Finish() error {
	for _, attachment := range in.unanswered {
		in.Require(attachment, "only a provider with the same API can be sent this attachment")
	}
	return in.err
}

// SetMetadata adds an entry that is stored with the request's calls, unless it is empty.
func (in *Request) SetMetadata(key, value string) {
	if value == "" {
		return
	}
	if in.Read.Metadata == nil {
		in.Read.Metadata = map[string]string{}
	}
	in.Read.Metadata[key] = value
}

// Mark returns the context in which to give &in.Read to a Client.
func (in *Request) Mark(ctx context.Context) context.Context {
	return asked.Mark[agx.Request, agx.ModelInfo, agx.Warning](ctx, in)
}

// Original implements asked.Source.
func (in *Request) Original() *agx.Request { return &in.Read }

// ClientPath returns the client's name for a place in Read, or as much of it as is known.
func (in *Request) ClientPath(path string) string {
	if renamed, ok := in.Paths[path]; ok {
		return renamed
	}
	if own, isOwn := strings.CutPrefix(path, ownPathMark); isOwn {
		return own
	}
	match := indexedPath().FindStringSubmatch(path)
	if match == nil {
		return path
	}
	index, _ := strconv.Atoi(match[2]) // the pattern allows only a few digits
	places := in.places
	if match[1] == "tools" {
		places = in.Tools.places
	}
	if index >= len(places) {
		return path
	}
	return places[index].Path()
}

// ownPathMark begins the path of a warning or an error that is in the client's terms already.
const ownPathMark = "body."

var indexedPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(messages|tools)\[(\d{1,9})]`) })
