package file

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crosscheck/readers/feed"
)

// titleLines bounds the lines above a header.
const titleLines = 20

// header is the line that names the columns.
type header struct {
	names     []string
	delimiter rune
	// padded is set if a space follows each delimiter, as people type it.
	padded bool
	line   int
	// size counts the bytes up to its end, and known the wanted columns that it names.
	size, known int
}

// findHeader returns the early line that names the most of the wanted columns, which
// also tells the delimiter.
func (f File) findHeader(start []byte, wanted []string) (best header) {
	delimiters := []rune{f.Delimiter}
	if f.Delimiter == 0 {
		delimiters = []rune{',', ';', '\t', '|'}
	}
	for line, offset := 1, 0; line <= titleLines && offset < len(start); line++ {
		for _, delimiter := range delimiters {
			rows := newCSV(bytes.NewReader(start[offset:]), delimiter, true)
			names, err := rows.Read()
			h := header{names: names, delimiter: delimiter, size: offset + int(rows.InputOffset())}
			h.line = bytes.Count(start[:h.size], newline)
			h.padded = len(names) > 1 && bytes.Count(start[offset:h.size], []byte(string(delimiter)+" ")) >= len(names)-1
			for _, column := range wanted {
				if slices.ContainsFunc(names, func(name string) bool { return feed.SameName(name, column) }) {
					h.known++
				}
			}
			if err == nil && h.known > best.known {
				best = h
			}
		}
		text, _, _ := bytes.Cut(start[offset:], newline)
		offset += len(text) + 1
	}
	return best
}

func newCSV(text io.Reader, delimiter rune, padded bool) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord = delimiter, -1
	rows.TrimLeadingSpace = padded && !unicode.IsSpace(delimiter)
	return rows
}

func (f File) readCSV(in *input, wanted []string, visit func(*feed.Record) error) error {
	text := bufio.NewReaderSize(in, bufferSize)
	start, _ := text.Peek(bufferSize) // The input remembers an error.
	if len(bytes.TrimSpace(start)) == 0 {
		return nil
	}
	if !bytes.Contains(start, newline) && bytes.Count(start, []byte("\r")) > 1 {
		return errors.New("its lines end in CR alone; save it with LF or CRLF")
	}
	h := f.findHeader(start, wanted)
	if h.known == 0 {
		return fmt.Errorf("none of the first %d lines is a header that names %s", titleLines, strings.Join(wanted, ", "))
	}
	_, _ = text.Discard(h.size) // They were peeked at.
	rows := newCSV(text, h.delimiter, h.padded)
	rows.ReuseRecord = true
	record := feed.Record{Node: feed.Node{Kind: feed.Object}}
	for i, name := range h.names {
		same := func(other string) bool { return feed.SameName(name, other) }
		if slices.ContainsFunc(wanted, same) && slices.ContainsFunc(h.names[:i], same) {
			return feed.Line(h.line).Errorf("the header names %q twice", name)
		}
		if name != "" || i < len(h.names)-1 { // Some writers end only the header with a delimiter.
			record.Kids = append(record.Kids, feed.Node{Kind: feed.Cell, Name: strings.TrimSpace(name)})
		}
	}
	for {
		cells, err := rows.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return feed.Line(h.line+broken.StartLine).Errorf("%w", broken.Err)
		} else if err != nil {
			return f.checkEnd(in)
		}
		if !slices.ContainsFunc(cells, filled) || slices.Equal(cells, h.names) {
			continue // An empty row, or the header again where files were joined.
		}
		line, _ := rows.FieldPos(0)
		record.At = feed.Line(h.line + line)
		if err := fillRow(&record, cells); err != nil {
			return record.At.Errorf("%w", err)
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func fillRow(record *feed.Record, cells []string) error {
	width := len(record.Kids)
	if len(cells) < width || slices.ContainsFunc(cells[width:], filled) {
		return fmt.Errorf("the row has %d cells and the header %d; is the file cut short, or a delimiter not in quotes?", len(cells), width)
	}
	for i := range record.Kids {
		if record.Kids[i].Text = cells[i]; !utf8.ValidString(cells[i]) {
			return errNotUTF8
		}
	}
	return nil
}

// checkEnd refuses a last cell that may have been cut. A gzip trailer shows that it was not.
// A last quote does not: it may be the first of a doubled one.
func (f File) checkEnd(in *input) error {
	if f.FinalNewline && !in.gzipped && in.last != '\n' {
		return feed.Line(in.lines + 1).Errorf("the last line has no line break, so the file may be cut short; if it is whole, add one, or set final_newline: false")
	}
	return nil
}
