// Package file reads the records of an XML, CSV or JSON Lines file, plain or gzipped.
package file

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/config"
	"crosscheck/readers/feed"
)

const bufferSize = 64 << 10

var (
	gzipMagic = []byte{0x1f, 0x8b}

	errTooLarge = fmt.Errorf("a record is over %d MiB, or a quote or tag is never closed", feed.MaxRecord>>20)
	errNotUTF8  = errors.New("the text is not UTF-8; name its encoding, as in encoding: windows-1252")
)

// File is a feed.Source.
type File struct{ *config.Feed }

// New returns the file that a feed names. It does not open it.
func New(declared *config.Feed) File { return File{declared} }

// Digest hashes the file as it is stored.
func (f File) Digest(ctx context.Context) ([]byte, error) {
	return f.open(ctx, func(io.Reader) error { return nil })
}

func (f File) Read(ctx context.Context, columns []string, visit func(*feed.Record) error) ([]byte, error) {
	return f.open(ctx, func(stored io.Reader) error {
		in, err := f.text(bufio.NewReaderSize(stored, bufferSize))
		if err != nil {
			return err
		}
		each := func(record *feed.Record) error {
			in.sinceRecord = 0
			return visit(record)
		}
		switch f.Format {
		case config.XML:
			err = f.readXML(in, each)
		case config.CSV:
			err = f.readCSV(in, columns, each)
		default:
			err = readJSON(in, each)
		}
		if in.err != nil { // Whatever the parser made of it, this is the cause.
			return feed.Line(in.lines+1).Errorf("%w", in.err)
		}
		return err
	})
}

// open lets read at the file's bytes, and returns the hash of them all.
func (f File) open(ctx context.Context, read func(io.Reader) error) ([]byte, error) {
	// Opening a pipe would wait for a writer, and it could not be read twice.
	if info, err := os.Stat(f.File); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder or a pipe, not a file")
	}
	file, err := os.Open(f.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored := &hashed{ctx: ctx, from: file, hash: sha256.New()}
	if err := read(stored); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, bufio.NewReaderSize(stored, bufferSize))
	return stored.hash.Sum(nil), err
}

type hashed struct {
	ctx  context.Context
	from io.Reader
	hash hash.Hash
}

func (h *hashed) Read(p []byte) (int, error) {
	if err := h.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := h.from.Read(p)
	h.hash.Write(p[:n])
	return n, err
}

// input is a file's text. It counts lines, and stops a parser that would buffer without end.
type input struct {
	from    io.Reader
	gzipped bool

	lines, sinceRecord int
	last               byte
	err                error
}

func (f File) text(stored *bufio.Reader) (*input, error) {
	in := &input{from: stored}
	if start, _ := stored.Peek(len(gzipMagic)); bytes.Equal(start, gzipMagic) {
		unzipped, err := gzip.NewReader(stored)
		if err != nil {
			return nil, feed.Line(1).Errorf("the gzip data is cut short or damaged")
		}
		in.from, in.gzipped = unzipped, true
	}
	var decoder transform.Transformer = transform.Nop
	if encoding, err := htmlindex.Get(f.Encoding); err == nil && encoding != unicode.UTF8 {
		decoder = encoding.NewDecoder()
	}
	in.from = transform.NewReader(in.from, unicode.BOMOverride(decoder))
	return in, nil
}

func (in *input) Read(p []byte) (int, error) {
	if in.sinceRecord > feed.MaxRecord+bufferSize {
		in.err = errTooLarge
		return 0, in.err
	}
	n, err := in.from.Read(p)
	if n > 0 {
		in.lines, in.sinceRecord, in.last = in.lines+bytes.Count(p[:n], newline), in.sinceRecord+n, p[n-1]
	}
	if err != nil && !errors.Is(err, io.EOF) {
		if in.err = err; in.gzipped {
			in.err = fmt.Errorf("the gzip data is cut short or damaged: %w", err)
		}
	}
	return n, err
}

var newline = []byte{'\n'}
