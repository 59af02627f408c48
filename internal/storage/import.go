package storage

// SaveImportedRun gives the stored run with r's Seq the status, length and time of change that an export has for it.
// That makes it a record, which no worker takes up, even if it was started or resumed here. The run must not be live.
func (tx *Tx) SaveImportedRun(r *Run) {
	const statement = `UPDATE agx_runs SET status = $2, length = $3, updated_at = $4,
		imported = 1, managed = 0, holder = '', lease_until = 0, due_at = 0, own_epoch = epoch,
		team_version = '', details = NULL, summary = NULL, reach = NULL WHERE seq = $1`
	tx.exec(statement, r.Seq, Clean(r.Status), r.Length, r.Updated)
}

// ImportCalls adds calls to a conversation that is saved. A call that stayed in the ledger when the owner deleted a
// conversation of this id is not counted again, and keeps the figures that the ledger has for it.
func (tx *Tx) ImportCalls(c *Conversation, calls []Call) {
	if len(calls) == 0 {
		return
	}
	former := tx.formerCalls(c)
	for _, call := range calls {
		tx.InsertCall(c, call)
		seq, found := former.take(callKey{id: Clean(call.ID)}, tx.figuresOf(call))
		if found {
			tx.mergeIntoLastCall(c, seq)
		}
	}
}

// mergeIntoLastCall moves a row's line in the ledger to a conversation's last call. Putting the content back in the old
// row would not do: calls are read in the order of their rows, and newer ones may have to come before it.
func (tx *Tx) mergeIntoLastCall(c *Conversation, seq int64) {
	const columns = `started_at, model, api_key, team, metadata, failed, unpriced, simulated,
		input, cache_write, cache_read, output, reasoning, micros, picos`
	const statement = "UPDATE agx_calls SET (" + columns + ") = (SELECT " + columns + " FROM agx_calls WHERE seq = $2)" +
		" WHERE seq = (SELECT max(seq) FROM agx_calls WHERE conversation = $1)"
	tx.exec(statement, c.Seq, seq)
	tx.exec("DELETE FROM agx_calls WHERE seq = $1", seq)
}

// callKey says which call a row of the ledger is for. It has an id alone, or for a row of format 1, which has none, the
// other fields.
type callKey struct {
	id string

	startedAt     int64
	model         string
	input, output int64
	cost          money
}

// figuresOf returns the key that a call's row has if it has no id.
func (tx *Tx) figuresOf(call Call) callKey {
	t := call.Totals
	return callKey{
		startedAt: call.StartedAt.UnixMicro(),
		model:     Clean(call.Model),
		input:     boundedTokens(t.InputTokens),
		output:    boundedTokens(t.OutputTokens),
		cost:      tx.toMoney(t.USD.Add(t.SimulatedUSD)),
	}
}

// ledgerRows holds the numbers of rows, oldest first. Calls with no id may be alike, so a key can have several.
type ledgerRows map[callKey][]int64

// formerCalls returns the rows that the owner's deleted conversations with this one's id have left.
func (tx *Tx) formerCalls(c *Conversation) ledgerRows {
	const statement = `SELECT seq, id, started_at, model, input, output, micros, picos FROM agx_calls
		WHERE former = $1 AND owner = $2 AND line = 0 ORDER BY seq`
	var seq int64
	var row callKey
	destinations := []any{
		&seq, &row.id, &row.startedAt, &row.model, &row.input, &row.output, &row.cost.micros, &row.cost.picos,
	}

	rows := ledgerRows{}
	tx.query(statement, c.ID, c.Owner).each(destinations, func() {
		key := row
		if row.id != "" {
			key = callKey{id: row.id}
		}
		rows[key] = append(rows[key], seq)
	})
	return rows
}

// take removes and returns the oldest row with a call's id, or else with its figures.
func (rows ledgerRows) take(byID, byFigures callKey) (seq int64, found bool) {
	key := byFigures
	if byID.id != "" && len(rows[byID]) > 0 {
		key = byID
	}
	alike := rows[key]
	if len(alike) == 0 {
		return 0, false
	}
	rows[key] = alike[1:]
	return alike[0], true
}
