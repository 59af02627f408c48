package sim

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// checker keeps the first refusal of a request, so that rules read as a plain
// list. Its methods word the common ones as each vendor does.
type checker struct {
	claude  bool
	lenient bool // unknown fields may belong to a beta feature
	refusal *apiError
}

// parse returns the request's JSON object.
func (c *checker) parse(body []byte) *tree.Node {
	root, err := tree.Parse(body)
	switch {
	case root.Kind() == tree.Object:
		return root
	case !c.claude:
		c.refuse("", "invalid_json", "We could not parse the JSON body of your request.")
	case err != nil:
		c.refuse("", "", "The request body is not valid JSON: %v", err)
	default:
		c.refuse("", "", "The request body must be a JSON object.")
	}
	return nil
}

func (c *checker) fail(e *apiError) {
	if c.refusal == nil {
		c.refusal = e
	}
}

func (c *checker) refuse(param, code, format string, args ...any) {
	c.fail(&apiError{status: http.StatusBadRequest, param: param, code: code, message: fmt.Sprintf(format, args...)})
}

// reject refuses in Anthropic's manner: the place, then the rule.
func (c *checker) reject(n *tree.Node, format string, args ...any) {
	c.refuse("", "", "%s: %s", n.DotPath(), fmt.Sprintf(format, args...))
}

// invalid refuses n with whichever wording is the vendor's.
func (c *checker) invalid(n *tree.Node, claude, code, openAI string) {
	if c.claude {
		c.reject(n, "%s", claude)
	} else {
		c.refuse(n.BracketPath(), code, "Invalid '%s': %s", n.BracketPath(), openAI)
	}
}

// only refuses members of n that the space-separated list does not name.
func (c *checker) only(n *tree.Node, names string) {
	for _, member := range n.Members() {
		switch {
		case c.lenient || among(member.Key(), names):
		case c.claude:
			c.reject(member, "Extra inputs are not permitted")
		default:
			c.refuse(member.BracketPath(), "unknown_parameter", "Unknown parameter: '%s'.", member.BracketPath())
		}
	}
}

// need returns the member key of n, which must be there and of one of the kinds.
func (c *checker) need(n *tree.Node, key string, kinds ...tree.Kind) *tree.Node {
	member := n.Get(key)
	switch {
	case member != nil:
		c.is(member, kinds...)
	case c.claude:
		c.refuse("", "", "%s: Field required", strings.TrimPrefix(n.DotPath()+"."+key, "."))
	default:
		c.missing(strings.TrimPrefix(n.BracketPath()+"."+key, "."))
	}
	return member
}

func (c *checker) missing(param string) {
	c.refuse(param, "missing_required_parameter", "Missing required parameter: '%s'.", param)
}

// may is like need for a member that can be absent or null.
func (c *checker) may(n *tree.Node, key string, kinds ...tree.Kind) *tree.Node {
	if !n.Get(key).Given() {
		return nil
	}
	return c.need(n, key, kinds...)
}

func (c *checker) is(n *tree.Node, kinds ...tree.Kind) {
	switch {
	case slices.Contains(kinds, n.Kind()):
	case c.claude:
		c.reject(n, "Input should be a valid %s", strings.NewReplacer("object", "dictionary", "array", "list").Replace(string(kinds[0])))
	default:
		c.refuse(n.BracketPath(), "invalid_type", "Invalid type for '%s': expected %s, but got %s instead.", n.BracketPath(), kinds[0], n.Kind())
	}
}

// oneOf refuses a given value that the space-separated list does not hold.
func (c *checker) oneOf(n *tree.Node, values string) {
	if !n.Given() || among(n.Str(), values) {
		return
	}
	if c.claude {
		c.reject(n, "Input should be %s", quoteAll(values))
	} else {
		c.unsupported(n.BracketPath(), n.Str(), values)
	}
}

func (c *checker) unsupported(param, value, values string) {
	c.refuse(param, "invalid_value", "Invalid value: '%s'. Supported values are: %s.", value, quoteAll(values))
}

func (c *checker) decimal(n *tree.Node, high float64) { c.bounded(n, "decimal", 0, high) }

func (c *checker) integer(n *tree.Node, low, high float64) {
	if v := n.Float(0); v != math.Trunc(v) {
		c.invalid(n, "Input should be a valid integer", "invalid_type", "expected an integer, but got a decimal number instead.")
	}
	c.bounded(n, "integer", low, high)
}

func (c *checker) bounded(n *tree.Node, kind string, low, high float64) {
	if !n.Given() {
		return
	}
	c.is(n, tree.Number)
	if v := n.Float(low); v < low {
		c.invalid(n, fmt.Sprint("Input should be greater than or equal to ", low), kind+"_below_min_value",
			fmt.Sprintf("%s below minimum value. Expected a value >= %v, but got %v instead.", kind, low, v))
	} else if v > high {
		c.invalid(n, fmt.Sprint("Input should be less than or equal to ", high), kind+"_above_max_value",
			fmt.Sprintf("%s above maximum value. Expected a value <= %v, but got %v instead.", kind, high, v))
	}
}

// sized refuses a string that is empty or longer than limit.
func (c *checker) sized(n *tree.Node, limit int) {
	switch length := utf8.RuneCountInString(n.Str()); {
	case n == nil:
	case length == 0:
		c.invalid(n, "String should have at least 1 character", "empty_string",
			"empty string. Expected a string with minimum length 1, but got an empty string instead.")
	case length > limit:
		c.invalid(n, fmt.Sprintf("String should have at most %d characters", limit), "string_above_max_length",
			fmt.Sprintf("string too long. Expected a string with maximum length %d, but got a string with length %d instead.", limit, length))
	}
}

// identifier holds a name or an id to the characters that every API allows.
func (c *checker) identifier(n *tree.Node, limit int) {
	const pattern = "'^[a-zA-Z0-9_-]+$'"
	c.sized(n, limit)
	if strings.Trim(n.Str(), alphanumerics+"_-") != "" {
		c.invalid(n, "String should match pattern "+pattern, "invalid_value",
			"string does not match pattern. Expected a string that matches the pattern "+pattern+".")
	}
}

func (c *checker) nonEmpty(list *tree.Node) {
	if list.Kind() == tree.Array && len(list.Items()) == 0 {
		c.invalid(list, "List should have at least 1 item", "empty_array",
			"empty array. Expected an array with minimum length 1, but got an empty array instead.")
	}
}

// among reports whether a space-separated list holds word.
func among(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

func quoteAll(list string) string { return "'" + strings.Join(strings.Fields(list), "', '") + "'" }

func blank(text string) bool { return strings.TrimSpace(text) == "" }
