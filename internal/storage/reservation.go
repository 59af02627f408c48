package storage

import (
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/process"
)

// A reservation sets a call's forecast cost aside, from before the call until it is settled. One that is never settled
// stands for a call that was cut, and goes on counting, so a crash cannot make a call free.

// longestCall is when a reservation is taken to be cut, if its process is not known to have died.
const longestCall = 30 * time.Minute

// Reserved adds up a key's reservations.
type Reserved struct {
	InFlight, Cut agx.USD
}

// Reserved returns what is set aside for a key. To keep that from growing meanwhile, lock the key first.
func (tx *Tx) Reserved(keyID string) (sum Reserved) {
	oldest := tx.Clock() - longestCall.Microseconds()
	died := map[string]bool{}

	var holder string
	var created int64
	var amount money
	const statement = "SELECT holder, created_at, micros, picos FROM agx_reservations WHERE api_key = $1"
	tx.query(statement, keyID).each([]any{&holder, &created, &amount.micros, &amount.picos}, func() {
		if _, asked := died[holder]; !asked {
			died[holder] = process.Died(holder)
		}
		if created < oldest || died[holder] {
			sum.Cut = sum.Cut.Add(tx.toUSD(amount))
		} else {
			sum.InFlight = sum.InFlight.Add(tx.toUSD(amount))
		}
	})
	return sum
}

// Reserve sets an amount aside for a call that this process is about to make with a key.
func (tx *Tx) Reserve(id, keyID string, usd agx.USD) {
	const statement = `INSERT INTO agx_reservations (id, api_key, holder, created_at, micros, picos)
		VALUES ($1, $2, $3, $4, $5, $6)`
	amount := tx.toMoney(usd)
	tx.exec(statement, id, keyID, process.Self(), tx.Clock(), amount.micros, amount.picos)
}

// Settle ends a reservation, and adds what the call cost to what its key has spent. Repeating it changes nothing.
func (tx *Tx) Settle(id, keyID string, usd agx.USD) {
	ended := tx.exec("DELETE FROM agx_reservations WHERE id = $1", id)
	if ended == 0 || usd.IsZero() {
		return
	}
	amount := tx.toMoney(usd)
	const charge = "UPDATE agx_keys SET micros = micros + $2, picos = picos + $3 WHERE id = $1"
	tx.exec(charge, keyID, amount.micros, amount.picos)
}
