package eval

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/internal/textx"
)

// answerBytes bounds the answer that a failure quotes in JUnit.
const answerBytes = 4096

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr,omitempty"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time       string          `xml:"time,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the result as JUnit's XML, with a testsuite for each candidate and a testcase for each trial. A
// pending trial is skipped. The baseline's candidates are left out, so that their old failures do not fail a build.
//
// The output is valid XML 1.0 whatever the text, and no two tests of a suite have the same name.
func (r *Result) WriteJUnit(w io.Writer) error {
	report := junitReport{Name: display.Line(r.Name, lineLength)}
	suiteNames := testNames{}
	for _, score := range r.ownModels() {
		suite := junitSuite{Name: suiteNames.take(score.Model, "")}
		suite.Properties = []junitProperty{{"evaluation", display.Line(r.ID, lineLength)}}
		caseNames := testNames{}
		seconds := 0.0
		for _, c := range r.Cases {
			for _, trial := range c.trialsBy(score.Model) {
				suffix := ""
				if score.Repeat > 1 {
					suffix = fmt.Sprintf(" #%d", trial.Repeat)
				}
				suite.Cases = append(suite.Cases, junitCaseOf(trial, suite.Name, caseNames.take(c.Name, suffix)))
				suite.count(trial.Outcome)
				report.count(trial.Outcome)
				seconds += trial.Output.Seconds
			}
		}
		suite.Time = junitTime(seconds)
		report.Suites = append(report.Suites, suite)
	}

	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (c *junitCounts) count(outcome Outcome) {
	c.Tests++
	switch outcome {
	case Failed:
		c.Failures++
	case Errored:
		c.Errors++
	case Pending:
		c.Skipped++
	}
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

func junitCaseOf(trial Trial, class, name string) junitCase {
	test := junitCase{Name: name, Class: class, Time: junitTime(trial.Output.Seconds)}
	switch trial.Outcome {
	case Failed:
		test.Failure = junitMessageOf(trial)
	case Errored:
		test.Error = junitMessageOf(trial)
	case Pending:
		test.Skipped = &junitMessage{Message: "the evaluation has not got to it"}
	}
	return test
}

// junitMessageOf escapes for a terminal too, since CI prints what it reads.
func junitMessageOf(trial Trial) *junitMessage {
	reasons := trial.Reasons()
	text := strings.Join(reasons, "\n")
	if answer := trial.Output.Text; answer != "" {
		text += "\n\nThe answer:\n" + display.Printable(textx.Head(answer, answerBytes))
		if len(answer) > answerBytes {
			text += "…"
		}
	}
	return &junitMessage{Message: strings.Join(reasons, "; "), Text: text}
}

// testNames counts how often each name has been asked for. Names that differ may be the same once they are printable.
type testNames map[string]int

// inXML replaces, as the encoder would, the two characters that are printable and that XML still forbids.
var inXML = strings.NewReplacer("\uFFFE", "\uFFFD", "\uFFFF", "\uFFFD")

// take returns a printable name that it has not returned before.
func (uses testNames) take(name, suffix string) string {
	wanted := inXML.Replace(display.Line(name, lineLength)) + suffix
	free := wanted
	for uses[free] > 0 {
		uses[wanted]++
		free = fmt.Sprintf("%s (%d)", wanted, uses[wanted])
	}
	uses[free]++
	return free
}
