package batch

import (
	"context"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/storage"
)

// planner shares out pending lines among new submissions, in the order of the input.
type planner struct {
	*courier
	// kept counts the submissions from before, and planned holds the new ones.
	kept    int
	planned []submission
	// firstNumber is that of the first new one, and above those of all that are kept.
	firstNumber int
	// filling holds each group's latest submission.
	filling map[providerbatch.Group]*load
	// committed is what has been spent, and the most that the planned lines will cost.
	committed agx.USD

	// assigned and refused are not stored yet. The first holds lines' numbers by their submission's.
	assigned map[int][]int
	refused  []storage.BatchLine
}

// load is what a submission holds so far.
type load struct {
	number int
	holds  providerbatch.Limits
}

// plan reports whether the dollar limit has left any lines out. An earlier plan is dropped, since that limit or the
// client may have changed.
func (c *courier) plan(ctx context.Context) (hasMore bool, err error) {
	p := &planner{courier: c, filling: map[providerbatch.Group]*load{}, assigned: map[int][]int{}}
	if err := p.begin(ctx); err != nil {
		return false, err
	}
	filter := storage.LineFilter{State: storage.LinePending, Requests: true}
	for !hasMore {
		if c.allowed.Stopping.Err() != nil {
			return false, batchrun.ErrHeldBack
		}
		page, err := c.table.Page(ctx, filter)
		if err != nil || len(page) == 0 {
			return false, err
		}
		filter.After = page[len(page)-1].Number

		hasMore = p.placeAll(ctx, page)
		if err := p.save(ctx); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *planner) begin(ctx context.Context) error {
	spent, err := p.table.Totals(ctx)
	if err != nil {
		return err
	}
	return p.table.change(ctx, func(tx *storage.Tx, rec *record) error {
		if err := p.checkHolds(tx); err != nil {
			return err
		}
		for _, s := range rec.at(stagePlanned) {
			tx.ReleaseLines(p.table.Conversation, s.Number)
		}
		rec.Submissions = slices.DeleteFunc(rec.Submissions, func(s submission) bool { return s.Stage == stagePlanned })
		p.kept = len(rec.Submissions)
		p.firstNumber = 1
		for _, s := range rec.Submissions {
			p.firstNumber = max(p.firstNumber, s.Number+1)
		}

		p.committed = batchrun.CostOf(spent)
		for _, s := range rec.at(stageSubmitted) {
			p.committed = p.committed.Add(s.MaxCost)
		}
		return nil
	})
}

// placeAll reports whether it has stopped at the dollar limit.
func (p *planner) placeAll(ctx context.Context, page []storage.BatchLine) (isAtLimit bool) {
	hasLimit := !p.allowed.USD.IsZero()
	for _, line := range page {
		if hasLimit && p.committed.Compare(p.allowed.USD) >= 0 {
			return true
		}
		prepared, err := p.prepare(ctx, line)
		if err == nil && hasLimit && prepared.MaxCost == nil {
			err = batchrun.Unpriced(prepared.Group.Model)
		}
		if err != nil {
			p.refused = append(p.refused, failedWith(line.Number, err).row())
			continue
		}
		p.place(line.Number, prepared)
	}
	return false
}

func (c *courier) prepare(ctx context.Context, line storage.BatchLine) (prepared *providerbatch.Prepared, err error) {
	defer batchrun.RecoverInto(&err)
	req, err := batchrun.DecodeRequest(line.Request)
	if err != nil {
		return nil, err
	}
	return providerbatch.Prepare(c.table.DB.MarkRecorded(ctx), c.client, c.lineID(line.Number), req)
}

func (p *planner) place(line int, prepared *providerbatch.Prepared) {
	group := prepared.Group
	l := p.filling[group]
	if l == nil || !l.hasRoom(prepared, limitsOf(group)) {
		l = &load{number: p.firstNumber + len(p.planned)}
		p.filling[group] = l
		p.planned = append(p.planned, submission{Number: l.number, Group: group, Stage: stagePlanned})
	}
	l.holds.Requests++
	l.holds.Bytes += prepared.Size
	l.holds.Inputs += prepared.Inputs
	p.assigned[l.number] = append(p.assigned[l.number], line)

	s := &p.planned[l.number-p.firstNumber]
	s.Lines++
	if prepared.MaxCost != nil {
		s.MaxCost = s.MaxCost.Add(*prepared.MaxCost)
		p.committed = p.committed.Add(*prepared.MaxCost)
	}
}

// limitsOf is a variable so that a test need not make 50,000 lines.
var limitsOf = providerbatch.Group.Limits

func (l *load) hasRoom(line *providerbatch.Prepared, limits providerbatch.Limits) bool {
	fitsInputs := line.Inputs == 0 || l.holds.Inputs+line.Inputs <= limits.Inputs
	return l.holds.Requests < limits.Requests && l.holds.Bytes+line.Size <= limits.Bytes && fitsInputs
}

// save stores the plan so far.
func (p *planner) save(ctx context.Context) error {
	if err := ctx.Err(); err != nil { // that may be why the lines were refused
		return err
	}
	err := p.table.change(ctx, func(tx *storage.Tx, rec *record) error {
		if err := p.checkHolds(tx); err != nil {
			return err
		}
		for number, lines := range p.assigned {
			tx.AssignLines(p.table.Conversation, lines, number)
		}
		for _, line := range p.refused {
			p.table.End(tx, line)
		}
		rec.Submissions = slices.Concat(rec.Submissions[:p.kept], p.planned)
		return nil
	})
	clear(p.assigned)
	p.refused = nil
	return err
}
