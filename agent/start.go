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
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/process"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// Input is what a run starts from.
type Input struct {
	// Team may be left out when the runner has one team.
	Team   string     `json:"team,omitzero"`
	Prompt string     `json:"prompt"`
	Files  []agx.File `json:"files,omitempty"`
	// Conversation is a stored conversation that the run continues.
	Conversation string `json:"conversation,omitzero"`
	// Values reach every tool, also after a resume, and never the model. They are stored.
	Values map[string]string `json:"values,omitempty"`
	// IdempotencyKey makes a second start with the same key return the first run.
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	// Limits replaces those of the team's limits that it sets. It is not read from JSON, which may come from anyone.
	Limits Limits `json:"-"`
	// OnEvent receives the events of Runner.Run, one at a time.
	OnEvent func(Event) `json:"-"`
}

// Run starts a run and works on it until it ends or waits. A run that stops,
// fails or is cancelled is returned together with ErrUnfinished.
func (r *Runner) Run(ctx context.Context, in Input) (*Run, error) {
	d, err := r.create(ctx, in, false)
	if err != nil {
		return nil, err
	}
	if d.team != nil {
		return d.drive(ctx, in.OnEvent)
	}
	if !Status(d.row.Status).Ended() { // the key was used before
		return r.Resume(ctx, d.row.ID, ResumeOptions{OnEvent: in.OnEvent})
	}
	run, err := r.Get(ctx, d.row.ID) // going on past a limit or a guard takes a Resume
	if err != nil {
		return nil, err
	}
	return run, run.outcome()
}

// Start stores a new run for package worker to carry out, and returns at once.
func (r *Runner) Start(ctx context.Context, in Input) (*Run, error) {
	d, err := r.create(ctx, in, true)
	if err != nil {
		return nil, err
	}
	return r.Get(ctx, d.row.ID)
}

func (in *Input) message() (*agx.Message, error) {
	m := &agx.Message{Role: agx.RoleUser}
	if !textx.Blank(in.Prompt) {
		m = new(agx.User(in.Prompt))
	}
	for i, f := range in.Files {
		part, err := f.Part()
		if err != nil {
			return nil, invalid(fmt.Sprintf("files[%d]", i), "%s", agx.AsError(err).Message)
		}
		m.Content = append(m.Content, part)
	}
	if len(m.Content) == 0 {
		return nil, invalid("prompt", "a run needs a prompt or a file")
	}
	if len(in.IdempotencyKey) > 256 {
		return nil, invalid("idempotency_key", "it is longer than 256 bytes")
	}
	return m, nil
}

func (r *Runner) create(ctx context.Context, in Input, managed bool) (*driver, error) {
	team, err := r.team(in.Team)
	if err != nil {
		return nil, err
	}
	message, err := in.message()
	if err = cmp.Or(err, in.Limits.check(), r.checkModels(team, in.Limits.or(team.Limits))); err != nil {
		return nil, err
	}
	lead := team.nameOf(team.members()[0])
	started := stamp(&entry{Type: entryStarted, Agent: lead, Definition: team.definition(), Values: maps.Clone(in.Values), Limits: in.Limits, TeamLimits: team.Limits, Key: access.KeyID(ctx)})
	if team.Source != nil {
		started.File = team.Source.File
	}
	entries := []*entry{started, stamp(&entry{Type: entryUserMessage, Agent: lead, Message: message})}
	var d *driver
	err = r.db().Write(ctx, func(tx *storage.Tx) (err error) {
		c := storage.NewConversation(ids.Ordered(), r.scope().Owner)
		if in.Conversation != "" {
			if c, err = tx.Conversation(r.scope(), in.Conversation); err != nil {
				return err
			}
		}
		key := sql.NullString{String: storage.Clean(in.IdempotencyKey), Valid: in.IdempotencyKey != ""}
		if key.Valid {
			if earlier := tx.RunByIdempotencyKey(c.Owner, key.String); earlier != nil {
				d = &driver{row: *earlier}
				return sameStart(journal{tx, earlier}, team, c, entries)
			}
		}
		d, err = r.insert(tx, team, c, entries, storage.Run{ID: ids.Ordered(), Team: team.name(), IdempotencyKey: key, Managed: managed})
		return err
	})
	return d, err
}

func sameStart(j journal, team *Team, c *storage.Conversation, entries []*entry) error {
	first, err := decodeEntries(j.tx.Entries(j.row, 0, len(entries)))
	if err != nil || len(first) < len(entries) {
		return err
	}
	asked := storage.Encode([]agx.Message{*entries[1].Message, *cmp.Or(first[1].Message, &agx.Message{})})
	elsewhere := c.Seq != 0 && c.Seq != j.row.Conversation
	if j.row.Team != team.name() || elsewhere || !maps.Equal(first[0].Values, entries[0].Values) || !bytes.Equal(asked[0].Body, asked[1].Body) {
		return fmt.Errorf("the idempotency key started run %s, with other input: %w", j.row.ID, store.ErrConflict)
	}
	return nil
}

func (r *Runner) insert(tx *storage.Tx, team *Team, c *storage.Conversation, entries []*entry, row storage.Run) (*driver, error) {
	if c.Seq != 0 {
		if open := tx.OpenRun(c); open != nil {
			return nil, fmt.Errorf("run %s of this conversation has not ended: %w", open.ID, store.ErrConflict)
		}
	}
	entries[0].History, c.Updated, c.Status = c.Length, storage.Now(), string(agx.StatusIncomplete)
	if target, err := r.client.Resolve(team.members()[0].Model); err == nil {
		c.Model = target.Model
	}
	tx.SaveConversation(c, storage.Encode([]agx.Message{*entries[1].Message}))
	row.Conversation, row.Owner, row.Created = c.Seq, c.Owner, c.Updated
	j := journal{tx, &row}
	if tx.InsertRun(&row); row.Managed {
		j.release(StatusQueued)
	} else {
		j.hold(process.Self(), r.lease)
	}
	if err := j.append(entries...); err != nil {
		return nil, err
	}
	j.save()
	return r.newDriver(j, team, fold(entries), entries)
}
