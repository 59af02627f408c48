package sim

import (
	"cmp"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/sim/sample"
	"github.com/agx-framework/agx/internal/sim/tree"
)

// Answer is what the model says in one turn.
type Answer struct {
	Text  string
	Calls []Call
}

// Call is a tool call.
type Call struct {
	Name      string
	Arguments string
}

// turn is an answer after limits and stop sequences have been applied.
type turn struct {
	Answer
	reasoning    string
	cut          bool // by the token limit
	stopSequence string
}

func (t turn) outputTokens() int {
	n := tokensIn(t.reasoning) + tokensIn(t.Text)
	for _, call := range t.Calls {
		n += tokensIn(call.Arguments)
	}
	return n
}

func (s *Server) answer(c *conversation) turn {
	var t turn
	if scripted := s.scripted(c.Prompt); scripted != nil {
		t.Answer = *scripted
	} else if t.Calls = c.defaultCalls(s.options.ParallelCalls); t.Calls == nil {
		t.Text = c.defaultText()
	}
	calls := make([]Call, len(t.Calls)) // the script keeps its own slice
	for i, call := range t.Calls {
		calls[i] = Call{call.Name, cmp.Or(call.Arguments, c.argumentsFor(call.Name))}
	}
	t.Calls = calls
	if c.reasons {
		t.reasoning = "Simulated reasoning about " + quote(c.Text) + "."
	}
	t.stopAt(c.stops)
	if c.limit != noLimit {
		t.cutAt(c.limit)
	}
	return t
}

func (s *Server) scripted(p Prompt) *Answer {
	if s.options.Answer == nil {
		return nil
	}
	return s.options.Answer(p)
}

func (c *conversation) defaultCalls(parallel bool) []Call {
	switch {
	case len(c.Tools) == 0 || c.noCalls || len(c.Results) > 0:
		return nil
	case c.forcedTool != "":
		return []Call{{Name: c.forcedTool}}
	case !parallel || c.oneCall:
		return []Call{{Name: c.Tools[0]}}
	}
	var calls []Call
	for _, name := range c.Tools {
		calls = append(calls, Call{Name: name})
	}
	return calls
}

func (c *conversation) argumentsFor(tool string) string {
	if arguments := sample.Value(c.parameters[tool]); strings.HasPrefix(arguments, "{") {
		return arguments
	}
	return "{}"
}

func (c *conversation) defaultText() string {
	if schema := cmp.Or(c.schema, schemaIn(c.System)); schema != nil {
		return sample.Value(schema)
	}
	text := "This is a simulated reply."
	if len(c.Results) > 0 {
		var reports []string
		for _, result := range c.Results {
			verb := " returned "
			if result.IsError {
				verb = " failed with "
			}
			reports = append(reports, cmp.Or(result.Name, "a tool")+verb+quote(result.Output))
		}
		text = "This is a simulated reply: " + strings.Join(reports, "; ") + "."
	} else if !blank(c.Text) {
		text += " You said: " + quote(c.Text)
	}
	if c.jsonMode {
		return `{"reply":` + tree.Scalar(tree.String, text).JSON() + "}"
	}
	return text
}

// schemaIn finds a schema that the system text asks for in words.
func schemaIn(system string) *tree.Node {
	for _, rest := range strings.Split(system, "JSON Schema:")[1:] {
		rest = strings.TrimPrefix(strings.TrimLeft(rest, " \t\r\n`"), "json")
		if schema := tree.Leading(rest); schema != nil {
			return schema
		}
	}
	return nil
}

// quote returns the start of text, on one line and in quotation marks.
func quote(text string) string {
	const limit = 80
	text = strings.Join(strings.Fields(clip(strings.TrimSpace(text), 4*limit)), " ")
	if len(text) > limit {
		text = clip(text, limit) + "…"
	}
	return `"` + text + `"`
}

// clip cuts text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

func (t *turn) stopAt(stops []string) {
	for _, stop := range stops {
		if before, _, found := strings.Cut(t.Text, stop); found && stop != "" {
			t.Text, t.Calls, t.stopSequence = before, nil, stop
		}
	}
}

// cutAt spends limit tokens on the reasoning, the text and the calls, in that order.
func (t *turn) cutAt(limit int) {
	if t.outputTokens() <= limit {
		return
	}
	spend := func(text string) string {
		kept := clip(text, limit*bytesPerToken)
		limit = max(limit-tokensIn(text), 0)
		return kept
	}
	t.cut, t.stopSequence = true, ""
	t.reasoning = spend(t.reasoning)
	t.Text = spend(t.Text)
	for i := range t.Calls {
		if limit == 0 {
			t.Calls = t.Calls[:i]
			break
		}
		t.Calls[i].Arguments = spend(t.Calls[i].Arguments)
	}
}

// deltas splits text as a stream would: at words, or sooner when they are long.
func deltas(text string) iter.Seq[string] {
	const longest = 12
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			piece := cmp.Or(clip(rest, longest), rest[:1])
			if space := strings.IndexByte(piece[1:], ' '); space >= 0 {
				piece = piece[:space+1]
			}
			if !yield(piece) {
				return
			}
			rest = rest[len(piece):]
		}
	}
}
