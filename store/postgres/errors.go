package postgres

import (
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgreSQL's codes for the errors that come of two transactions meeting.
const (
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	// foreignKeyViolation comes when one uses a blob that the other deletes.
	foreignKeyViolation = "23503"
	// uniqueViolation comes when both insert the same key. Run again, the loser finds the winner's row.
	uniqueViolation = "23505"
)

// Its codes for a statement that was refused.
const (
	readOnlyTransaction   = "25006"
	insufficientPrivilege = "42501"
	lockNotAvailable      = "55P03"
)

func isTransient(err error) bool {
	return hasCode(err, serializationFailure, deadlockDetected, foreignKeyViolation, uniqueViolation)
}

func isReadOnly(err error) bool {
	_, cannotConnect := errors.AsType[*pgconn.ConnectError](err)
	return !cannotConnect && hasCode(err, readOnlyTransaction, insufficientPrivilege)
}

func isLockTimeout(err error) bool { return hasCode(err, lockNotAvailable) }

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

// outageCodes holds the codes, and the classes of codes, with which a server says that it cannot serve for now.
var outageCodes = []string{
	"08",    // the connection failed, also a pooler's own
	"25006", // the server has become read-only, as in a failover
	"25P03", // the transaction was ended for standing idle
	"53",    // the disk or the memory is full, or there are too many connections
	"57P",   // the server is stopping or starting
	"58",    // the server could not read or write a file
}

func isOutage(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(outageCodes, func(code string) bool { return strings.HasPrefix(failure.Code, code) })
	}
	_, cannotConnect := errors.AsType[*pgconn.ConnectError](err)
	_, networkFailed := errors.AsType[*net.OpError](err)
	connectionLost := errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return cannotConnect || networkFailed || connectionLost
}
