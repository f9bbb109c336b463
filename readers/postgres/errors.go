package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// classes holds, by SQLSTATE or by its first two characters, the errors that do not
// depend on the rows, and so quote none.
var classes = map[string]error{
	"57014": readers.ErrTimeout,     // statement_timeout.
	"55P03": readers.ErrTimeout,     // lock_timeout.
	"25P03": readers.ErrTimeout,     // idle_in_transaction_session_timeout.
	"08":    readers.ErrUnavailable, // The connection.
	"40":    readers.ErrUnavailable, // A deadlock, or a conflict with a standby's recovery.
	"53":    readers.ErrUnavailable, // Out of resources or connections.
	"57":    readers.ErrUnavailable, // Starting up or shutting down.
	"25006": readers.ErrRefused,     // A write in a read-only session.
	"28":    readers.ErrRefused,     // Wrong user or password.
	"3D":    readers.ErrRefused,     // Unknown database.
	"3F":    readers.ErrRefused,     // Unknown schema.
	"42":    readers.ErrRefused,     // Syntax, unknown names and grants.
}

// rowErrors words the usual errors whose own messages may quote a record.
var rowErrors = map[string]string{
	"21000": "a subquery returned more than one row",
	"22003": "a value is out of range",
	"22007": "a value is not a valid date or time",
	"22012": "division by zero",
	"22P02": "a value is not valid for its type",
	"22P05": "text cannot be converted to another character set",
}

func (d *dialect) classify(err error, during sqldb.Phase) error {
	if answer := new(pgconn.PgError); errors.As(err, &answer) {
		return d.serverError(answer, during)
	}
	if failure := sqldb.TransportError(d.server, err); failure != nil {
		return failure
	}
	if during == sqldb.Connecting { // The text names the user and the database, but no password.
		return &sqldb.Error{Server: d.server, Class: readers.ErrRefused, Cause: err.Error()}
	}
	return &sqldb.Error{Server: d.server, Class: readers.ErrUnavailable, Cause: "the connection broke"}
}

func (d *dialect) serverError(answer *pgconn.PgError, during sqldb.Phase) error {
	class, message := classes[answer.Code], answer.Message
	if class == nil {
		class = classes[answer.Code[:min(2, len(answer.Code))]]
	}
	switch {
	case class != nil:
	case during != sqldb.Executing:
		class = readers.ErrRefused
	case rowErrors[answer.Code] != "":
		message = rowErrors[answer.Code]
	default:
		message = "the query failed; the server's message is withheld, as it may quote a record"
	}
	return &sqldb.Error{
		Server: d.server, Class: class, Cause: fmt.Sprintf("%s (SQLSTATE %s)", message, answer.Code),
		Statement: during == sqldb.Preparing && errors.Is(class, readers.ErrRefused),
	}
}
