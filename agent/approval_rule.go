package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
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
	named := keysIn(jsonx.Value(t.ApprovalWhen))
	return slices.ContainsFunc(keysIn(jsonx.Value(arguments)), func(key string) bool {
		isAlike := func(name string) bool { return strings.EqualFold(name, key) }
		return !slices.Contains(named, key) && slices.ContainsFunc(named, isAlike)
	})
}

// keysIn returns the keys of all the objects in a value, and the names that a schema requires.
func keysIn(value jsonx.Value) (keys []string) {
	for key, member := range value.Members() {
		keys = append(keys, key)
		keys = append(keys, keysIn(member)...)
	}
	for _, item := range value.Items() {
		keys = append(keys, keysIn(item)...)
	}
	for _, name := range value.Get("required").Items() {
		keys = append(keys, name.Text())
	}
	return keys
}
