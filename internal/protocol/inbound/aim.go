package inbound

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/asked"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/textx"
)

// maxWarnings keeps a request full of noise from making a larger list of warnings.
const maxWarnings = 100

// aim is a request on its way to one model. It does not change once Aim has returned.
type aim struct {
	*Request
	// Provider and Model say who is called, and Window how many tokens its prompt may have, or 0.
	Provider, Model string
	Window          int
	// Native, AsNamed and Trusted are as in asked.Aim.
	Native, AsNamed, Trusted bool
	// leavesSchema says that the client's output format goes as it came, and is no concern of AGX's.
	leavesSchema bool
	// hasOtherReasoning says that middleware has changed what was read of the settings for reasoning.
	hasOtherReasoning bool
	// withheld lists the body's keys that are not sent, and tools the entries that are.
	withheld map[string]bool
	tools    []jsonx.Value
	// options holds the settings that middleware has added for the provider, or nil.
	options  jsonx.Value
	warnings []agx.Warning
}

// Aim implements asked.Source.
func (in *Request) Aim(req *agx.Request, provider string, model *agx.ModelInfo) (*asked.Aim[agx.Warning], error) {
	a := &aim{Request: in, Provider: provider, Model: req.Model}
	a.Window = cmp.Or(model.MaxInputTokens, model.ContextWindow)
	a.Native = in.isNativeTo(req, &model.Dialect)
	a.AsNamed = a.Native && namesModel(in.Read.Model, req.Model)
	a.Trusted = a.AsNamed && !isListed(model)
	a.hasOtherReasoning = !reflect.DeepEqual(req.Reasoning, in.Read.Reasoning)
	a.options = protocol.Options(req)

	if err := a.sortExtras(req, &model.Dialect); err != nil {
		return nil, err
	}
	if err := a.sortTools(req, &model.Dialect); err != nil {
		return nil, err
	}
	switch {
	case a.Native && in.keysAreOptions:
		a.addOptions(req)
	case a.Native:
		a.relax(req, model)
	default:
		a.translate(req, model)
	}
	return &asked.Aim[agx.Warning]{
		Native: a.Native, AsNamed: a.AsNamed, Trusted: a.Trusted, Warnings: a.warnings, Begin: a.begin,
		MayBeCached: a.mayBeCached, Words: a.words,
	}, nil
}

// isNativeTo also needs the tools and the output's format to be as they were read, since the client's own words for
// those would undo what middleware has changed.
func (in *Request) isNativeTo(req *agx.Request, dialect *agx.Dialect) bool {
	if in.keysAreOptions { // both of OpenAI's APIs come with the same routes for the other types
		return dialect.API == Chat || dialect.API == Responses
	}
	isConversation := req.Type == agx.TypeText || req.Type == agx.TypeVision || req.Type == agx.TypeJSON
	askedForJSON := in.Read.Type == agx.TypeJSON || in.Read.Schema != nil
	isSameFormat := askedForJSON == (req.Type == agx.TypeJSON) && string(req.Schema) == string(in.Read.Schema)
	return dialect.API == in.API && isConversation && isSameFormat && sameTools(req.Tools, in.Read.Tools)
}

// namesModel reports whether a client's name for a model is the provider's, with or without a prefix.
func namesModel(name, model string) bool { return name == model || strings.HasSuffix(name, ":"+model) }

// Allowed reports whether the operator lets clients use one of the options at this provider.
func (a *aim) Allowed(options ...string) bool {
	isAllowed := func(option string) bool { return a.Allows(a.Provider, option) }
	return a.Allows != nil && slices.ContainsFunc(options, isAllowed)
}

func (a *aim) sortExtras(req *agx.Request, dialect *agx.Dialect) error {
	for _, e := range a.extras {
		switch {
		case !a.Native && e.kind == passed:
			obstacle := a.translateSetting(e, req, dialect)
			if obstacle != "" {
				a.warn(e.code, e.at, obstacle)
			}
		case !a.Native && e.kind == required:
			return a.refusal(e.at, e.reason)
		case a.Native && e.kind == guarded && !a.Allowed(e.options...) && e.reason != "":
			return a.refusal(e.at, e.reason+". If it is stored at the provider, "+notAllowed(e.options))
		case a.Native && e.kind == guarded && !a.Allowed(e.options...):
			return a.refusal(e.at, notAllowed(e.options))
		case a.Native && e.kind == optional && !a.Allowed(e.options...):
			a.warn(agx.WarnSettingDropped, e.at, "it is not sent: "+notAllowed(e.options))
			a.withhold(e.options[0])
		}
	}
	return nil
}

func (a *aim) withhold(key string) {
	if a.withheld == nil {
		a.withheld = map[string]bool{}
	}
	a.withheld[key] = true
}

const onlyNative = "only a provider with the same API has this tool"

func (a *aim) sortTools(req *agx.Request, dialect *agx.Dialect) error {
	for _, e := range a.Tools.entries {
		var obstacle string
		switch {
		case e.isVendors && !a.Native && e.isForced: // a portable tool cannot be
			obstacle = "only a provider with the same API can be made to use it"
		case e.isVendors && !a.Native:
			obstacle = a.adopt(e.raw, req, dialect)
		case e.isVendors && a.API == Messages && lacksHosted(dialect, e.raw):
			obstacle = "this provider does not have it"
		case e.options != nil && !a.Allowed(e.options...):
			obstacle = notAllowed(e.options)
		default:
			a.tools = append(a.tools, e.raw)
		}
		if obstacle == "" {
			continue
		}
		name := textx.Excerpt(e.raw.Get("type").Text(), maxPath)
		if e.isForced {
			return a.refusal(e.at, "the request forces "+name+", but "+obstacle)
		}
		a.warn(agx.WarnSettingDropped, e.at, name+" is left out: "+obstacle)
	}
	return nil
}

func notAllowed(options []string) string {
	option := textx.Excerpt(options[0], maxPath)
	return fmt.Sprintf("this server does not allow it; the operator can, with --allow-option %s", option)
}

func (a *aim) warn(code agx.WarningCode, at Value, message string) {
	if len(a.warnings) < maxWarnings {
		a.warnings = append(a.warnings, agx.Warning{Code: code, Path: ownPathMark + at.Path(), Message: message})
	}
}

// refusal is of a kind after which the next model is tried, since that may be native.
func (a *aim) refusal(at Value, message string) error {
	return &agx.Error{Kind: agx.KindUnsupported, Path: ownPathMark + at.Path(), Message: message}
}

// addOptions passes the unknown keys of a request that is no conversation.
func (a *aim) addOptions(req *agx.Request) {
	var w jsonx.Writer
	w.Open('{')
	for _, e := range a.extras {
		key := string(e.at.node.Key)
		if e.kind == passed && !a.withheld[key] {
			w.Key(key).Raw(e.at.Raw())
		}
	}
	options := jsonx.Value(w.Close('}').Buf)
	if a.options != nil {
		options = jsonx.Merge(options, a.options)
	}
	if len(options) > len("{}") {
		req.ProviderOptions = map[string]json.RawMessage{a.Provider: json.RawMessage(options)}
	}
}

func (a *aim) translate(req *agx.Request, model *agx.ModelInfo) {
	if a.hasOwnParts {
		req.Messages = withoutOwnParts(req.Messages)
	}
	if a.ThinksIfAble && (model.Thinking == "" || model.Thinking == agx.ThinkingNone) {
		req.Reasoning = nil
	}
}

func (a *aim) begin(ctx context.Context, warnings []agx.Warning) context.Context {
	call := &Call{aim: a, warnings: warnings}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.latest = call
	for key := range a.options.Members() {
		if !slices.Contains(a.optionKeys, key) {
			a.optionKeys = append(a.optionKeys, key)
		}
	}
	return context.WithValue(ctx, callKey{}, call)
}
