package schema

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/limit"
	"github.com/agx-framework/agx/internal/textx"
)

// MaxDepth is the deepest nesting of a schema or a value.
const MaxDepth = limit.Depth

// A server takes schemas from its clients, so each way in which one could be made costly has a bound.
const (
	maxBytes = 2 << 20
	// The validator's time to compile grows with the square of the subschemas.
	maxSubschemas = 12_000
	// References that fan out make a small schema take exponential time to validate.
	maxBranches = 100_000
	// The validator holds numbers exactly, so that 1e999999999 would take hundreds of megabytes.
	maxNumberLength   = 1000
	maxExponentDigits = 3
)

// maxPathLength bounds the path that an error quotes.
const maxPathLength = 200

// checkLimits refuses a schema that is ambiguous, or too costly to compile or to apply.
func (s *Schema) checkLimits() error {
	// The strict reader refuses a key that stands twice, of which AGX and a provider might each take another.
	if err := jsonx.UnmarshalStrict(s.root, new(jsonx.Value)); err != nil {
		cause := jsonx.Explain(err)
		return fmt.Errorf("%s: %s", textx.Excerpt(cause.Path, maxPathLength), cause.Problem)
	}
	survey := costSurvey{source: s, branches: map[*node]int{}}
	return survey.visit(s.root)
}

// costSurvey holds the counts of one checkLimits.
type costSurvey struct {
	source     *Schema
	subschemas int
	branches   map[*node]int // the results of branchesOf
}

// visit counts every object and boolean as a subschema, since a reference can point anywhere.
func (c *costSurvey) visit(v jsonx.Value) error {
	if kind := v.Kind(); kind == '{' || kind == 't' || kind == 'f' {
		c.subschemas++
	}
	if c.subschemas > maxSubschemas {
		return fmt.Errorf("more than the limit of %d subschemas", maxSubschemas)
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

// inPlaceKeywords apply further subschemas to the same value, and not to its members or items.
var inPlaceKeywords = []string{"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}

// branchesOf counts the subschemas that a validator may apply to one value. It stops just past the limit, so that the
// count cannot overflow, and remembers each result, so that counting is not itself exponential.
func (c *costSurvey) branchesOf(text jsonx.Value) int {
	if text.Kind() != '{' {
		return 0
	}
	n := c.source.node(text)
	if count, seen := c.branches[n]; seen {
		return count
	}
	c.branches[n] = 1 // ends a cycle, which the validator detects for itself

	const tooMany = maxBranches + 1
	count := 1 + c.branchesOf(c.source.target(n))
	for _, keyword := range inPlaceKeywords {
		// The keyword holds either one subschema or a list of them.
		count += c.branchesOf(n.keywords[keyword])
		for _, branch := range n.keywords[keyword].Items() {
			count = min(count+c.branchesOf(branch), tooMany)
		}
	}
	c.branches[n] = min(count, tooMany)
	return c.branches[n]
}

// checkValue refuses what is not JSON, and what the validator would spend unbounded time on.
func checkValue(v jsonx.Value) error {
	if !v.Valid() {
		return syntaxError(v)
	}
	if depth, _ := v.Measure(); depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d", MaxDepth)
	}
	if hasVastNumber(v) {
		return errors.New("a number has more than 1,000 digits or an exponent over 999")
	}
	return nil
}

// syntaxError reads invalid JSON again with the JSON library, which is slower but can say what is wrong.
func syntaxError(v jsonx.Value) error {
	err := jsonx.Unmarshal(v, new(jsonx.Value))
	if err == nil {
		return errors.New("not JSON")
	}
	cause := jsonx.Explain(err)
	return fmt.Errorf("not JSON: %s: %s", textx.Position(v, cause.Offset), cause.Problem)
}

func hasVastNumber(v jsonx.Value) bool {
	switch typeOf(v) {
	case "object":
		for _, member := range v.Fields() {
			if hasVastNumber(member) {
				return true
			}
		}
	case "array":
		for _, item := range v.Items() {
			if hasVastNumber(item) {
				return true
			}
		}
	case "number":
		return isVast(v)
	}
	return false
}

func isVast(number []byte) bool {
	if len(number) > maxNumberLength {
		return true
	}
	e := bytes.IndexAny(number, "eE")
	if e < 0 {
		return false
	}
	exponent := bytes.TrimLeft(number[e+1:], "+-0")
	return len(exponent) > maxExponentDigits
}
