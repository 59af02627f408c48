// Package storage owns all of AGX's SQL. It lies beneath package store, the agents' journal, the workers and the
// server's keys, which reach the database only through its named methods. It imports no driver: the packages
// store/sqlite and store/postgres bring those, so that a program links only the engine that it uses.
//
// Begin with db.go and tx.go. A caller passes a function to [DB.Read] or [DB.Write], and calls the methods of the
// [Tx] that it is given. Then read the migrations for the tables, and the file of the table that interests you:
//
//   - conversation.go and message.go, with fork.go for shared messages and history.go for finding a history again
//   - recall.go, for finding a reply again from what a gateway's client has kept of it
//   - call.go, ledger.go and usage.go, for calls to providers and what they cost
//   - run.go, entry.go and lease.go, for runs and their journals, with extend.go for a commit's fast path
//   - queue.go, due.go and jobs.go, for the workers
//   - batch.go, for the lines of batches
//   - key.go, key_spend.go and reservation.go, for API keys and their spend
//   - blob.go, for long strings, and words.go and search.go, for searching
//
// The two engines run the same statements, except to search, lock and notify. How each is opened is in sqlite.go and
// postgres.go. SQLite's writes go through group.go, and notifications through hub.go and notifier.go. What happens
// when the database fails is in outage.go and backlog.go, and when it cannot be written to in read_only.go and
// older.go.
package storage
