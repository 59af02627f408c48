package agent

import (
	"encoding/json"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/store"
)

// entryType says what a journal's entry records. The names are part of the stored format.
type entryType string

const (
	entryStarted      entryType = "started"
	entryResumed      entryType = "resumed"
	entryUserMessage  entryType = "user_message"
	entryModelReplied entryType = "model_replied"
	entryModelFailed  entryType = "model_failed"
	entryRouted       entryType = "routed"
	entryToolStarted  entryType = "tool_started"
	entryToolFinished entryType = "tool_finished"
	entryWaiting      entryType = "waiting"
	entryDecided      entryType = "decided"
	entryCheckpoint   entryType = "checkpoint"
	entryEnded        entryType = "ended"
)

// entry is a line of a run's journal.
type entry struct {
	// ID makes it harmless to append an entry again.
	ID   string    `json:"id"`
	Type entryType `json:"type"`
	At   time.Time `json:"at"`
	// ElapsedMS is how long processes had worked on the run.
	ElapsedMS int64  `json:"elapsed_ms,omitzero"`
	Agent     string `json:"agent,omitzero"`

	// started and resumed
	Definition jsonx.Value       `json:"definition,omitzero"`
	File       string            `json:"file,omitzero"`
	Values     map[string]string `json:"values,omitempty"`
	// Limits were set for this run, over TeamLimits.
	Limits     Limits `json:"limits,omitzero"`
	TeamLimits Limits `json:"team_limits,omitzero"`
	// History is how many messages the conversation had before the run.
	History int `json:"history,omitzero"`
	// Key is the id of the server's API key whose limits the run is under.
	Key string `json:"key,omitzero"`

	// the model's entries
	Message    *agx.Message   `json:"message,omitzero"`
	StopReason agx.StopReason `json:"stop_reason,omitzero"`
	Incomplete bool           `json:"incomplete,omitzero"`
	Usage      *agx.Usage     `json:"usage,omitzero"`
	Totals     store.Totals   `json:"totals,omitzero"`
	Attempts   []Attempt      `json:"attempts,omitempty"`
	Warnings   []agx.Warning  `json:"warnings,omitempty"`
	// Summary stands for the first Cut messages of the agent's history.
	Summary string `json:"summary,omitzero"`
	Cut     int    `json:"cut,omitzero"`

	// the entries of a call
	Call       string          `json:"call,omitzero"`
	Tool       string          `json:"tool,omitzero"`
	Arguments  json.RawMessage `json:"arguments,omitzero"`
	Parameters json.RawMessage `json:"parameters,omitzero"`
	External   bool            `json:"external,omitzero"`
	Route      *Route          `json:"route,omitzero"`
	Result     *agx.Part       `json:"result,omitzero"`
	WaitsFor   WaitReason      `json:"waits_for,omitzero"`
	Action     Action          `json:"action,omitzero"`
	By         string          `json:"by,omitzero"`
	Detail     string          `json:"detail,omitzero"`

	// ended
	Status Status     `json:"status,omitzero"`
	Reason Reason     `json:"reason,omitzero"`
	Error  *agx.Error `json:"error,omitzero"`

	// calls are stored with the entry, in the table of calls.
	calls []store.Call
	// attempt counts the starts of a call up to the one that gave Result.
	attempt int
}

// stoppedShort reports whether a reply was cut or refused.
func (e *entry) stoppedShort() bool { return e.Incomplete || e.StopReason == agx.StopRefusal }

func decodeEntries(bodies []jsonx.Value) ([]*entry, error) {
	entries := make([]*entry, len(bodies))
	for i, body := range bodies {
		entries[i] = new(entry)
		if err := jsonx.Unmarshal(body, entries[i]); err != nil {
			return nil, &agx.Error{Kind: agx.KindStore, Message: "the run's journal is damaged: " + jsonx.Explain(err).Problem, Err: err}
		}
	}
	return entries, nil
}
