package storage

import (
	"bytes"
	"time"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/process"
)

// A request with an idempotency key claims it before doing anything, renews the claim while it works, and then either
// stores its outcome or releases the key. A claim whose process has died, or that was not renewed, can be taken over.
//
// A row holds no content of a conversation, and is not deleted with one. That is what keeps a late retry from making
// again what has been deleted.

const (
	// ClaimTerm is how long a claim lasts unless it is renewed.
	ClaimTerm = 15 * time.Second
	// keyLifetime is how long a key is remembered, from its claim.
	keyLifetime = 24 * time.Hour
	// sweptPerClaim is how many expired keys a new one removes, so that they go faster than they come.
	sweptPerClaim = 32
)

// Claim is one request's claim to an idempotency key.
type Claim struct {
	// Key is a digest of the key and of its owner, and Input one of what the request asks for.
	Key, Input []byte
	// Token is unique to the request.
	Token string
	// TakeOver lets it replace a claim that has lapsed.
	TakeOver bool
}

// ClaimResult says what became of a [Claim]. If no field is set, another request with the same input is in flight.
type ClaimResult struct {
	// Granted says that the key is now this request's.
	Granted bool
	// OtherInput says that the key was used for something else.
	OtherInput bool
	// Lapsed says that the other request's claim was not renewed. That may be only because the store was down.
	Lapsed bool
	// Outcome is that of the first request with the key, if that had the same input and has ended.
	Outcome jsonx.Value
}

// Claim gives a key to a request, unless another has it or has used it.
func (tx *Tx) Claim(c Claim) ClaimResult {
	now := tx.Clock()

	var input, outcome []byte
	var holder string
	var expiresAt, aliveUntil int64
	const find = "SELECT input, outcome, holder, expires_at, alive_until FROM agx_idempotency WHERE id = $1"
	found := tx.query(find+tx.forUpdate(), c.Key).row(&input, &outcome, &holder, &expiresAt, &aliveUntil)
	if found && expiresAt > now {
		switch {
		case !bytes.Equal(input, c.Input):
			return ClaimResult{OtherInput: true}
		case outcome != nil:
			return ClaimResult{Outcome: outcome}
		case process.Died(holder):
		case aliveUntil > now || !c.TakeOver:
			return ClaimResult{Lapsed: aliveUntil <= now}
		}
	}
	if found {
		tx.exec("DELETE FROM agx_idempotency WHERE id = $1", c.Key)
	}

	tx.LockID(c.Token) // for ReleaseClaim to wait on, if this commit is in doubt

	// On PostgreSQL two requests may both have found no row. The second then inserts none.
	const insert = `INSERT INTO agx_idempotency (id, input, expires_at, token, holder, alive_until)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`
	inserted := tx.exec(insert,
		c.Key, c.Input, now+keyLifetime.Microseconds(), c.Token, process.Self(), now+ClaimTerm.Microseconds())
	tx.sweepExpiredKeys(now)
	return ClaimResult{Granted: inserted == 1}
}

func (tx *Tx) sweepExpiredKeys(now int64) {
	expired := "SELECT id FROM agx_idempotency WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2"
	if tx.db.postgres {
		expired += " FOR UPDATE SKIP LOCKED" // so that one claim never waits for another's sweep
	}
	tx.exec("DELETE FROM agx_idempotency WHERE id IN ("+expired+")", now, sweptPerClaim)
}

// The methods below may be repeated, and change nothing once the claim has been taken over.

// RenewClaim makes a claim last for [ClaimTerm] from now.
func (tx *Tx) RenewClaim(c Claim) {
	const statement = "UPDATE agx_idempotency SET alive_until = $3 WHERE id = $1 AND token = $2"
	tx.exec(statement, c.Key, c.Token, tx.Clock()+ClaimTerm.Microseconds())
}

// FinishClaim uses a key up. Later claims get the outcome, which must not be empty.
func (tx *Tx) FinishClaim(c Claim, outcome []byte) {
	tx.exec("UPDATE agx_idempotency SET outcome = $3 WHERE id = $1 AND token = $2", c.Key, c.Token, outcome)
}

// ReleaseClaim frees a key, as if it had never been claimed.
func (tx *Tx) ReleaseClaim(c Claim) {
	tx.LockID(c.Token)
	tx.exec("DELETE FROM agx_idempotency WHERE id = $1 AND token = $2", c.Key, c.Token)
}
