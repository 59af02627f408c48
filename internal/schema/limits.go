package schema

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// MaxDepth is the deepest nesting of a schema or a value.
const MaxDepth = 256

const (
	maxBytes = 2 << 20
	// The validator's time to compile grows with the square of the subschemas.
	maxSubschemas = 12_000
	// References that fan out make a small schema take exponential time to validate.
	maxBranches = 100_000
)

// checkLimits refuses a schema that is ambiguous, or too costly to compile or to apply.
func (s *Schema) checkLimits() error {
	if err := jsonx.UnmarshalStrict(s.root, new(jsonx.Value)); err != nil {
		fault := jsonx.Explain(err)
		return fmt.Errorf("%s: %s", textx.Excerpt(fault.Path, 200), fault.Problem)
	}
	survey := costSurvey{source: s, branches: map[*node]int{}}
	return survey.visit(s.root)
}

type costSurvey struct {
	source     *Schema
	subschemas int
	branches   map[*node]int
}

// visit counts all that may be a subschema, since a reference can point anywhere.
func (c *costSurvey) visit(v jsonx.Value) error {
	if kind := v.Kind(); kind == '{' || kind == 't' || kind == 'f' {
		if c.subschemas++; c.subschemas > maxSubschemas {
			return fmt.Errorf("more than the limit of %d subschemas", maxSubschemas)
		}
	}
	for _, member := range v.Fields() {
		if err := c.visit(member); err != nil {
			return err
		}
	}
	for _, item := range v.Items() {
		if err := c.visit(item); err != nil {
			return err
		}
	}
	if c.branchesOf(v) > maxBranches {
		return fmt.Errorf("its references unfold to more than the limit of %d branches for one value", maxBranches)
	}
	return nil
}

// branchesOf counts the subschemas that a validator may apply to one value.
func (c *costSurvey) branchesOf(text jsonx.Value) int {
	if text.Kind() != '{' {
		return 0
	}
	n := c.source.node(text)
	if count, seen := c.branches[n]; seen {
		return count
	}
	c.branches[n] = 1 // for a cycle, which the validator detects
	count := 1 + c.branchesOf(c.source.resolve(n.keywords["$ref"].Text()))
	for _, keyword := range [...]string{"anyOf", "oneOf", "allOf", "not", "if", "then", "else"} {
		count += c.branchesOf(n.keywords[keyword])
		for _, branch := range n.keywords[keyword].Items() {
			count = min(count+c.branchesOf(branch), maxBranches+1)
		}
	}
	c.branches[n] = min(count, maxBranches+1)
	return c.branches[n]
}

// checkValue refuses what the validator would spend unbounded time on.
func checkValue(v jsonx.Value) error {
	if !v.Valid() {
		var ignored jsonx.Value
		if err := jsonx.Unmarshal(v, &ignored); err != nil {
			fault := jsonx.Explain(err)
			return fmt.Errorf("not JSON: %s: %s", textx.Position(v, fault.Offset), fault.Problem)
		}
		return errors.New("not JSON")
	}
	if depth, _ := v.Measure(); depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d", MaxDepth)
	}
	if hasVastNumber(v) {
		return errors.New("a number has more than 1,000 digits or an exponent over 999")
	}
	return nil
}

func hasVastNumber(v jsonx.Value) bool {
	switch v.Kind() {
	case '{':
		for _, item := range v.Members() {
			if hasVastNumber(item) {
				return true
			}
		}
	case '[':
		for _, item := range v.Items() {
			if hasVastNumber(item) {
				return true
			}
		}
	case '"', 't', 'f', 'n':
	default:
		e := bytes.IndexAny(v, "eE")
		return len(v) > 1000 || (e >= 0 && len(bytes.TrimLeft(v[e+1:], "+-0")) > 3)
	}
	return false
}
