package agent

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"maps"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/runtrace"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
)

const maxIdempotencyKey = 256

// Input is what a run starts from. It needs a Prompt or Files.
type Input struct {
	// Team may be left out when the runner has one team.
	Team string `json:"team,omitzero"`
	// Prompt is the user's message.
	Prompt string `json:"prompt"`
	// Files are attached to it. Every agent of the team sees them.
	Files []agx.File `json:"files,omitempty"`
	// Conversation is a stored conversation that the run continues. While
	// another run of it has not ended, starting fails with store.ErrConflict.
	Conversation string `json:"conversation,omitzero"`
	// Values reach every tool, also after a resume, and never the model. They are stored, so keep secrets out of them.
	Values map[string]string `json:"values,omitempty"`
	// Metadata labels the run's calls in the ledger, as a request's does. See store.ByMetadata.
	Metadata map[string]string `json:"metadata,omitempty"`
	// IdempotencyKey, of up to 256 bytes, makes a second start by the same owner with the same
	// key return the first run. With other input than the first time, it fails with store.ErrConflict.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	// Limits replaces those of the team's limits that it sets. It is not read from JSON, which may come from anyone.
	Limits Limits `json:"-"`
	// OnEvent receives the events of Runner.Run, one at a time, though not always on the caller's
	// goroutine. The run waits while it runs. If it panics, it gets no more events, and the run fails.
	OnEvent func(Event) `json:"-"`
}

// Run starts a run, and works on it in this process until it ends or waits.
//
// A run that completes or waits comes with no error. One that stops, fails or is cancelled is returned together with
// ErrUnfinished, and has the work so far. When ctx ends, running tools get Options.Grace, and the run is returned as
// queued, with the context's error. If another process takes the run over, the error is ErrBusy.
// The run is nil only if it could not be started or read.
func (r *Runner) Run(ctx context.Context, in Input) (*Run, error) {
	row, d, err := r.create(ctx, in, false)
	switch {
	case err != nil:
		return nil, err
	case d != nil:
		return d.drive(ctx, in.OnEvent)
	case !Status(row.Status).Ended(): // the key was used before
		return r.Resume(ctx, row.ID, ResumeOptions{OnEvent: in.OnEvent})
	}
	// A repeated start must not go on past a limit or a guard. That takes a Resume.
	run, err := r.Get(ctx, row.ID)
	if err != nil {
		return nil, err
	}
	return run, run.unfinished()
}

// Start stores a new run for package worker to carry out, and returns at once. Such a run is managed: after
// a decision or a crash, the workers go on with it unasked. Follow it with [Runner.Events].
func (r *Runner) Start(ctx context.Context, in Input) (*Run, error) {
	row, _, err := r.create(ctx, in, true)
	if err != nil {
		return nil, err
	}
	return r.Get(ctx, row.ID)
}

// newRun is a run that has been checked, and is about to be stored.
type newRun struct {
	team *Team
	// started and prompt are its first two entries.
	started, prompt *entry
	// model is the first agent's, for the conversation to show until a call has been made.
	model   string
	version string
	key     string
	managed bool
}

// create stores a run, or finds the one that its idempotency key started.
// It returns a driver only for a new run that this process is to work on.
func (r *Runner) create(ctx context.Context, in Input, managed bool) (row *storage.Run, d *driver, err error) {
	run, err := r.checkInput(ctx, &in)
	if err != nil {
		return nil, nil, err
	}
	run.managed = managed

	err = r.db().Write(ctx, func(tx *storage.Tx) error {
		c, err := r.conversationFor(tx, in.Conversation)
		if err != nil {
			return err
		}
		if earlier := run.findEarlier(tx, c); earlier != nil {
			row, d = earlier, nil
			return run.checkSameAs(journalOf(tx, earlier), c)
		}
		row, d, err = r.insert(tx, run, c)
		return err
	})
	return row, d, err
}

func (r *Runner) checkInput(ctx context.Context, in *Input) (*newRun, error) {
	team, err := r.team(in.Team)
	if err != nil {
		return nil, err
	}
	message, err := in.message()
	if err != nil {
		return nil, err
	}
	if err := checkIdempotencyKey(in.IdempotencyKey); err != nil {
		return nil, err
	}
	if err := in.Limits.check(); err != nil {
		return nil, err
	}
	if err := r.checkModels(team, in.Limits.or(team.Limits)); err != nil {
		return nil, err
	}
	if err := r.checkDefaultModel(ctx, team, in.Conversation); err != nil {
		return nil, err
	}

	lead := team.members()[0]
	target, _ := r.resolve(lead.Model) // checkModels has just done so
	definition := team.definition()
	return &newRun{
		team:    team,
		model:   target.Model,
		key:     in.IdempotencyKey,
		version: definition.version(),
		started: stamped(&entry{
			Type:       entryStarted,
			Agent:      team.nameOf(lead),
			Definition: definition.text,
			File:       definition.file,
			Metadata:   maps.Clone(in.Metadata),
			Values:     maps.Clone(in.Values),
			Limits:     in.Limits,
			TeamLimits: team.Limits,
			Key:        access.KeyID(ctx),
			Trace:      runtrace.CallerFrom(ctx),
		}),
		prompt: stamped(&entry{Type: entryUserMessage, Agent: team.nameOf(lead), Message: message}),
	}, nil
}

func checkIdempotencyKey(key string) error {
	if len(key) > maxIdempotencyKey {
		return errs.Invalid("idempotency_key", "it is longer than %d bytes", maxIdempotencyKey)
	}
	return nil
}

func (in *Input) message() (*agx.Message, error) {
	m := agx.Message{Role: agx.RoleUser}
	if !textx.Blank(in.Prompt) {
		m = agx.User(in.Prompt)
	}
	for i, f := range in.Files {
		part, err := f.Part()
		if err != nil {
			return nil, errs.Invalid(fmt.Sprintf("files[%d]", i), "%s", agx.AsError(err).Message)
		}
		m.Content = append(m.Content, part)
	}
	if len(m.Content) == 0 {
		return nil, errs.Invalid("prompt", "a run needs a prompt or a file")
	}
	return &m, nil
}

// conversationFor returns the stored conversation with an id, or for no id a new one that is not yet saved.
func (r *Runner) conversationFor(tx *storage.Tx, id string) (*storage.Conversation, error) {
	if id == "" {
		return storage.NewConversation(ids.Ordered(), r.scope().Owner), nil
	}
	return tx.Conversation(r.scope(), id)
}

func (run *newRun) findEarlier(tx *storage.Tx, c *storage.Conversation) *storage.Run {
	if run.key == "" {
		return nil
	}
	return tx.RunByIdempotencyKey(c.Owner, run.key)
}

// checkSameAs refuses a key that was used for other input, since returning that run would answer another question.
func (run *newRun) checkSameAs(earlier journal, c *storage.Conversation) error {
	first, err := earlier.Read(0, 2)
	if err != nil || len(first) < 2 {
		return err
	}
	started, prompt := first[0], first[1]
	sameTeam := earlier.Row.Team == run.team.name()
	sameConversation := c.Seq == 0 || c.Seq == earlier.Row.Conversation
	sameValues := maps.Equal(started.Values, run.started.Values) && maps.Equal(started.Metadata, run.started.Metadata)
	if sameTeam && sameConversation && sameValues && sameMessage(prompt.Message, run.prompt.Message) {
		return nil
	}
	return storage.Conflictf("the idempotency key started run %s, with other input", earlier.Row.ID)
}

func sameMessage(a, b *agx.Message) bool {
	if a == nil || b == nil {
		return false
	}
	encoded := storage.Encode([]agx.Message{*a, *b})
	return bytes.Equal(encoded[0].Body, encoded[1].Body)
}

// insert adds the prompt to the conversation, and stores the run: queued if it is managed, and else under a lease.
func (r *Runner) insert(tx *storage.Tx, run *newRun, c *storage.Conversation) (*storage.Run, *driver, error) {
	started := new(*run.started) // the transaction may run more than once
	var messages []agx.Message
	if c.Seq != 0 {
		if open := tx.OpenRun(c); open != nil {
			return nil, nil, storage.Conflictf("run %s of this conversation has not ended", open.ID)
		}
		if err := tx.CheckNotBusy(c); err != nil {
			return nil, nil, err
		}
		messages = followOn(tx, c, started)
	}
	started.History = c.Length + len(messages)
	c.Updated = storage.Now()
	c.Status = string(agx.StatusIncomplete)
	c.Model = run.model
	tx.SaveConversation(c, storage.Encode(append(messages, *run.prompt.Message)))

	row := &storage.Run{
		ID:             ids.Ordered(),
		Conversation:   c.Seq,
		Owner:          c.Owner,
		Team:           run.team.name(),
		TeamVersion:    run.version,
		Created:        c.Updated,
		IdempotencyKey: sql.NullString{String: storage.Clean(run.key), Valid: run.key != ""},
		Managed:        run.managed,
	}
	tx.InsertRun(row)
	j := journalOf(tx, row)
	var d *driver
	var err error
	if run.managed {
		err = j.queue(started, run.prompt)
	} else {
		d, err = r.takeOver(j, run.team, nil, started, run.prompt)
	}
	j.saveForLists(fold([]*entry{started, run.prompt}))
	return row, d, err
}

// followOn gives a run's first entry the summary, the excerpts and the prompt's size of the conversation's last run. If
// that ended with tool calls open, followOn returns their results, which must come before the new prompt.
func followOn(tx *storage.Tx, c *storage.Conversation, started *entry) (results []agx.Message) {
	last := tx.LastRun(c)
	if last == nil {
		return nil
	}
	j := journalOf(tx, last)
	entries, err := j.All()
	if err != nil || durable.CheckKnown(entries) != nil {
		return nil // the new run can do without
	}
	s := fold(entries)
	lead := s.lead()

	started.Tokens = lead.tokens
	started.Excerpts = lead.excerpts
	if summary := lead.checkpoint; summary != nil && summary.Read != nil && summary.Cut <= c.Length {
		started.Summary = summary.Summary
		started.Cut = summary.Cut
		started.Read = summary.Read
	}

	if !j.isLastInConversation(s) {
		return nil
	}
	for _, call := range s.openCalls() {
		s.apply(call.givenUp())
	}
	return lead.messages[s.inConversation:]
}
