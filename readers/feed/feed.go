// Package feed defines sources that can only be read from start to end: files and
// HTTP listings. Package staged copies them into the store, where runs read them.
package feed

import (
	"context"
	"fmt"
)

// MaxRecord bounds the bytes of one record, and MaxDepth its nesting.
const (
	MaxRecord = 4 << 20
	MaxDepth  = 100
)

// Source is a file or a listing. None of its errors holds a secret or a record's value.
type Source interface {
	// Digest identifies the content, or is nil if only Read can tell.
	Digest(ctx context.Context) ([]byte, error)
	// Read visits every record in order, or fails. It returns the digest of what it
	// read. columns names what the caller needs of a record, by which a CSV header is found.
	Read(ctx context.Context, columns []string, visit func(*Record) error) (digest []byte, err error)
}

// Record is an Object or an Element. It is valid until its visit returns.
type Record struct {
	Node
	At Place
}

// Place is where a record starts, such as line 7 or page 2.
type Place struct {
	Unit   string
	Number int
}

// Line returns a place in a file.
func Line(number int) Place { return Place{"line", number} }

func (p Place) String() string { return fmt.Sprint(p.Unit, " ", p.Number) }

// Errorf returns an error that names the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}
