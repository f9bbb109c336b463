package mysql

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// classes holds the errors that do not depend on the rows, and so quote none.
var classes = map[uint16]error{
	1037: readers.ErrUnavailable, // Out of memory.
	1040: readers.ErrUnavailable, // Too many connections.
	1041: readers.ErrUnavailable, // Out of resources.
	1043: readers.ErrUnavailable, // Bad handshake.
	1047: readers.ErrUnavailable, // A Galera node is not ready.
	1053: readers.ErrUnavailable, // Shutdown in progress.
	1135: readers.ErrUnavailable, // Cannot create a thread.
	1152: readers.ErrUnavailable, // Aborted connection.
	1158: readers.ErrUnavailable, // Network read error.
	1159: readers.ErrUnavailable, // Network read timeout.
	1160: readers.ErrUnavailable, // Network write error.
	1161: readers.ErrUnavailable, // Network write timeout.
	1203: readers.ErrUnavailable, // Too many connections of the user.
	1213: readers.ErrUnavailable, // Deadlock.
	1226: readers.ErrUnavailable, // A limit of the user was reached.
	1317: readers.ErrUnavailable, // Somebody killed the query.
	1412: readers.ErrUnavailable, // The table changed under a snapshot.
	1461: readers.ErrUnavailable, // Too many prepared statements.
	1615: readers.ErrUnavailable, // The statement must be prepared again.
	1927: readers.ErrUnavailable, // Somebody killed the connection.
	3032: readers.ErrUnavailable, // Offline mode.
	3169: readers.ErrUnavailable, // Somebody killed the session.
	4031: readers.ErrUnavailable, // Disconnected for inactivity.

	1028: readers.ErrTimeout, // A sort was cut short.
	1205: readers.ErrTimeout, // Lock wait.
	1969: readers.ErrTimeout, // max_statement_time.
	3024: readers.ErrTimeout, // max_execution_time.

	1044: readers.ErrRefused, // No grant on the database.
	1045: readers.ErrRefused, // Wrong user or password.
	1049: readers.ErrRefused, // Unknown database.
	1054: readers.ErrRefused, // Unknown column.
	1142: readers.ErrRefused, // No grant on the table.
	1143: readers.ErrRefused, // No grant on the column.
	1146: readers.ErrRefused, // Unknown table.
	1227: readers.ErrRefused, // A privilege is lacking.
	1305: readers.ErrRefused, // Unknown function.
	1356: readers.ErrRefused, // A broken view.
	1370: readers.ErrRefused, // No grant on the routine.
	1449: readers.ErrRefused, // A view's definer is gone.
	1792: readers.ErrRefused, // A write in a read-only session.
}

// rowErrors words the usual errors whose own messages may quote a record.
var rowErrors = map[uint16]string{
	1038: "a row is too large to sort",
	1242: "a subquery returned more than one row",
	1267: "text cannot be compared under the column's collation",
	1292: "a value is not valid for its type",
	1525: "a value is not valid for its type",
	1690: "a value is out of range",
	3140: "a value is not valid JSON",
	3141: "a value is not valid JSON",
	3854: "text cannot be converted to another character set",
}

func (d *dialect) classify(err error, during sqldb.Phase) error {
	if answer := new(mysql.MySQLError); errors.As(err, &answer) {
		return d.serverError(answer, during)
	}
	if failure := sqldb.TransportError(d.server, err); failure != nil {
		return failure
	}
	failure := &sqldb.Error{Server: d.server, Cause: err.Error()} // The driver's own messages quote no data.
	switch {
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn), errors.Is(err, mysql.ErrBusyBuffer),
		errors.Is(err, mysql.ErrMalformPkt), errors.Is(err, mysql.ErrPktSync), errors.Is(err, mysql.ErrPktSyncMul):
		failure.Class, failure.Cause = readers.ErrUnavailable, "the connection broke"
	case during != sqldb.Executing:
		failure.Class, failure.Statement = readers.ErrRefused, during == sqldb.Preparing
	}
	return failure
}

func (d *dialect) serverError(answer *mysql.MySQLError, during sqldb.Phase) error {
	class, message := classes[answer.Number], answer.Message
	switch {
	case class != nil:
	case during != sqldb.Executing:
		class = readers.ErrRefused
	case rowErrors[answer.Number] != "":
		message = rowErrors[answer.Number]
	default:
		message = "the query failed; the server's message is withheld, as it may quote a record"
	}
	return &sqldb.Error{
		Server: d.server, Class: class, Cause: fmt.Sprintf("%s (error %d)", message, answer.Number),
		Statement: during == sqldb.Preparing && errors.Is(class, readers.ErrRefused),
	}
}
