package storage

import "github.com/agx-framework/agx/internal/jsonx"

// A run's row holds what a list shows of it, so that a list reads no journals. That is two JSON values, both made by
// whoever knows what the entries mean: details, which seldom change, and a summary, which is saved with each commit.
// They are only a copy. Either may be missing or out of date, as after an import, and the reader must check.

// RunSummary returns the details and the summary of a run. Either may be empty.
func (tx *Tx) RunSummary(r *Run) (details, summary jsonx.Value) {
	var packedDetails, packedSummary []byte
	tx.query("SELECT details, summary FROM agx_runs WHERE seq = $1", r.Seq).row(&packedDetails, &packedSummary)
	return tx.unpack(packedDetails), tx.unpack(packedSummary)
}

// SaveRunSummary stores both, and changes nothing else of the run.
func (tx *Tx) SaveRunSummary(r *Run, details, summary jsonx.Value) {
	packedDetails := tx.pack(r.Conversation, details)
	packedSummary := tx.pack(r.Conversation, summary)
	tx.exec("UPDATE agx_runs SET details = $2, summary = $3 WHERE seq = $1", r.Seq, packedDetails, packedSummary)
}

// Holds is the part of a summary that this package reads. It says what still depends on a run that has ended.
type Holds struct {
	// Successor is the id of the fork that has taken its place.
	Successor string `json:"successor,omitzero"`
	// Halfway says that it has called a workflow that is not done, and that would be lost if its conversation went on.
	Halfway bool `json:"halfway,omitzero"`
}

// holdsOf also goes by a summary that is out of date. Whatever changes the holds saves a new one, and no other write
// removes the old.
func (tx *Tx) holdsOf(r *Run) Holds {
	if r.Imported || r.IsOpen() || r.Status == runCompleted {
		return Holds{}
	}
	var summary struct {
		Holds Holds `json:"holds"`
	}
	_, text := tx.RunSummary(r)
	_ = jsonx.Unmarshal(text, &summary) // a run with no summary is older than workflows
	return summary.Holds
}
