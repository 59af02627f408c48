package storage

import (
	"database/sql"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/process"
)

// A reservation sets a call's forecast cost aside, from before the call until it is settled. One that is never settled
// stands for a call that was cut, and goes on counting, so a crash cannot make a call free.

// Unless its process is known to have died, a reservation counts as spent after longestCall, and can still be settled
// until abandonedAfter.
const (
	longestCall    = 30 * time.Minute
	abandonedAfter = 24 * time.Hour
)

// addReserved adds to a key's spend the reservations that were made since a time.
func (tx *Tx) addReserved(spend *Spend, keyID string, since time.Time) {
	oldest := spend.At.Add(-longestCall).UnixMicro()
	hasDied := deaths{}

	var holder string
	var created int64
	var amount money
	const statement = "SELECT holder, created_at, micros, picos FROM agx_reservations WHERE api_key = $1"
	tx.query(statement, keyID).each([]any{&holder, &created, &amount.micros, &amount.picos}, func() {
		isCut := created < oldest || hasDied.of(holder)
		if isCut {
			spend.HasCut = true
		}
		if Time(created).Before(since) {
			return
		}
		if isCut {
			spend.Spent = spend.Spent.Add(tx.toUSD(amount))
		} else {
			spend.InFlight = spend.InFlight.Add(tx.toUSD(amount))
		}
	})
}

// Reservation is what is set aside for a call that this process is about to make.
type Reservation struct {
	// Call has the reservation's own ID, the Key, and what else is known of the call beforehand. Its StartedAt is by
	// the store's clock.
	Call Call
	USD  agx.USD
	// Owner is the key's. It is not Valid for a run's call, since the run's journal accounts for that if it is cut.
	Owner sql.NullString
}

// Reserve stores a reservation.
func (tx *Tx) Reserve(r Reservation) {
	const statement = `INSERT INTO agx_reservations
		(id, api_key, holder, created_at, micros, picos, owner, provider, model, metadata)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`
	amount := tx.toMoney(r.USD)
	tx.exec(statement, r.Call.ID, r.Call.Key, process.Self(), r.Call.StartedAt.UnixMicro(), amount.micros, amount.picos,
		r.Owner, Clean(r.Call.Provider), Clean(r.Call.Model), metadataColumn(r.Call.Metadata))
}

// SettleAbandoned charges a key for the reservations that nobody will settle, and enters their calls in the ledger as
// unpriced. The key must be locked.
func (tx *Tx) SettleAbandoned(keyID string) {
	oldest := tx.Clock() - abandonedAfter.Microseconds()
	var abandoned []Reservation
	var r Reservation
	var holder string
	var created int64
	var amount money
	var metadata []byte
	const statement = `SELECT id, holder, created_at, micros, picos, owner, provider, model, metadata
		FROM agx_reservations WHERE api_key = $1 AND (holder <> $2 OR created_at < $3)`
	destinations := []any{
		&r.Call.ID, &holder, &created, &amount.micros, &amount.picos, &r.Owner, &r.Call.Provider, &r.Call.Model, &metadata,
	}
	hasDied := deaths{}
	tx.query(statement, keyID, process.Self(), oldest).each(destinations, func() {
		if created < oldest || hasDied.of(holder) {
			r.USD = tx.toUSD(amount)
			r.Call.StartedAt = Time(created)
			r.Call.Metadata = ReadMetadata(metadata)
			abandoned = append(abandoned, r)
		}
	})

	for _, r := range abandoned {
		r.Call.Key = keyID
		tx.Settle(r.Call, r.USD)
		r.Call.Totals = Totals{Calls: 1, Failed: 1, Unpriced: 1}
		if r.Owner.Valid {
			tx.InsertSpend(r.Owner.String, []Call{r.Call})
		}
	}
}

// deaths remembers which processes are known to have died, since asking the system is slow.
type deaths map[string]bool

func (d deaths) of(holder string) bool {
	if _, asked := d[holder]; !asked {
		d[holder] = process.Died(holder)
	}
	return d[holder]
}

// Settle ends a call's reservation, and adds what it cost to what its key has spent. Repeating it changes nothing.
func (tx *Tx) Settle(call Call, usd agx.USD) {
	ended := tx.exec("DELETE FROM agx_reservations WHERE api_key = $1 AND id = $2", call.Key, call.ID)
	if ended > 0 && !usd.IsZero() {
		tx.charge(call, usd)
	}
}
