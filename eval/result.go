package eval

import (
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/store"
)

// Result is an evaluation as it stands at one moment.
type Result struct {
	// ID is that of its run.
	ID string `json:"id"`
	// Name is its suite's.
	Name string `json:"name,omitzero"`
	// Status is its run's. It is completed once every trial has an outcome, however many are errors.
	Status agent.Status `json:"status"`
	// Reason says why it stopped or failed.
	Reason agent.Reason `json:"reason,omitzero"`
	// Detail says that in words.
	Detail string `json:"detail,omitzero"`
	// Conversation is the id under which the store has it. Deleting or exporting that covers its cases and answers.
	Conversation string `json:"conversation"`
	// CreatedAt is when it was started.
	CreatedAt time.Time `json:"created_at"`
	// Totals adds up the calls that it has made, the judge's too. An answer that was taken over cost it nothing.
	Totals store.Totals `json:"totals"`

	// Models has a score for each candidate, in order, after those of the baseline.
	Models []Score `json:"models"`
	// Comparisons has one for each pair of candidates, and for each candidate with its counterpart in the baseline.
	Comparisons []Comparison `json:"comparisons"`
	// Stored describes the stored answers that the cases hold, if they do. They have no rate, since they are the measure.
	Stored *Expense `json:"stored,omitzero"`
	// Judge is set if any check is a model's verdict.
	Judge *Judging `json:"judge,omitzero"`
	// Sample is the suite's.
	Sample *Sample `json:"sample,omitzero"`
	// Notes are sentences on how far the figures can be trusted. Show them with the figures.
	Notes []string `json:"notes,omitempty"`
	// Cases has the regressions first, then the others that did not always pass, and then the rest, each in the suite's
	// order. [Runner.List] leaves it out.
	Cases []CaseResult `json:"cases,omitempty"`
}

// Score is how one candidate did. While an evaluation is unfinished, it covers the cases that the candidate has
// finished.
type Score struct {
	// Model is the candidate's name.
	Model string `json:"model"`
	// Passed counts the trials that passed every check.
	Passed int `json:"passed"`
	// Failed counts those that failed a check.
	Failed int `json:"failed"`
	// Errors counts those that gave no answer, or whose answer could not be checked.
	Errors int `json:"errors"`
	// Rate is Passed over all three.
	Rate float64 `json:"rate"`
	// Interval is the rate's, at 95%.
	Interval [2]float64 `json:"interval"`
	// Cases counts the cases that those trials are of.
	Cases int `json:"cases"`
	// Repeat is how many trials each has.
	Repeat int `json:"repeat"`
	// EveryTime is the share of those cases that passed in every trial.
	EveryTime float64 `json:"every_time"`
	// Flaky names those that passed in some trials and not in others.
	Flaky []string `json:"flaky,omitempty"`
	// Pending counts the trials of the cases that it has not finished.
	Pending int `json:"pending,omitzero"`
	// Baseline is the id of the earlier evaluation, if the answers are that one's.
	Baseline string `json:"baseline,omitzero"`
	// Expense is that of the trials, without the judge.
	Expense
}

// Expense is what some trials cost, and how long their answers took.
type Expense struct {
	// USD is the known cost of them all. It includes what simulated calls would have cost.
	USD agx.USD `json:"usd"`
	// USDPerTrial is the mean of that.
	USDPerTrial agx.USD `json:"usd_per_trial"`
	// Unpriced counts the trials whose cost is not known, or only in part.
	Unpriced int `json:"unpriced,omitzero"`
	// MedianSeconds is the median latency.
	MedianSeconds float64 `json:"median_seconds"`
	// P95Seconds is the latency that 95% of the answers kept to.
	P95Seconds float64 `json:"p95_seconds"`
}

// Comparison holds two candidates against each other, case by case.
type Comparison struct {
	// A is the name of the one that comes first in Result.Models.
	A string `json:"a"`
	// B is that of the other.
	B string `json:"b"`
	// Difference is B's rate less A's, over the cases that both have finished.
	Difference float64 `json:"difference"`
	// Interval is the difference's, at 95%.
	Interval [2]float64 `json:"interval"`
	// P is how often two equal candidates would differ by as much. With one trial for each case it is McNemar's exact
	// test.
	P float64 `json:"p"`
	// Different says that the difference is unlikely to be chance: P is under 0.05, after Holm's correction for the number
	// of comparisons.
	Different bool `json:"different"`
	// Cases counts the cases that were compared.
	Cases int `json:"cases"`
	// Regressions counts those that B passed less often than A.
	Regressions int `json:"regressions"`
	// Improvements counts those that it passed more often.
	Improvements int `json:"improvements"`
	// Conclusion says in a sentence what follows, or that there are too few cases to tell. Its words may change.
	Conclusion string `json:"conclusion"`

	_ incomparable
}

// Judging sums up a judge's work.
type Judging struct {
	// Model is the judge.
	Model string `json:"model"`
	// Verdicts counts the checks that it decided.
	Verdicts int `json:"verdicts"`
	// Swayed counts the comparisons in which it preferred whichever answer stood in one place. Those trials are errors.
	Swayed int `json:"swayed"`
	// Totals adds up the calls that it was sent by this evaluation.
	Totals store.Totals `json:"totals"`

	_ incomparable
}

// CaseResult holds the trials of one case.
type CaseResult struct {
	// Name is the case's.
	Name string `json:"name"`
	// Prompt is the text of its last message.
	Prompt string `json:"prompt"`
	// Stored is as in [Case].
	Stored *Output `json:"stored,omitzero"`
	// Regressed says that it is a regression in some comparison, or that an answer fell short of Stored.
	Regressed bool `json:"regressed,omitzero"`
	// Trials are in the order of Result.Models, and then of their repeats.
	Trials []Trial `json:"trials"`
}

// Trial is one answer of one candidate to one case.
type Trial struct {
	// Model is the candidate's name.
	Model string `json:"model"`
	// Repeat numbers that candidate's trials of the case, from 1.
	Repeat int `json:"repeat"`
	// Outcome is Failed if any check failed. Otherwise it is Errored if there was no answer, or a check could not tell.
	Outcome Outcome `json:"outcome"`
	// Output is the answer. After an Error it holds only what is known, such as the cost.
	Output Output `json:"output"`
	// Error says why there was no answer.
	Error *agx.Error `json:"error,omitzero"`
	// Checks has what each check found.
	Checks []Finding `json:"checks,omitempty"`
}

// Outcome says how a trial or a check came out.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Errored Outcome = "error"
	Pending Outcome = "pending" // the evaluation has not got to it yet
)

// Finding is what one check made of one answer.
type Finding struct {
	// Check is its key in a suite's file, as in max_usd. It is check for a Go function, stored for a comparison with
	// Case.Stored, and answer for a team that was stopped short of one.
	Check string `json:"check"`
	// Outcome says how it came out.
	Outcome Outcome `json:"outcome"`
	// Detail says why. It may quote a model.
	Detail string `json:"detail,omitzero"`
	// Judge names the model whose verdict this is. It is empty for any other check.
	Judge string `json:"judge,omitzero"`

	_ incomparable
}

// Output is what a model or a team answered.
type Output struct {
	// Text is the reply's, or a team's final answer.
	Text string `json:"text"`
	// Calls lists the tool calls of the reply, or those that a team's agents made, in order.
	Calls []ToolCall `json:"calls,omitempty"`
	// Model is the one that answered, as its provider names it. It is empty for a team.
	Model string `json:"model,omitzero"`
	// Run is the id of a team's run, which has its every step.
	Run string `json:"run,omitzero"`
	// USD is the known cost, or what it would have been if it was simulated.
	USD agx.USD `json:"usd"`
	// Unpriced says that some or all of the cost is not known.
	Unpriced bool `json:"unpriced,omitzero"`
	// Simulated says that a simulator or a recording answered.
	Simulated bool `json:"simulated,omitzero"`
	// Seconds is how long its calls took, without the waits between them. For a team it is how long the run took.
	Seconds float64 `json:"seconds"`
	// Warnings says what was changed in the request, that the reply was cut short, or that a tool had no result.
	Warnings []string `json:"warnings,omitempty"`
}
