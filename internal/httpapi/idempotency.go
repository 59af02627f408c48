package httpapi

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"sync"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// A request that changes something may carry an Idempotency-Key, and is then done once however often it is sent.
//
// The first request claims the key in the store, which is how other servers learn of it. If it succeeds, it stores its
// outcome before it sends its reply, and a repeat is answered from that: see outcome.go. If it fails, it releases the
// key, unless its route has remembered the failure. A repeat that comes while the first is in flight waits for it.

const (
	// KeyHeader carries a request's idempotency key.
	KeyHeader = "Idempotency-Key"
	// ReplayedHeader marks the reply to a repeat.
	ReplayedHeader = "Idempotent-Replayed"
	// MaxKeyBytes bounds a key.
	MaxKeyBytes = 256

	// A repeat asks the store about the first request with growing pauses, for up to longestWait. That is longer than
	// a claim's term, so it outlasts the claim of a server that has died.
	firstPause   = 10 * time.Millisecond
	longestPause = 500 * time.Millisecond
	longestWait  = 2 * storage.ClaimTerm

	renewalsPerTerm = 5
	// secondChance is how long a claim is seen to have lapsed before it is taken over. After an outage of the store all
	// have lapsed, and a request that is still in flight renews its own in that time.
	secondChance = 2 * storage.ClaimTerm / renewalsPerTerm
	// claimTimeout bounds how long a reply waits for the end of its claim to be written, which can also be done later.
	claimTimeout = 5 * time.Second
)

// The codes of the conflicts that a key can give.
const (
	CodeKeyReused   = "idempotency_key_reused"
	CodeKeyInFlight = "idempotency_key_in_flight"
	CodeOutcomeGone = "idempotency_outcome_gone"
)

// IdempotencyKey returns the key in the request's header, or "".
func (x *Exchange) IdempotencyKey() string { return x.R.Header.Get(KeyHeader) }

// CallerCtx returns a context that ends when the caller hangs up, which Ctx does not under an idempotency key.
func (x *Exchange) CallerCtx() context.Context {
	if x.claim != nil {
		return x.claim.callerCtx
	}
	return x.Ctx
}

// serveOnce is the shared step for a request with a key. Its input is its method, its address and its body.
func (x *Exchange) serveOnce(rt *Route) error {
	if err := x.readAhead(); err != nil {
		return err
	}
	// A form is taken apart, since clients choose a new boundary for each try.
	input := Digest([]byte(x.R.Method), []byte(x.R.URL.Path), []byte(x.R.URL.RawQuery), x.unparsed.text)
	for _, f := range x.unparsed.fields {
		input = Digest(input, []byte(f.Name), []byte(f.FileName), []byte(f.MediaType), f.Data)
	}
	return x.Once(x.IdempotencyKey(), input, func() error { return rt.Serve(x) })
}

// Once has work answer the request, unless an earlier request with the key has done so. It is for a route that finds
// its key itself, and input is a [Digest] of what a repeat must have in common with it. As [Route.Serve] is, work is
// called for a repeat too if there is an [Earlier] to answer from.
func (x *Exchange) Once(key string, input []byte, work func() error) error {
	if len(key) > MaxKeyBytes {
		return errs.Invalid("idempotency_key", "it is longer than %d bytes", MaxKeyBytes)
	}
	wanted := storage.Claim{
		Key:   Digest([]byte(x.Key.Owner), []byte(x.keySpace()), []byte(key)),
		Input: input,
		Token: ids.UUID(),
	}
	earlier, err := x.awaitClaim(wanted)
	if err != nil {
		return err
	}
	if earlier != nil {
		return x.repeat(earlier, work)
	}

	x.claim = holdClaim(x.Ctx, x.Front.DB, wanted)
	defer x.claim.release()

	ctx, cancel := x.Front.outlastCaller(x.Ctx)
	defer cancel()
	x.Ctx = ctx
	return work()
}

// keySpace keeps the keys of what is done to a run apart from all others. A client may thus start a run and approve
// its call under one key, such as an order's number.
func (x *Exchange) keySpace() string {
	if strings.Contains(x.R.Pattern, "/runs/{id}/") {
		return "run"
	}
	return ""
}

// awaitClaim returns the outcome of an earlier request, or nil once the key is this one's.
func (x *Exchange) awaitClaim(wanted storage.Claim) (jsonx.Value, error) {
	giveUp := time.After(longestWait)
	renewalDue := time.Now().Add(secondChance)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		wanted.TakeOver = time.Now().After(renewalDue)
		result, err := x.tryClaim(wanted)
		switch {
		case err != nil:
			return nil, x.FromStore(err)
		case result.OtherInput:
			return nil, keyConflict(CodeKeyReused, "this idempotency key was used with other input, or on another route")
		case result.Granted || result.Outcome != nil:
			return result.Outcome, nil
		case !result.Lapsed:
			renewalDue = time.Now().Add(secondChance)
		}

		select {
		case <-time.After(pause):
		case <-x.Ctx.Done():
			return nil, x.Ctx.Err()
		case <-giveUp:
			busy := keyConflict(CodeKeyInFlight, "a request with this idempotency key is still in flight")
			busy.Retryable = true
			busy.RetryAfter = busyRetryAfter
			return nil, busy
		}
	}
}

func (x *Exchange) tryClaim(wanted storage.Claim) (result storage.ClaimResult, err error) {
	// The key's outcome may be among what this process has yet to write.
	if err := x.Front.DB.CheckCaughtUp(); err != nil {
		return result, err
	}
	err = x.Front.DB.WriteUncut(x.Ctx, func(tx *storage.Tx) error {
		result = tx.Claim(wanted)
		return nil
	})
	if result.Granted && storage.InDoubt(err) {
		holdClaim(x.Ctx, x.Front.DB, wanted).release()
	}
	return result, err
}

// outlastCaller returns a context that goes on when the caller hangs up, since one that sends a key is likely to come
// back for the outcome. It keeps the deadline, and does not hold up a shutdown.
func (f *Front) outlastCaller(caller context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	go func() {
		for _, ended := range [...]<-chan struct{}{caller.Done(), f.draining.Done()} {
			select {
			case <-ended:
			case <-ctx.Done():
				return
			}
		}
		cancel()
	}()

	deadline, hasDeadline := caller.Deadline()
	if !hasDeadline {
		return ctx, cancel
	}
	bounded, stopTimer := context.WithDeadline(ctx, deadline)
	return bounded, func() {
		stopTimer()
		cancel()
	}
}

// claim is a key that a request holds. A goroutine renews it until it ends.
type claim struct {
	storage.Claim
	db *storage.DB
	// callerCtx ends when the caller hangs up, which the request's context no longer does.
	callerCtx context.Context

	stopRenewing context.CancelFunc
	renewer      sync.WaitGroup
	ended        bool
}

func holdClaim(callerCtx context.Context, db *storage.DB, granted storage.Claim) *claim {
	ctx, stop := context.WithCancel(context.Background())
	c := &claim{Claim: granted, db: db, callerCtx: callerCtx, stopRenewing: stop}
	c.renewer.Go(func() { c.renew(ctx) })
	return c
}

func (c *claim) renew(ctx context.Context) {
	ticks := time.Tick(storage.ClaimTerm / renewalsPerTerm)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_ = c.db.Write(ctx, func(tx *storage.Tx) error { // if it fails, the next may not
				tx.RenewClaim(c.Claim)
				return nil
			})
		}
	}
}

// isOpen reports whether there is a claim that has been neither finished nor released. It may be called on nil.
func (c *claim) isOpen() bool { return c != nil && !c.ended }

// finish uses the key up. Like release, it does nothing unless the claim is open.
func (c *claim) finish(o outcome) {
	if !c.isOpen() {
		return
	}
	stored, _ := jsonx.Marshal(o) // strings and numbers always encode
	c.end(func(tx *storage.Tx) error {
		tx.FinishClaim(c.Claim, stored)
		return nil
	})
}

// release frees the key for another try.
func (c *claim) release() {
	if !c.isOpen() {
		return
	}
	c.end(func(tx *storage.Tx) error {
		tx.ReleaseClaim(c.Claim)
		return nil
	})
}

func (c *claim) end(write func(*storage.Tx) error) {
	c.ended = true
	c.stopRenewing()
	c.renewer.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), claimTimeout)
	defer cancel()
	if err := c.db.Write(ctx, write); err != nil {
		c.db.WriteLater(write)
	}
}

// Digest hashes each piece with its length, so that no other pieces give the same result.
func Digest(pieces ...[]byte) []byte {
	hash := sha256.New()
	for _, piece := range pieces {
		hash.Write(binary.AppendUvarint(nil, uint64(len(piece))))
		hash.Write(piece)
	}
	return hash.Sum(nil)
}

func keyConflict(code, message string) *agx.Error {
	return &agx.Error{Kind: KindConflict, Code: code, Message: message}
}
