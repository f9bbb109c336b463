// Package staged copies a file or an HTTP listing into a table in the store, named by
// its content, so that the Postgres reader can serve it to any worker.
package staged

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/readers"
	"crosscheck/readers/feed"
	"crosscheck/readers/postgres"
)

const (
	// version goes into every name. It rises when the same input would be staged otherwise.
	version = 2

	maxConnections = 8
	flushSize      = 60 << 10
	copyHeader     = "PGCOPY\n\377\r\n\000" + "\000\000\000\000" + "\000\000\000\000"
	copyTrailer    = "\377\377"
)

// Open returns a Store on the pool's database, which holds the copies.
func Open(ctx context.Context, pool *pgxpool.Pool) (readers.Store, error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: the store", readers.ErrUnavailable)
	}
	defer conn.Release()
	c := conn.Conn().Config()
	options := readers.Options{
		Hosts:    []string{net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port)))},
		Database: c.Database, User: c.User, Password: c.Password, MaxConnections: maxConnections,
	}
	if _, secure := conn.Conn().PgConn().Conn().(*tls.Conn); secure {
		options.TLS = c.TLSConfig
	}
	return postgres.Open(ctx, options)
}

// Pin returns a check that reads a copy of the source, which it makes unless the
// store has it. It also returns how many records it had to read for that.
func Pin(ctx context.Context, s *store.Store, check *config.Check, source feed.Source) (*config.Check, int64, error) {
	l := &loader{layout: newLayout(check), check: check, source: source, secret: s.Secret, draft: "staged_" + strings.ToLower(rand.Text())}
	var err error
	if l.digest, err = source.Digest(ctx); err != nil {
		return nil, 0, err
	}
	var exists bool
	if l.digest != nil {
		exists, err = s.UseStaged(ctx, l.name())
	}
	if err == nil && !exists {
		if err = s.Stage(ctx, l.draft, func(tx pgx.Tx) (string, int64, error) { return l.load(ctx, tx) }); err == nil {
			_, err = s.UseStaged(ctx, l.name())
		}
	}
	if err != nil {
		return nil, 0, err
	}
	pinned := *check
	pinned.Source = l.side
	pinned.Source.Table = store.Schema + "." + l.name()
	return &pinned, l.records, nil
}

// loader makes one copy.
type loader struct {
	*layout
	check   *config.Check
	source  feed.Source
	secret  []byte
	draft   string
	digest  []byte
	records int64
}

// name depends on the content, and on all that decides what is staged of it. The
// store's secret keeps anyone from testing a guess at masked content against it.
func (l *loader) name() string {
	f, sum := l.check.Source.Feed, sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{ // Plain data, into a hash.
		version, l.secret, l.digest, l.check.Model, l.check.Source, f.Format, f.Encoding, f.Delimiter, f.Records, f.Optional, f.FinalNewline,
	})
	return fmt.Sprintf("staged_%x", sum.Sum(nil)[:16])
}

func (l *loader) load(ctx context.Context, tx pgx.Tx) (name string, records int64, err error) {
	var columns, key []string
	finish := "ANALYZE " + l.draft
	for _, c := range l.columns {
		quoted := pgx.Identifier{c.name}.Sanitize()
		switch columns = append(columns, quoted+" "+c.sqlType); c.sqlType {
		case keyType:
			key = append(key, quoted)
		case changedType:
			finish += "; CREATE INDEX ON " + l.draft + " (" + quoted + ")"
		}
	}
	finish += "; CREATE INDEX ON " + l.draft + " (" + strings.Join(key, ", ") + ")"
	const patient = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '1min'; "
	if _, err = tx.Exec(ctx, patient+"CREATE TABLE "+l.draft+" ("+strings.Join(columns, ", ")+")"); err != nil {
		return "", 0, fmt.Errorf("store: %w", err)
	}
	if err = l.copy(ctx, tx); err != nil {
		return "", 0, err
	}
	if _, err = tx.Exec(ctx, finish); err != nil {
		return "", 0, fmt.Errorf("store: %w", err)
	}
	return l.name(), l.records, nil
}

// copy streams the records into the draft. FREEZE spares every later read the work of a first one.
func (l *loader) copy(ctx context.Context, tx pgx.Tx) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, pipe := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := l.write(ctx, pipe)
		if read <- err; err != nil {
			err = errors.New("the source failed") // This goes to the server's log.
		}
		pipe.CloseWithError(err)
	}()
	_, err := tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+l.draft+" FROM STDIN (FORMAT binary, FREEZE)")
	select {
	case failure := <-read:
		if failure != nil {
			return failure
		}
	default: // The store gave up first.
		cancel()
		rows.Close()
		<-read //nolint:errcheck // It only tells of the closed pipe.
	}
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	return nil
}

func (l *loader) write(ctx context.Context, w io.Writer) error {
	rows := []byte(copyHeader)
	var names []string
	digest, err := l.source.Read(ctx, l.wanted(), func(record *feed.Record) (err error) {
		if l.records++; l.records == 1 {
			names = record.Names()
		}
		if rows, err = l.appendRow(rows, record, l.records); err == nil && len(rows) >= flushSize {
			_, err = w.Write(rows)
			rows = rows[:0]
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case l.records == 0:
		return errors.New("it holds no records; an empty source is refused, since every entity would look deleted")
	case l.digest != nil && !bytes.Equal(l.digest, digest):
		return errors.New("it changed while it was read; write it under another name, and rename it when it is whole")
	}
	if err := l.unfound(&l.check.Source, names).Err(); err != nil {
		return err
	}
	l.digest = digest
	_, err = w.Write(append(rows, copyTrailer...))
	return err
}
