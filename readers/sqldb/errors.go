package sqldb

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"

	"crosscheck/readers"
)

// Phase tells what a server's message can be about.
type Phase int

// The phases of a statement.
const (
	Connecting Phase = iota
	Preparing        // The server has seen the statement's text, but no arguments and no rows.
	Executing        // It may quote a key or a record.
)

// Error is a failure of a server or of the way to it. It does not wrap the
// driver's error, whose text may quote a record.
type Error struct {
	// Server is like "MySQL at db:3306".
	Server string
	// Class is one of the errors of package readers, or nil to blame the rows.
	Class error
	// Cause holds no password and no record's value.
	Cause string
	// Statement is set if the server rejected the statement's text.
	Statement bool
}

func (e *Error) Error() string {
	cause := oneLine(e.Cause)
	if e.Class == nil {
		return e.Server + ": " + cause
	}
	return e.Server + ": " + e.Class.Error() + ": " + cause
}

func (e *Error) Unwrap() error { return e.Class }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// TransportError classifies a failure of the network or of TLS. It returns nil
// for any other error.
func TransportError(server string, err error) *Error {
	var (
		certificate *tls.CertificateVerificationError
		header      tls.RecordHeaderError
		operation   *net.OpError
		network     net.Error
	)
	failure := &Error{Server: server, Class: readers.ErrUnavailable}
	switch {
	case errors.As(err, &certificate):
		failure.Class, failure.Cause = readers.ErrRefused, certificate.Error()
	case errors.As(err, &header):
		failure.Class, failure.Cause = readers.ErrRefused, "the server does not speak TLS"
	case errors.As(err, &operation):
		failure.Cause = operation.Err.Error()
		if operation.Op == "remote error" { // A TLS alert, as for a bad client certificate.
			failure.Class = readers.ErrRefused
		}
	case errors.Is(err, context.DeadlineExceeded):
		failure.Cause = "no answer"
	case errors.As(err, &network):
		failure.Cause = network.Error()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		failure.Cause = "the connection broke"
	default:
		return nil
	}
	return failure
}

// ServerTLS returns a copy of config that verifies the host of address, unless
// it names another. It returns nil for nil.
func ServerTLS(config *tls.Config, address string) *tls.Config {
	config = config.Clone()
	if config != nil && config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	return config
}
