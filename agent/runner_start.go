package agent

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/flow"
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
	// Prompt is the user's message, or a workflow's input.
	Prompt string `json:"prompt"`
	// Files are attached to it. Every agent of the team sees them.
	Files []agx.File `json:"files,omitempty"`
	// Conversation is a stored conversation that the run continues. While
	// another run of it has not ended, starting fails with store.ErrConflict.
	Conversation string `json:"conversation,omitzero"`
	// Values reach every tool, also after a resume. A model sees only those that its Agent.Context names.
	// They are stored, so keep secrets out of them.
	Values map[string]string `json:"values,omitempty"`
	// Metadata labels the run's calls in the ledger, as a request's does. See store.ByMetadata.
	Metadata map[string]string `json:"metadata,omitempty"`
	// NoReplyCache keeps all the run's calls, with those of its tools and guards, away from store.Store.ReplyCache.
	NoReplyCache bool `json:"no_reply_cache,omitzero"`
	// IdempotencyKey, of up to 256 bytes, makes a second start by the same owner with the same
	// key return the first run. With other input than the first time, it fails with store.ErrConflict.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	// Limits replaces those of the team's limits that it sets. It is not read from JSON, which may come from anyone.
	Limits Limits `json:"-"`
	// OnEvent receives the events of Runner.Run, one at a time, though not always on the caller's
	// goroutine. The run waits while it runs. If it panics, it gets no more events, and the run fails.
	OnEvent func(Event) `json:"-"`
}

// Run starts a run, and works on it in this process until it ends or waits. If a workflow sleeps, so does Run.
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
		return r.driveThroughSleeps(ctx, d, in.OnEvent)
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
	// team is nil if the run takes its definition over from the one before, in a runner that lacks it.
	team     *Team
	teamName string
	// started and prompt are its first two entries.
	started, prompt *entry
	// kept holds the entries that a fork has after those.
	kept []*entry
	// model is the first agent's, for the conversation to show until a call has been made.
	model   string
	version string
	key     string
	managed bool
	// queued says that this process does not take its lease.
	queued bool
}

// create stores a run, or finds the one that its idempotency key started.
// It returns a driver only for a new run that this process is to work on.
func (r *Runner) create(ctx context.Context, in Input, managed bool) (row *storage.Run, d *driver, err error) {
	run, err := r.checkInput(ctx, &in)
	if err != nil {
		return nil, nil, err
	}
	run.managed = managed
	run.queued = managed

	err = r.db().Write(ctx, func(tx *storage.Tx) error {
		c, err := r.conversationFor(tx, in.Conversation)
		if err != nil {
			return err
		}
		if earlier := run.findEarlier(tx, c); earlier != nil {
			row, d = earlier, nil
			return run.checkSameAs(journalOf(tx, earlier), c)
		}
		if err := checkMayContinue(ctx, tx, c); err != nil {
			return err
		}
		row, d, err = r.insert(tx, run, c)
		return err
	})
	return row, d, d.resolveDoubt(ctx, err)
}

func (r *Runner) checkInput(ctx context.Context, in *Input) (*newRun, error) {
	team, err := r.team(in.Team)
	if err != nil {
		return nil, err
	}
	if err := access.CheckTeam(ctx, team.name()); err != nil {
		return nil, err
	}
	if team.isWorkflow() && in.Conversation != "" && in.Conversation != flow.ConversationFrom(ctx) {
		return nil, errs.Invalid("conversation", "a workflow's run continues no conversation")
	}
	message, err := team.firstMessage(in.Prompt, in.Files)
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

	return r.newRunOf(ctx, team, in, message), nil
}

// newRunOf takes input that has been checked.
func (r *Runner) newRunOf(ctx context.Context, team *Team, in *Input, prompt *agx.Message) *newRun {
	run := newRunUnder(ctx, team.definition(), in, prompt)
	run.team = team
	run.teamName = team.name()
	if !team.isWorkflow() {
		target, _ := r.resolve(team.first().Model) // it is only for display
		run.model = target.Model
	}
	run.started.Agent = team.leadName()
	run.started.Workflow = team.isWorkflow()
	run.started.TeamLimits = team.Limits
	if len(team.InputGuards) > 0 {
		run.started.Guarded = new(true)
	}
	return run
}

// newRunUnder returns a run with all that does not need its team.
func newRunUnder(ctx context.Context, d definition, in *Input, prompt *agx.Message) *newRun {
	return &newRun{
		key:     in.IdempotencyKey,
		version: d.version(),
		started: stamped(&entry{
			Type:         entryStarted,
			Definition:   d.text,
			File:         d.file,
			Metadata:     maps.Clone(in.Metadata),
			NoReplyCache: in.NoReplyCache,
			Values:       maps.Clone(in.Values),
			Limits:       in.Limits,
			Key:          access.KeyID(ctx),
			Trace:        runtrace.CallerFrom(ctx),
		}),
		prompt: stamped(&entry{Type: entryUserMessage, Message: prompt}),
	}
}

func checkIdempotencyKey(key string) error {
	if len(key) > maxIdempotencyKey {
		return errs.Invalid("idempotency_key", "it is longer than %d bytes", maxIdempotencyKey)
	}
	return nil
}

// userMessage takes the name of the field that the text came in, for its error.
func userMessage(text string, files []agx.File, field string) (*agx.Message, error) {
	m := agx.Message{Role: agx.RoleUser}
	if !textx.Blank(text) {
		m = agx.User(text)
	}
	attachments, err := attachmentsOf(files)
	if err != nil {
		return nil, err
	}
	m.Content = append(m.Content, attachments...)
	if len(m.Content) == 0 {
		return nil, errs.Invalid(field, "give a %s or a file", field)
	}
	return &m, nil
}

func attachmentsOf(files []agx.File) (parts []agx.Part, err error) {
	for i, f := range files {
		part, err := f.Part()
		if err != nil {
			return nil, errs.Invalid(fmt.Sprintf("files[%d]", i), "%s", agx.AsError(err).Message)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// conversationFor returns the stored conversation with an id, or for no id a new one that is not yet saved.
func (r *Runner) conversationFor(tx *storage.Tx, id string) (*storage.Conversation, error) {
	if id == "" {
		return storage.NewConversation(ids.Ordered(), r.scope().Owner), nil
	}
	return tx.Conversation(r.scope(), id)
}

// checkMayContinue refuses a conversation whose team the caller may not use, lest another see its tools' results.
func checkMayContinue(ctx context.Context, tx *storage.Tx, c *storage.Conversation) error {
	if c.Seq == 0 || len(access.Teams(ctx)) == 0 {
		return nil
	}
	if last := tx.LastRun(c); last != nil {
		return access.CheckTeam(ctx, last.Team)
	}
	return nil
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
	sameTeam := earlier.Row.Team == run.teamName
	sameConversation := c.Seq == 0 || c.Seq == earlier.Row.Conversation
	sameValues := maps.Equal(started.Values, run.started.Values) && maps.Equal(started.Metadata, run.started.Metadata)
	sameOrigin := started.CopiedFrom == run.started.CopiedFrom && started.ForkedAt == run.started.ForkedAt
	if sameTeam && sameConversation && sameValues && sameOrigin && sameMessage(prompt.Message, run.prompt.Message) {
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

// insert adds the prompt to the conversation, and stores the run: queued, or else under a lease.
func (r *Runner) insert(tx *storage.Tx, run *newRun, c *storage.Conversation) (*storage.Run, *driver, error) {
	// The transaction may run more than once, so it changes copies.
	started := new(*run.started)
	prompt := new(*run.prompt)
	var messages []agx.Message
	if c.Seq != 0 {
		if open := tx.OpenRun(c); open != nil {
			return nil, nil, storage.Conflictf("run %s of this conversation has not ended", open.ID)
		}
		if err := tx.CheckNotBusy(c); err != nil {
			return nil, nil, err
		}
		messages = followOn(tx, c, run, started)
	}
	started.History = c.Length + len(messages)
	prompt.Agent = started.Agent

	// The prompt may have to pass guards, or wait behind older messages. It then joins the conversation when it is read.
	if started.Guarded != nil || started.Unread != nil || (run.team == nil && !started.Workflow) {
		prompt.Type = entryMessageSent
	} else {
		messages = append(messages, *prompt.Message)
	}
	c.Updated = storage.Now()
	c.Status = string(agx.StatusIncomplete)
	c.Model = cmp.Or(run.model, c.Model)
	tx.SaveConversation(c, storage.Encode(messages))

	row := &storage.Run{
		ID:             ids.Ordered(),
		Conversation:   c.Seq,
		Owner:          c.Owner,
		Team:           run.teamName,
		TeamVersion:    run.version,
		Created:        c.Updated,
		IdempotencyKey: sql.NullString{String: storage.Clean(run.key), Valid: run.key != ""},
		Managed:        run.managed,
		History:        started.History,
	}
	opening := append([]*entry{started, prompt}, run.kept...)
	row.Details, row.Summary = fold(opening).forLists(row.ID)
	tx.InsertRun(row)
	if prompt.Type == entryMessageSent {
		tx.IndexSent(row, prompt.Message)
	}
	j := journalOf(tx, row)
	if run.queued {
		return row, nil, j.queue(opening...)
	}
	d, err := r.takeOver(j, run.team, nil, opening...)
	return row, d, err
}
