package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

func (t *Tool) checkApprovalRule(path string) error {
	if len(t.ApprovalWhen) == 0 {
		return nil
	}
	if t.Approval {
		return errs.Invalid(path, "every call needs approval already, so leave out one of the two")
	}
	if _, err := schema.Compile(t.ApprovalWhen); err != nil {
		return errs.Invalid(path, "%v", err)
	}
	if !schema.AllowsObject(jsonx.Value(t.ApprovalWhen)) {
		return errs.Invalid(path, "it is a schema for all the arguments, as in {properties: {usd: {minimum: 100}}}")
	}

	// A rule that requires a misspelt name would never fit, and so would let every call through.
	known := propertiesIn(jsonx.Value(t.parameters()))
	for _, name := range propertiesIn(jsonx.Value(t.ApprovalWhen)) {
		if len(known) > 0 && !slices.Contains(known, name) {
			return errs.Invalid(path, "the tool has no parameter %q%s", name, textx.Suggest(name, known))
		}
	}
	return nil
}

// needsApproval reports whether a call with these arguments waits for a person. In any doubt it does.
func (t *Tool) needsApproval(arguments json.RawMessage) bool {
	if len(t.ApprovalWhen) == 0 {
		return t.Approval
	}
	rule, err := schema.Compile(t.ApprovalWhen)
	if err != nil || rule.Validate(arguments) == nil {
		return true
	}

	// Go's decoder takes "USD" for "usd", and a schema does not. So the rule may have judged another value than the
	// tool would act on.
	named := propertiesIn(jsonx.Value(t.ApprovalWhen))
	return slices.ContainsFunc(keysIn(jsonx.Value(arguments)), func(key string) bool {
		isAlike := func(name string) bool { return strings.EqualFold(name, key) }
		return !slices.Contains(named, key) && slices.ContainsFunc(named, isAlike)
	})
}

// keysIn returns the keys of all the objects in a value.
func keysIn(value jsonx.Value) (keys []string) {
	for key, member := range value.Members() {
		keys = append(keys, key)
		keys = append(keys, keysIn(member)...)
	}
	for _, item := range value.Items() {
		keys = append(keys, keysIn(item)...)
	}
	return keys
}

// propertiesIn returns the names that a schema describes or requires, at any depth.
func propertiesIn(schema jsonx.Value) (names []string) {
	for _, name := range schema.Get("required").Items() {
		names = append(names, name.Text())
	}
	for keyword, value := range schema.Members() {
		if keyword != "properties" {
			names = append(names, propertiesIn(value)...)
			continue
		}
		for name, property := range value.Members() {
			names = append(names, name)
			names = append(names, propertiesIn(property)...)
		}
	}
	for _, item := range schema.Items() {
		names = append(names, propertiesIn(item)...)
	}
	return names
}
