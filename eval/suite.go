package eval

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

// incomparable keeps == from a struct, which can so gain a list or a function in a later release.
type incomparable = [0]func()

// Suite is a list of cases, and those who are to answer them. An evaluation never changes it.
type Suite struct {
	// Name is for people, and may be empty.
	Name string `json:"name,omitzero"`
	// File is the absolute path that it was read from, or empty.
	File string `json:"file,omitzero"`
	// Candidates each answer every case. With none, the model of Request does, or else the client's default.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Request holds what the requests of all cases share, such as a system message or tools. A team is given only its
	// messages and files.
	Request *agx.Request `json:"request,omitzero"`
	// Expect holds checks that every answer must pass, beside those of its case.
	Expect Expect `json:"expect,omitzero"`
	// Tools holds the results of a team's tools, for every case. They answer the calls that none of a case's own fits.
	Tools []ToolResult `json:"tools,omitempty"`
	// Judge is the model that gives verdicts. The default is the first candidate's, except for a comparison with
	// Case.Stored, which is then made word for word.
	Judge string `json:"judge,omitzero"`
	// Repeat is how often each candidate answers each case, up to 100. The default is once.
	Repeat int `json:"repeat,omitzero"`
	// Sample is set if the cases were made from stored calls.
	Sample *Sample `json:"sample,omitzero"`
	// Cases must have at least one.
	Cases []Case `json:"cases,omitempty"`
}

// Candidate is a model with its settings, or a team.
type Candidate struct {
	// Name stands for it in a result, and is unique in the suite. The default is Model, or else the team's name.
	Name string `json:"name,omitzero"`
	// Model is as in agx.Request. With a Team, it replaces the model and the fallbacks of every agent.
	Model string `json:"model,omitzero"`
	// Request holds its own settings, which replace the suite's and a case's. Its messages follow the suite's.
	Request *agx.Request `json:"request,omitzero"`
	// Team answers each case in a run of its own. Its tools do not run, unless RunOptions.RealTools is set.
	Team *agent.Team `json:"-"`

	// lacksTeam says that it had a Team before it was stored.
	lacksTeam bool

	_ incomparable
}

// Case is one question, with what is expected of its answer. It needs a Prompt, or a Request with messages or files.
type Case struct {
	// Name is unique in the suite, and is how a case is found in an earlier result. The default is the opening of its
	// prompt.
	Name string `json:"name,omitzero"`
	// Prompt is the user's last message.
	Prompt string `json:"prompt,omitzero"`
	// Request holds the messages before that, files, and settings that replace the suite's. A team is given only its
	// messages and files.
	Request *agx.Request `json:"request,omitzero"`
	// Values are as in agent.Input, for a team or for a Check to read. They are not put into the prompt.
	Values map[string]string `json:"values,omitempty"`
	// Tools holds the results of a team's tools. A call for which there is none is told so, and the trial gets a warning.
	Tools []ToolResult `json:"tools,omitempty"`
	// ToolsFrom is the id of a stored run, whose tools' results follow those of Tools, each as a Loose one.
	ToolsFrom string `json:"tools_from,omitzero"`
	// Expect holds its checks. With none, any answer passes.
	Expect Expect `json:"expect,omitzero"`
	// Stored is an answer that was given to the same request, to which each new one is held. If it called tools, the
	// calls must be the same. If it is a JSON object or list, the fields must be. Other text goes to Suite.Judge.
	Stored *Output `json:"stored,omitzero"`
}

// Expect holds checks, all of which an answer must pass. A field that is not set is no check.
type Expect struct {
	// Equals is the whole text, apart from white space at its ends.
	Equals *string `json:"equals,omitzero"`
	// Contains lists texts that it must each have, in the same letter case.
	Contains []string `json:"contains,omitempty"`
	// Matches is a regular expression of package regexp, which must match somewhere in that.
	Matches string `json:"matches,omitzero"`
	// JSON is what the text must be as JSON, though its objects may have more keys. Lists must have the same length.
	JSON json.RawMessage `json:"json,omitzero"`
	// Schema is a JSON Schema that the text must fit. It is not sent to the model. An unknown keyword is refused, unless
	// it begins with x-.
	Schema json.RawMessage `json:"schema,omitzero"`
	// Calls lists the tool calls that must be made, in any order. Their arguments are compared as JSON is.
	Calls []ToolCall `json:"calls,omitempty"`
	// OnlyCalls forbids any other call. With no Calls, no tool may be called. A suite's holds for all its cases.
	OnlyCalls bool `json:"only_calls,omitzero"`
	// MaxUSD bounds the answer's cost. If that is not known, the trial is an error.
	MaxUSD *agx.USD `json:"max_usd,omitempty"`
	// MaxSeconds bounds its latency.
	MaxSeconds *float64 `json:"max_seconds,omitzero"`
	// Judge is a rubric, by which a model passes or fails the answer.
	Judge string `json:"judge,omitzero"`
	// AsGoodAs is another answer. A model compares the two in both orders, by the rubric if there is one. The new one
	// fails if it comes out worse, and if the two verdicts contradict each other the trial is an error. A case and its
	// suite cannot both have one.
	AsGoodAs string `json:"as_good_as,omitzero"`
	// Check is a check of your own.
	Check Check `json:"-"`

	// lacksCheck says that it had a Check before it was stored.
	lacksCheck bool
}

// ErrCannotTell is for a [Check] to return, wrapped or not, when it could not do its work. The trial is then an error,
// and no failure of the answer's. A panic counts as the same.
var ErrCannotTell = errors.New("the check cannot tell")

// Check fails an answer by returning an error that says why. It may be called from several goroutines at once, and must
// not change its arguments.
type Check func(context.Context, Case, Output) error

// ToolCall is a call of a tool that was made, or is expected.
type ToolCall struct {
	// Name is the tool's.
	Name string `json:"name"`
	// Arguments is a JSON object, or a JSON string of what a model wrote in place of one. Nil expects any.
	Arguments json.RawMessage `json:"arguments,omitzero"`
}

// ToolResult is what a team is given in place of running a tool. One with Arguments comes before one without. Those
// that fit a call equally well are used in order, and the last is then used again.
type ToolResult struct {
	// Name is the tool's.
	Name string `json:"name"`
	// Arguments picks the calls that it is for, as Expect.JSON picks values. Nil picks all.
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Output is the text that the model reads.
	Output string `json:"output"`
	// IsError tells the model that Output describes a failure.
	IsError bool `json:"is_error,omitzero"`
	// Loose lets it also answer a call with other arguments, if no result fits that. The trial then gets a warning.
	Loose bool `json:"loose,omitzero"`

	// isRecorded says that it comes from Case.ToolsFrom, and so has a name that nobody has typed.
	isRecorded bool
}

// Sample says how a suite's cases were drawn from stored calls.
type Sample struct {
	// Calls counts those that matched the filter, the skipped ones too.
	Calls int `json:"calls"`
	// Conversations counts those that the cases came from. Each line of a batch counts as one.
	Conversations int `json:"conversations"`
	// NoRequest counts those that were skipped because their requests were not kept.
	NoRequest int `json:"no_request"`
	// Unfit counts those that were drawn and then skipped, because they need a hosted tool, a history that the provider
	// keeps, or a secret that was not stored.
	Unfit int `json:"unfit"`

	_ incomparable
}
