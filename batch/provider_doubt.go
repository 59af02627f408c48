package batch

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/providerbatch"
)

// A crash or a broken connection can leave a submission begun, with no word from the provider. OpenAI's batches carry a
// tag, by which one that was made is found again. Anthropic's have none, but once one has ended, the ids of its results
// say whose it is. At either, that a batch is not listed proves nothing, since it may still be on its way. So what
// cannot be found is left for a person to settle.

// maxCandidates bounds the batches that a person is shown.
const maxCandidates = 10

// lookForBegun adopts the batches that it finds, and returns the record as that leaves it.
func (c *courier) lookForBegun(ctx context.Context) (*record, error) {
	rec, err := c.table.record(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range rec.at(stageBegun) {
		found, err := providerbatch.Find(ctx, c.client, s.Group, s.Tag, s.BegunAt)
		switch {
		case errors.Is(err, agx.KindUnsupported):
			err = c.lookInList(ctx, rec, s)
		case found != nil:
			err = c.adopt(ctx, s, *found)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.table.record(ctx)
}

// lookInList adopts the batch that is surely the submission, or else notes those that may be.
func (c *courier) lookInList(ctx context.Context, rec *record, s submission) error {
	var candidates []string
	for listed, err := range providerbatch.List(ctx, c.client, s.Group, s.BegunAt) {
		if err != nil {
			return err
		}
		if !rec.couldBe(s, listed) {
			continue
		}
		verdict, err := c.identify(ctx, s, listed)
		switch {
		case err != nil:
			return err
		case verdict == isTheOne:
			return c.adopt(ctx, s, listed)
		case verdict == mayBeEither && len(candidates) < maxCandidates:
			candidates = append(candidates, listed.ID)
		}
	}
	return c.update(ctx, s, func(stored *submission) { stored.Candidates = candidates })
}

// verdict says whether a provider's batch is a submission.
type verdict int

const (
	mayBeEither verdict = iota
	isTheOne
	isAnother
)

// identify goes by the id of a batch's first result, if it has any yet. It keeps nothing of that result.
func (c *courier) identify(ctx context.Context, s submission, listed providerbatch.Batch) (verdict, error) {
	if !listed.Status.Final() {
		return mayBeEither, nil
	}
	for result, err := range providerbatch.Results(ctx, c.client, s.Group, listed.ID) {
		if err != nil && !agx.AsError(err).Retryable { // as when its results have been deleted
			return mayBeEither, nil
		}
		if err != nil {
			return mayBeEither, err
		}
		number := c.lineNumber(result.ID)
		if number == 0 {
			return isAnother, nil
		}
		line, err := c.table.Line(ctx, number)
		if line.Submission == s.Number {
			return isTheOne, err
		}
		return mayBeEither, err // its results may be partly stored, and a line that has ended has no submission
	}
	return mayBeEither, nil
}

// doubtAgain takes back a person's word for a submission. Its real batch may still exist, and have been paid for.
func (c *courier) doubtAgain(ctx context.Context, s submission) error {
	return c.update(ctx, s, func(stored *submission) {
		stored.Stage = stageBegun
		stored.IsNamed = false
		stored.ID = ""
		stored.Status = ""
		stored.Done = 0
	})
}

// couldBe reports whether nothing rules out that a provider's batch is a submission.
func (rec *record) couldBe(s submission, listed providerbatch.Batch) bool {
	isAnothers := slices.ContainsFunc(rec.Submissions, func(other submission) bool { return other.ID == listed.ID })
	fitsTag := listed.Tag == s.Tag || s.Group.API == providerbatch.Anthropic
	return !isAnothers && fitsTag && (listed.Counts.Total == 0 || listed.Counts.Total == s.Lines)
}

// settle takes a person's word, as in RunOptions.Submitted.
func (c *courier) settle(ctx context.Context, word string) error {
	rec, err := c.table.record(ctx)
	if err != nil {
		return err
	}
	begun := rec.at(stageBegun)
	if len(begun) == 0 {
		return errs.Invalid("submitted", "no submission of this batch is in doubt")
	}
	s := begun[0]
	if word == NotSubmitted {
		return c.withdraw(ctx, s)
	}

	named, err := providerbatch.Poll(ctx, c.client, s.Group, word)
	if errors.Is(err, agx.KindNotFound) {
		return errs.Invalid("submitted", "%s has no batch %q", s.Group.Provider, word)
	}
	if err != nil {
		return err
	}
	if !rec.couldBe(s, named) {
		return errs.Invalid("submitted", "%s is not the submission in doubt, which has %d lines", word, s.Lines)
	}
	return c.update(ctx, s, func(stored *submission) {
		stored.become(named)
		stored.IsNamed = true
	})
}
