package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/schema"
	"github.com/agx-framework/agx/internal/textx"
)

// The names of the checks that more than one file knows.
const (
	checkAnswer   = "answer"
	checkJudge    = "judge"
	checkAsGoodAs = "as_good_as"
	checkStored   = "stored"
)

// quoteLength bounds a text that a finding quotes.
const quoteLength = 120

// untoldError is [ErrCannotTell] in the words of its cause alone.
type untoldError struct{ error }

func (untoldError) Is(target error) bool { return target == ErrCannotTell }

// isGiven reports whether there is anything to check.
func (a *answer) isGiven() bool { return a.Error == nil && a.Stopped == "" }

// checked returns an answer with the findings of all the checks that need no judge.
func (e *evaluation) checked(ctx context.Context, caseIndex int, a answer) *answer {
	a.Findings = nil
	if a.Stopped != "" {
		a.Findings = []Finding{{Check: checkAnswer, Outcome: Failed, Detail: a.Stopped}}
	}
	if !a.isGiven() {
		return &a
	}
	for _, check := range e.checksOf(e.Suite.Cases[caseIndex]) {
		a.Findings = append(a.Findings, findingOf(check.name, check.run(ctx, a.Output)))
	}
	return &a
}

func findingOf(name string, err error) Finding {
	if err == nil {
		return Finding{Check: name, Outcome: Passed}
	}
	found := Finding{Check: name, Outcome: Failed, Detail: strings.ToValidUTF8(err.Error(), "\uFFFD")}
	if errors.Is(err, ErrCannotTell) {
		found.Outcome = Errored
	}
	return found
}

type namedCheck struct {
	name string
	run  func(context.Context, Output) error
}

// checkList gathers the checks of one case.
type checkList []namedCheck

func (l *checkList) add(name string, isSet bool, run func(Output) error) {
	if isSet {
		*l = append(*l, namedCheck{name, func(_ context.Context, out Output) error { return run(out) }})
	}
}

// checksOf returns those that need no judge: the case's own, and then its suite's.
func (e *evaluation) checksOf(c Case) checkList {
	var checks checkList
	for _, want := range []Expect{c.Expect, e.Suite.Expect} {
		checks.add("equals", want.Equals != nil, func(out Output) error { return sameText(*want.Equals, out.Text) })
		checks.add("contains", len(want.Contains) > 0, want.checkContains)
		checks.add("matches", want.Matches != "", want.checkMatches)
		checks.add("json", want.JSON != nil, want.checkJSON)
		checks.add("schema", want.Schema != nil, want.checkSchema)
		checks.add("max_usd", want.MaxUSD != nil, want.checkCost)
		checks.add("max_seconds", want.MaxSeconds != nil, want.checkLatency)
		if want.hasCheck() {
			checks = append(checks, namedCheck{"check", want.Check.on(c)})
		}
	}

	lists := [][]ToolCall{c.Expect.Calls, e.Suite.Expect.Calls}
	only := c.Expect.OnlyCalls || e.Suite.Expect.OnlyCalls
	checkCalls := func(out Output) error { return sameCalls(lists, out.Calls, moreKeysAllowed, only) }
	checks.add("calls", len(slices.Concat(lists...)) > 0 || only, checkCalls)
	isComparedExactly := c.Stored != nil && !e.judgesStored(c)
	checks.add(checkStored, isComparedExactly, func(out Output) error { return sameAs(*c.Stored, out) })
	return checks
}

func (check Check) on(c Case) func(context.Context, Output) error {
	return func(ctx context.Context, out Output) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = untoldError{fmt.Errorf("panic: %v", cause)}
			}
		}()
		return check(ctx, c, out)
	}
}

// quote keeps white space, which may be all that differs.
func quote(text string) string {
	if utf8.RuneCountInString(text) > quoteLength {
		return fmt.Sprintf("%.*q…", quoteLength, text)
	}
	return strconv.Quote(text)
}

func sameText(want, got string) error {
	if strings.TrimSpace(want) != strings.TrimSpace(got) {
		return fmt.Errorf("the answer is %s, and not %s", quote(got), quote(want))
	}
	return nil
}

// withoutBlockEnd drops the line break with which a block of YAML ends, unless that is all there is.
func withoutBlockEnd(text string) string { return cmp.Or(strings.TrimSuffix(text, "\n"), text) }

func (e Expect) checkContains(out Output) error {
	var missing []string
	for _, text := range e.Contains {
		if !strings.Contains(out.Text, withoutBlockEnd(text)) {
			missing = append(missing, quote(text))
		}
	}
	if missing != nil {
		return fmt.Errorf("the answer lacks %s", strings.Join(missing, " and "))
	}
	return nil
}

func (e Expect) checkMatches(out Output) error {
	matches, err := regexp.MatchString(withoutBlockEnd(e.Matches), strings.TrimSpace(out.Text))
	switch {
	case err != nil:
		return untoldError{err}
	case !matches:
		return fmt.Errorf("the answer does not match %s", textx.Excerpt(e.Matches, quoteLength))
	}
	return nil
}

var errNotJSON = errors.New("the answer is not JSON")

func (out Output) asJSON() jsonx.Value { return jsonx.Value(strings.TrimSpace(out.Text)) }

func (e Expect) checkJSON(out Output) error {
	if !out.asJSON().Valid() {
		return errNotJSON
	}
	return differences(jsonx.Value(e.JSON), out.asJSON(), moreKeysAllowed).err()
}

func (e Expect) checkSchema(out Output) error {
	compiled, err := schema.Compile(e.Schema)
	if err != nil {
		return untoldError{err}
	}
	if !out.asJSON().Valid() {
		return errNotJSON
	}
	return compiled.Validate(out.asJSON())
}

func (e Expect) checkCost(out Output) error {
	switch {
	case out.USD.Compare(*e.MaxUSD) > 0:
		return fmt.Errorf("the answer cost $%s, which is over $%s", out.USD, e.MaxUSD)
	case out.Unpriced:
		return untoldError{errors.New("the answer's cost is not known")}
	}
	return nil
}

func (e Expect) checkLatency(out Output) error {
	if out.Seconds > *e.MaxSeconds {
		return fmt.Errorf("the answer took %.3g s, which is over %g s", out.Seconds, *e.MaxSeconds)
	}
	return nil
}

// isProse reports whether an answer is neither tool calls nor a JSON object or list.
func (out Output) isProse() bool {
	value := out.asJSON()
	isStructure := (value.Kind() == '{' || value.Kind() == '[') && value.Valid()
	return len(out.Calls) == 0 && !isStructure
}

// sameAs compares an answer with a stored one. The words that come with tool calls do not count.
func sameAs(stored, out Output) error {
	if err := sameCalls([][]ToolCall{stored.Calls}, out.Calls, sameKeys, true); err != nil {
		return err
	}
	switch {
	case len(stored.Calls) > 0:
		return nil
	case stored.isProse():
		return sameText(stored.Text, out.Text)
	case !out.asJSON().Valid():
		return errNotJSON
	}
	return differences(stored.asJSON(), out.asJSON(), sameKeys).err()
}
