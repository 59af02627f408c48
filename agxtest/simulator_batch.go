package agxtest

import "github.com/agx-framework/agx/internal/sim"

// Batch is one that a client has submitted to a [Simulator].
type Batch struct {
	// ID is the one that the client was given.
	ID string
	// Number counts the simulator's batches, from 1.
	Number int
	// Lines holds each line's custom_id, in the order of submission. It must not be changed.
	Lines []string
	// Polls counts how often a client has asked for it before it ended. A poll that is under way is included.
	Polls int
	// Cancelled says that a client has told it to stop.
	Cancelled bool
}

// BatchPlan says what becomes of a [Batch]. The zero value answers every line, and ends the batch.
type BatchPlan struct {
	// Hold keeps the batch in progress, or cancelling, until the next poll. The other fields are then not read.
	Hold bool

	// Unanswered is how many lines, at the batch's end, get no answer. They are cancelled if the batch is. Otherwise
	// they expire, and the batch does too.
	Unanswered int

	// Errors makes lines fail, by their ids. Of each Fault only Status, Code and Message are read, and the default
	// status is that of a server's error.
	Errors map[string]Fault

	// Failure, if it is set, fails the batch as a whole, with the fault's Code and Message. Anthropic's batches cannot
	// fail so, and there every line gets the error.
	Failure *Fault

	// Lost holds the ids of lines that OpenAI's results leave out. Anthropic's always have every line.
	Lost []string
}

// plan calls the user's function, and converts between this package's types and the simulator's own.
func (o SimulatorOptions) plan(b sim.Batch) sim.BatchPlan {
	if o.Batch == nil {
		return sim.BatchPlan{}
	}

	given := o.Batch(Batch(b))
	plan := sim.BatchPlan{Hold: given.Hold, Unanswered: given.Unanswered, Lost: given.Lost}
	plan.Errors = make(map[string]sim.Fault, len(given.Errors))
	for id, fault := range given.Errors {
		plan.Errors[id] = fault.inSimulator()
	}
	if given.Failure != nil {
		plan.Failure = new(given.Failure.inSimulator())
	}
	return plan
}

// Batches returns those that have been made on both APIs, oldest first. It has the ones whose answer was lost, and
// those that failed or were deleted, but none for a submission that was refused.
func (s *Simulator) Batches() []Batch {
	var all []Batch
	for _, b := range s.server.Batches() {
		all = append(all, Batch(b))
	}
	return all
}
