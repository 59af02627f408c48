package storage

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/jsonx"
)

// SplitUSD returns an amount as two integers that SQL can add up exactly.
func SplitUSD(usd agx.USD) (micros, picos int64) {
	whole, fraction, _ := strings.Cut(usd.String(), ".")
	fraction = (fraction + "000000000000")[:12]
	micros, _ = strconv.ParseInt(whole+fraction[:6], 10, 64) // these are digits
	picos, _ = strconv.ParseInt(fraction[6:], 10, 64)
	return micros, picos
}

// JoinUSD is the inverse of SplitUSD, also for sums.
func JoinUSD(micros, picos int64) agx.USD {
	if micros == 0 && picos == 0 {
		return agx.USD{}
	}
	micros += picos / 1e6
	usd, _ := agx.ParseUSD(fmt.Sprintf("%d.%06d%06d", micros/1e6, micros%1e6, picos%1e6)) // these are digits
	return usd
}

// InsertCall stores the JSON of a store.Call, with the columns that totals are made from.
func (tx *Tx) InsertCall(c *Conversation, body jsonx.Value) {
	var started time.Time
	var model string
	var usage, cost jsonx.Value
	var failed, simulated, answered bool
	for key, value := range body.Fields() {
		switch string(key) {
		case "started_at":
			_ = started.UnmarshalJSON(value) // checked when it was written or imported
		case "model":
			model = value.Text()
		case "status":
			failed = value.Is(string(agx.StatusFailed))
		case "simulated":
			simulated = value.Kind() == 't'
		case "usage":
			usage = value
		case "cost":
			cost = value.Get("usd")
		case "response":
			answered = value.Present()
		}
	}
	var usd agx.USD
	priced := cost.Present() && usd.UnmarshalJSON(cost) == nil
	micros, picos := SplitUSD(usd)
	tx.Exec(`INSERT INTO agx_calls (conversation, owner, started_at, model, failed, unpriced, simulated, input, cache_write, cache_read, output, reasoning, micros, picos, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		c.Seq, c.Owner, started.UnixMicro(), Clean(model), Flag(failed), Flag(answered && !priced && !simulated), Flag(simulated),
		usage.Get("input_tokens").Count(), usage.Get("cache_creation_input_tokens").Count(), usage.Get("cache_read_input_tokens").Count(),
		usage.Get("output_tokens").Count(), usage.Get("reasoning_output_tokens").Count(), micros, picos, tx.Pack(c.Seq, body))
}

// Calls returns the JSON of a conversation's calls, oldest first.
func (tx *Tx) Calls(c *Conversation) []jsonx.Value {
	return tx.Query("SELECT body FROM agx_calls WHERE conversation = $1 ORDER BY seq", c.Seq).Bodies()
}

// Where builds a WHERE clause from conditions with "?" for their arguments.
type Where struct {
	conditions []string
	Args       []any
}

// And adds a condition.
func (w *Where) And(condition string, args ...any) {
	for _, arg := range args {
		w.Args = append(w.Args, arg)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(w.Args)), 1)
	}
	w.conditions = append(w.conditions, condition)
}

// Owned limits the rows to those that a scope sees.
func (w *Where) Owned(scope Scope, column string) {
	if scope.Restricted {
		w.And(column+" = ?", Clean(scope.Owner))
	}
	if scope.Restricted && scope.Owner != "" {
		w.And(column + " <> ''") // lets the partial index be used
	}
}

// During limits a column of times. A zero time sets no bound.
func (w *Where) During(column string, since, until time.Time) {
	if !since.IsZero() {
		w.And(column+" >= ?", since.UnixMicro())
	}
	if !until.IsZero() {
		w.And(column+" < ?", until.UnixMicro())
	}
}

func (w *Where) String() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

type recorded struct{ db *DB }

// Record marks a context's calls as being stored in this database, so that none is counted twice.
func (db *DB) Record(ctx context.Context) context.Context {
	return context.WithValue(ctx, recorded{db}, true)
}

// Recorded reports whether Record marked the context.
func (db *DB) Recorded(ctx context.Context) bool { return ctx.Value(recorded{db}) != nil }
