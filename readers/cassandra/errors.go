package cassandra

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

// Guardrails that the reader answers by asking for less.
var (
	errInSize   = errors.New("too many keys in one query")
	errPageSize = errors.New("too many rows in one page")
)

var (
	inGuardrail = regexp.MustCompile(`(?i)partition_keys_in_select|cartesian.product`)
	// aboutSchema matches the complaints that blame the statement, and quote no value.
	aboutSchema = regexp.MustCompile(`(?i)^(undefined|unknown|unconfigured) |^(table|keyspace) \S+ does not exist|^guardrail|consistency ?level`)
	javaClass   = regexp.MustCompile(`^[\w.]+(Exception|Error)`)
)

// failure words every error of the package. A nil class blames the rows.
func failure(host string, class error, cause string) error {
	cause = strings.Join(strings.Fields(cause), " ")
	if class == nil {
		return fmt.Errorf("cassandra %s: %s", host, cause)
	}
	return fmt.Errorf("cassandra %s: %w: %s", host, class, cause)
}

func driverText(err error) string {
	return strings.NewReplacer("gocql: ", "", "unable to create session: ", "").Replace(err.Error())
}

// queryFailure classifies a query's error. With keyed, the query held record values.
func queryFailure(host string, err error, keyed bool) error {
	var reply gocql.RequestError
	switch {
	case errors.As(err, &reply):
		return replyFailure(host, reply, keyed)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, gocql.ErrTimeoutNoResponse):
		return failure(host, readers.ErrTimeout, "no answer within "+readers.QueryTimeout.String())
	case errors.Is(err, gocql.ErrFrameTooBig):
		return failure(host, nil, "the rows are too large for one reply")
	case errors.Is(err, gocql.ErrNoConnections):
		return failure(host, readers.ErrUnavailable, "no node of the local datacentre is connected")
	default: // The driver flattens many network errors to text.
		return failure(host, readers.ErrUnavailable, driverText(err))
	}
}

// replyFailure passes the server's words on only where they cannot quote a key, as
// those of a failed read do.
func replyFailure(host string, reply gocql.RequestError, keyed bool) error {
	message := reply.Message()
	switch code := reply.Code(); {
	case code == gocql.ErrCodeUnavailable, code == gocql.ErrCodeOverloaded, code == gocql.ErrCodeBootstrapping:
		return failure(host, readers.ErrUnavailable, message)
	case code == gocql.ErrCodeReadTimeout, code == gocql.ErrCodeWriteTimeout: // Read repair writes.
		return failure(host, readers.ErrTimeout, "too few replicas answered in time")
	case code == gocql.ErrCodeReadFailure && strings.Contains(strings.ToLower(message), "tombstone"):
		return failure(host, nil, "the read met more tombstones than the server allows")
	case code == gocql.ErrCodeReadFailure:
		return failure(host, nil, "a replica failed to read the rows; its log says why")
	case code == gocql.ErrCodeServer:
		return failure(host, nil, "the server failed; its log says why "+javaClass.FindString(message))
	case code == gocql.ErrCodeInvalid && inGuardrail.MatchString(message):
		return failure(host, errInSize, message)
	case code == gocql.ErrCodeInvalid && strings.Contains(message, "page_size"):
		return failure(host, errPageSize, message)
	case code == gocql.ErrCodeInvalid && keyed && !aboutSchema.MatchString(message):
		return failure(host, nil, "the server rejected a key as invalid")
	default:
		return failure(host, readers.ErrRefused, message)
	}
}

// connectFailure classifies an error in dialling, TLS or logging in.
func connectFailure(host string, err error, secure bool) error {
	var (
		reply       gocql.RequestError
		certificate *tls.CertificateVerificationError
		notTLS      tls.RecordHeaderError
		network     *net.OpError
	)
	switch text := driverText(err); {
	case errors.As(err, &reply) && strings.Contains(text, "Unable to perform authentication"):
		return failure(host, readers.ErrUnavailable, text) // The replicas of the roles are down.
	case errors.As(err, &reply):
		return replyFailure(host, reply, false)
	case strings.HasPrefix(text, "authentication required"):
		return failure(host, readers.ErrRefused, "the server wants a user and a password")
	case errors.As(err, &notTLS):
		return failure(host, readers.ErrRefused, "the server does not speak TLS on this port")
	case errors.As(err, &certificate), strings.HasPrefix(text, "unexpected authenticator"), strings.Contains(text, "remote error: tls"):
		return failure(host, readers.ErrRefused, text)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		if secure {
			return failure(host, readers.ErrUnavailable, "the server closed the connection; it may not speak TLS")
		}
		return failure(host, readers.ErrUnavailable, "the server closed the connection; it may want TLS")
	case errors.As(err, &network):
		return failure(host, readers.ErrUnavailable, network.Err.Error())
	default:
		return failure(host, readers.ErrUnavailable, text)
	}
}
