package server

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
	keyHeader = "Idempotency-Key"
	// replayedHeader marks the reply to a repeat.
	replayedHeader = "Idempotent-Replayed"
	maxKeyBytes    = 256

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
	codeKeyReused   = "idempotency_key_reused"
	codeKeyInFlight = "idempotency_key_in_flight"
	codeOutcomeGone = "idempotency_outcome_gone"
)

func (h *httpRequest) idempotencyKey() string { return h.r.Header.Get(keyHeader) }

// serveOnce is the shared step for a request with a key. Its input is its method, its address and its body.
func (h *httpRequest) serveOnce(rt *route) error {
	if err := h.readAhead(); err != nil {
		return err
	}
	// A form is taken apart, since clients choose a new boundary for each try.
	input := digest([]byte(h.r.Method), []byte(h.r.URL.Path), []byte(h.r.URL.RawQuery), h.unparsed.text)
	for _, u := range h.unparsed.uploads {
		input = digest(input, []byte(u.field), []byte(u.file.Name), []byte(u.file.MediaType), u.file.Data)
	}
	return h.once(h.idempotencyKey(), input, func() error { return rt.serve(h) })
}

// once does work, which answers the request, unless an earlier request with the key has done it.
func (h *httpRequest) once(key string, input []byte, work func() error) error {
	if len(key) > maxKeyBytes {
		return errs.Invalid("idempotency_key", "it is longer than %d bytes", maxKeyBytes)
	}
	wanted := storage.Claim{
		Key:   digest([]byte(h.key.Owner), []byte(h.keySpace()), []byte(key)),
		Input: input,
		Token: ids.UUID(),
	}
	earlier, err := h.awaitClaim(wanted)
	if err != nil {
		return err
	}
	if earlier != nil {
		return h.repeat(earlier)
	}

	h.claim = holdClaim(h.ctx, h.server.db, wanted)
	defer h.claim.release()

	ctx, cancel := h.server.outlastCaller(h.ctx)
	defer cancel()
	h.ctx = ctx
	return work()
}

// keySpace keeps the keys of what is done to a run apart from all others. A client may thus start a run and approve
// its call under one key, such as an order's number.
func (h *httpRequest) keySpace() string {
	if strings.Contains(h.r.Pattern, "/runs/{id}/") {
		return "run"
	}
	return ""
}

// awaitClaim returns the outcome of an earlier request, or nil once the key is this one's.
func (h *httpRequest) awaitClaim(wanted storage.Claim) (jsonx.Value, error) {
	giveUp := time.After(longestWait)
	renewalDue := time.Now().Add(secondChance)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		wanted.TakeOver = time.Now().After(renewalDue)
		result, err := h.tryClaim(wanted)
		switch {
		case err != nil:
			return nil, h.fromStore(err)
		case result.OtherInput:
			return nil, keyConflict(codeKeyReused, "this idempotency key was used with other input, or on another route")
		case result.Granted || result.Outcome != nil:
			return result.Outcome, nil
		case !result.Lapsed:
			renewalDue = time.Now().Add(secondChance)
		}

		select {
		case <-time.After(pause):
		case <-h.ctx.Done():
			return nil, h.ctx.Err()
		case <-giveUp:
			busy := keyConflict(codeKeyInFlight, "a request with this idempotency key is still in flight")
			busy.Retryable = true
			busy.RetryAfter = busyRetryAfter
			return nil, busy
		}
	}
}

func (h *httpRequest) tryClaim(wanted storage.Claim) (result storage.ClaimResult, err error) {
	// The key's outcome may be among what this process has yet to write.
	if err := h.server.db.CheckCaughtUp(); err != nil {
		return result, err
	}
	err = h.server.db.WriteUncut(h.ctx, func(tx *storage.Tx) error {
		result = tx.Claim(wanted)
		return nil
	})
	if result.Granted && storage.InDoubt(err) {
		holdClaim(h.ctx, h.server.db, wanted).release()
	}
	return result, err
}

// outlastCaller returns a context that goes on when the caller hangs up, since one that sends a key is likely to come
// back for the outcome. It keeps the deadline, and does not hold up a shutdown.
func (s *Server) outlastCaller(caller context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	go func() {
		for _, ended := range [...]<-chan struct{}{caller.Done(), s.draining.Done()} {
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

// digest hashes each piece with its length, so that no other pieces give the same result.
func digest(pieces ...[]byte) []byte {
	hash := sha256.New()
	for _, piece := range pieces {
		hash.Write(binary.AppendUvarint(nil, uint64(len(piece))))
		hash.Write(piece)
	}
	return hash.Sum(nil)
}

func keyConflict(code, message string) *agx.Error {
	return &agx.Error{Kind: kindConflict, Code: code, Message: message}
}
