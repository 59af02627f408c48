package storage

import (
	"time"

	"github.com/agx-framework/agx"
)

// A key's row has three sums: what it ever spent, what it spent on its counted day, and what it spent in that day's
// month. All three are kept whatever the period of its cap, which can therefore change at any time. The counted day is
// that of the key's latest reservation.
//
// A call belongs to the day on which it began, as it does in the ledger. One that is in flight at midnight was admitted
// under the old day's cap, and neither its reservation nor its cost counts against the new day's.

// Spend is what counts against a key's cap in one period.
type Spend struct {
	// At is the store's time when it was read.
	At time.Time
	// Spent is the cost of the calls that have ended, and the forecast of those that were cut.
	Spent agx.USD
	// InFlight is the forecast of the other calls.
	InFlight agx.USD
	// HasCut is set if there is a reservation, of any period, for [Tx.SettleAbandoned] to look at.
	HasCut bool

	countedDay time.Time
}

// Spend returns a key's spend in the period that it now is, or nil if there is no such key. In a writing transaction
// the key is locked, so its spend cannot grow meanwhile.
func (tx *Tx) Spend(keyID string, period Period) *Spend {
	var countedDay int64
	var sum money
	statement := "SELECT counted_day, " + periodColumns(period) + " FROM agx_keys WHERE id = $1" + tx.forUpdate()
	if !tx.query(statement, keyID).row(&countedDay, &sum.micros, &sum.picos) {
		return nil
	}

	// The clock is read once the lock is held, so that the key's counted day only moves forward.
	spend := &Spend{At: Time(tx.Clock()), countedDay: Time(countedDay)}
	if spend.isCounted(period) {
		spend.Spent = tx.toUSD(sum)
	}
	tx.addReserved(spend, keyID, period.Start(spend.At))
	return spend
}

func periodColumns(period Period) string {
	switch period {
	case Day:
		return "day_micros, day_picos"
	case Month:
		return "month_micros, month_picos"
	}
	return "micros, picos"
}

// isCounted reports whether the key's sum for a period is of the one that it now is.
func (s *Spend) isCounted(period Period) bool {
	return period.Start(s.countedDay).Equal(period.Start(s.At))
}

// CountToday starts a locked key's sums afresh if a day or a month has begun since its last reservation. It must
// come before the next. On all other occasions it runs no statement.
func (tx *Tx) CountToday(keyID string, spend *Spend) {
	if spend.isCounted(Day) {
		return
	}
	assignments := "counted_day = $2, day_micros = 0, day_picos = 0"
	if !spend.isCounted(Month) {
		assignments += ", month_micros = 0, month_picos = 0"
	}
	tx.exec("UPDATE agx_keys SET "+assignments+" WHERE id = $1", keyID, Day.Start(spend.At).UnixMicro())
}

// charge adds a call's cost to those of its key's sums whose period it began in.
func (tx *Tx) charge(call Call, usd agx.USD) {
	const statement = `UPDATE agx_keys SET micros = micros + $2, picos = picos + $3,
		day_micros = CASE WHEN counted_day = $4 THEN day_micros + $2 ELSE day_micros END,
		day_picos = CASE WHEN counted_day = $4 THEN day_picos + $3 ELSE day_picos END,
		month_micros = CASE WHEN counted_day < $5 THEN month_micros + $2 ELSE month_micros END,
		month_picos = CASE WHEN counted_day < $5 THEN month_picos + $3 ELSE month_picos END
		WHERE id = $1`
	amount := tx.toMoney(usd)
	day := Day.Start(call.StartedAt).UnixMicro()
	nextMonth := Month.End(call.StartedAt).UnixMicro()
	tx.exec(statement, call.Key, amount.micros, amount.picos, day, nextMonth)
}
