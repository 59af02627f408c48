package agx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agx-framework/agx/internal/caller"
)

// poolTurn is one request's way through a pool.
//
// Each member is first asked once, with no wait between them, and then come the request's fallbacks. Only after those
// are the client's retries spent, on the pool as a whole. So a pool of n members gets at most n calls plus the retries.
type poolTurn struct {
	pool *pool
	placement
	// entrants has one for each member, in the placement's order.
	entrants []*entrant
	// final is a failure after which no other member may be asked, or nil.
	final *Error
	// reported holds what the line-up has been told of this turn's failures.
	reported failures
}

// entrant is a member, with how it has fared in one turn.
type entrant struct {
	*member
	asks int
	// failure says why it has not answered: its latest error, or that it was skipped. It is nil until its turn.
	failure *Error
	// notBefore follows that error's RetryAfter. Middleware may have made the error, and then no cooldown holds it.
	notBefore time.Time
}

// waitLeft returns how long it is until the member may be asked.
func (e *entrant) waitLeft() time.Duration { return max(e.coolingLeft(), time.Until(e.notBefore)) }

// tryPool asks each member that is not cooling or down, until one answers. It returns nil if none does.
func (l *lineUp) tryPool(ctx context.Context, n *normalized, p *pool) *Response {
	turn := &poolTurn{pool: p, placement: p.place(ctx, &n.request)}
	for _, m := range turn.order {
		turn.entrants = append(turn.entrants, &entrant{member: m})
	}

	var previous *Error
	for _, e := range turn.entrants {
		e.failure = e.admit()
		if e.failure != nil {
			l.warnOfSkipping(e.fullName())
			continue
		}
		l.warnOfNext(previous, e.fullName())
		if res := l.askMember(ctx, n, turn, e); res != nil {
			return res
		}
		if turn.final != nil {
			break
		}
		if !isCallersLimit(e.failure) && !lacksRecording(e.failure) {
			previous = e.failure
		}
	}
	l.report(turn)
	l.pools = append(l.pools, turn)
	return nil
}

// retryPool goes back to the members that may yet answer, the soonest first. It returns nil if none does.
//
// A member that is cooling is never asked. One that is only down is, as any model is when nobody else has answered.
func (l *lineUp) retryPool(ctx context.Context, n *normalized, turn *poolTurn) *Response {
	e := turn.soonest()
	if e == nil {
		return nil
	}
	if !slices.Contains(turn.reported, l.failures.decisive()) { // a fallback has failed since
		l.warnOfNext(l.failures.decisive(), turn.pool.name)
	}
	defer l.report(turn)

	for retries := 0; e != nil; e = turn.soonest() {
		if left := e.waitLeft(); left > 0 || e.asks > 0 {
			if retries >= l.client.retries || left > l.client.longestPoolWait() {
				return nil
			}
			waited := l.waitForMember(ctx, turn, e, l.client.waitAfter(&Error{RetryAfter: left}, retries))
			if !waited {
				return nil
			}
			retries++
		}
		if e.waitLeft() > 0 { // another request has been refused meanwhile
			continue
		}
		if res := l.askMember(ctx, n, turn, e); res != nil {
			return res
		}
	}
	return nil
}

// longestPoolWait is that of the client's own backoff. A caller who must wait longer is better told when to return.
func (c *Client) longestPoolWait() time.Duration { return min(c.backoff<<maxDoublings, c.maxWait) }

// waitForMember reports whether the wait has passed with the caller still there.
func (l *lineUp) waitForMember(ctx context.Context, turn *poolTurn, e *entrant, wait time.Duration) bool {
	if endsWithin(ctx, wait) {
		return false
	}
	ctx, cancel := withHangUp(ctx)
	defer cancel()
	if cause := sleep(ctx, wait); cause != nil {
		turn.final = stoppedWaiting(cause, e.failure)
		e.failure = turn.final
		return false
	}
	return true
}

// askMember asks once, with no retry. It returns nil if there is no answer.
func (l *lineUp) askMember(ctx context.Context, n *normalized, turn *poolTurn, e *entrant) *Response {
	e.asks++
	res, err := l.ask(ctx, n, turn.pool.destinationOf(e.member), 0)
	if err == nil {
		turn.settleOn(e)
		return res
	}
	e.failure = err
	e.notBefore = time.Now().Add(err.RetryAfter)
	if !isMembersFault(err) || !l.mayAskAgain(ctx, n) {
		turn.final = err
	}
	return nil
}

// isMembersFault reports whether another member might answer the same request.
func isMembersFault(err *Error) bool {
	switch err.Kind {
	case KindUnsupported, KindMissingKey, KindAuthentication, KindPermission, KindNotFound, KindRateLimit, KindQuota,
		KindOverloaded, KindServer, KindContextLength, KindBadReply, KindCutStream, KindNetwork, KindTimeout:
		return true
	}
	return err.Retryable || lacksRecording(err) // chance may have chosen another member when it was recorded
}

// isCallersLimit reports whether this server has refused a call for the caller's own API key. With a status, the
// refusal is another server's, and is about the member's key.
func isCallersLimit(err *Error) bool { return err.Code == caller.LimitCode && err.Status == 0 }

// settleOn keeps the conversation with the member that has answered, if a failure has led it there. A member that this
// caller may not use has not failed, and moves nothing. No conversation settles on a standby.
func (t *poolTurn) settleOn(answered *entrant) {
	hasFailed := func(e *entrant) bool { return e.failure != nil && !isCallersLimit(e.failure) }
	goesOn := t.hadMoved && answered == t.entrants[0]
	if t.isSticky && answered.hasShare() && (goesOn || slices.ContainsFunc(t.entrants, hasFailed)) {
		t.pool.moves.remember(t.key, answered.member)
	}
}

// soonest returns the member to ask next of those that may yet answer, or nil.
func (t *poolTurn) soonest() *entrant {
	if t.final != nil {
		return nil
	}
	hopeful := slices.DeleteFunc(slices.Clone(t.entrants), func(e *entrant) bool { return !e.failure.Retryable })
	if len(hopeful) == 0 {
		return nil
	}
	return slices.MinFunc(hopeful, func(a, b *entrant) int {
		return cmp.Or(cmp.Compare(a.waitLeft(), b.waitLeft()), cmp.Compare(a.asks, b.asks))
	})
}

// report puts a turn's failures at the end of the line-up's, in place of any that it had there.
func (l *lineUp) report(turn *poolTurn) {
	earlier := slices.DeleteFunc(l.failures, func(err *Error) bool { return slices.Contains(turn.reported, err) })
	turn.reported = turn.failures()
	l.failures = slices.Concat(earlier, turn.reported)
}

// failures returns the members' failures, and ends with the one that speaks for the pool. While any member may yet
// answer, that is the soonest one's, and says when it returns. A limit of the caller's own key
// is reported only if no member has failed.
func (t *poolTurn) failures() failures {
	lead := t.final
	if e := t.soonest(); e != nil {
		lead = e.failure
		lead.RetryAfter = e.waitLeft()
		if t.isAllCooling() {
			return failures{t.errAllCooling(lead)}
		}
	}

	var list failures
	for _, e := range t.entrants {
		if e.failure != nil && e.failure != lead && !isCallersLimit(e.failure) {
			list = append(list, e.failure)
		}
	}
	if lead != nil {
		list = append(list, lead)
	}
	if len(list) == 0 {
		return failures{t.entrants[0].failure}
	}
	return list
}

// isAllCooling reports whether every member is cooling, and none has been asked.
func (t *poolTurn) isAllCooling() bool {
	return !slices.ContainsFunc(t.entrants, func(e *entrant) bool { return e.asks > 0 || e.coolingLeft() == 0 })
}

// errAllCooling speaks for the whole pool, with the kind and the wait of the member that returns first.
func (t *poolTurn) errAllCooling(first *Error) *Error {
	message := fmt.Sprintf("every member of the pool %s is cooling down after a failure, so none was asked; "+
		"the first is back in %v", t.pool.name, max(first.RetryAfter.Round(time.Second), time.Second))
	return &Error{Kind: first.Kind, Message: message, Model: t.pool.name, Retryable: true, RetryAfter: first.RetryAfter}
}

// admit returns the reason why a member is skipped, or nil if it may be asked.
func (m *member) admit() *Error {
	left, cause := m.backend.health.cooling(m.name)
	if left == 0 && m.backend.health.admit(m.name) != admitNobody {
		return nil
	}
	skipped := &Error{
		Kind:      KindOverloaded,
		Message:   "it has been failing, and was not asked",
		Provider:  m.backend.name,
		Model:     m.name,
		Retryable: true,
	}
	if left > 0 {
		skipped.Message = "it is cooling down after an error of kind " + string(cause) + ", and was not asked"
	}
	if cause == KindRateLimit {
		skipped.Kind = KindRateLimit
	}
	return skipped
}

func (m *member) coolingLeft() time.Duration {
	left, _ := m.backend.health.cooling(m.name)
	return left
}
