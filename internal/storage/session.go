package storage

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These are the statements that package postgres runs on a connection of its driver's own type, which this package
// cannot name.
const (
	// SelectBackend returns the id of the server's process that runs it.
	SelectBackend = "SELECT pg_backend_pid()"
	// StartListening is for the connection that receives notifications.
	StartListening = "LISTEN " + channel
)

// Settings holds PostgreSQL's parameters by name. They are made once for a session that a connection has to itself.
// Behind a pooler they are made for each transaction, since the next may be given another session, and this session to
// another program.
type Settings map[string]string

// NewSettings returns the settings that every store has. With them, a process that freezes inside a transaction does
// not keep a run locked.
func NewSettings() Settings { return Settings{"idle_in_transaction_session_timeout": "10s"} }

// ForSession returns a statement that makes the settings if it is run by the server's process with this id. It has one
// row if so, and otherwise none.
func (s Settings) ForSession(backend uint32) string {
	return fmt.Sprintf("SELECT %s WHERE pg_backend_pid() = %d", s.assignments(false), backend)
}

// ForTransaction returns the statements that begin a transaction and make the settings for as long as it lasts. Sent as
// one text, they cost one round trip.
func (s Settings) ForTransaction(options sql.TxOptions) string {
	begin := "BEGIN"
	if options.Isolation != sql.LevelDefault {
		begin += " ISOLATION LEVEL " + options.Isolation.String()
	}
	if options.ReadOnly {
		begin += " READ ONLY"
	}
	return begin + "; SELECT " + s.assignments(true)
}

func (s Settings) assignments(local bool) string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		calls = append(calls, fmt.Sprintf("set_config(%s, %s, %t)", literal(name), literal(s[name]), local))
	}
	return strings.Join(calls, ", ")
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// literal quotes text for PostgreSQL, in the form that reads the same however the server is configured.
func literal(text string) string { return "E'" + literalEscapes.Replace(text) + "'" }
