package config

import (
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// The formats of a file.
const (
	XML  = "xml"
	CSV  = "csv"
	JSON = "jsonl"
)

// StagedIdentity is the Identity of every file and API: runs read their copies in the store.
const StagedIdentity = "staged"

var (
	fileKeys       = []string{"file", "format", "encoding", "delimiter", "final_newline"}
	fileFormats    = []string{XML, CSV, JSON}
	formatSynonyms = map[string]string{"tsv": CSV, "json": JSON, "ndjson": JSON, "jsonlines": JSON}
)

// Feed is a source that can only be read from start to end: a file, or an HTTP listing.
type Feed struct {
	// Records is the XML element of a record, or the path of the records in an API's answer.
	Records string
	// Optional names the fields that every record may lack, and the lookups that may find nothing.
	Optional []string

	File     string // Empty for a listing.
	Format   string
	Encoding string // Empty for UTF-8, or what a byte-order mark or XML declaration says.
	// Delimiter is zero if the header is to tell.
	Delimiter rune
	// FinalNewline makes a CSV file without one count as cut short.
	FinalNewline bool

	Path    string // Below the connection's URL. Its query is never printed.
	Paging  Paging
	Lookups []Lookup
}

// FilesConnection returns the connection named Files.
func FilesConnection() *Connection {
	c := &Connection{Name: Files, Driver: File}
	c.MaxConnections = defaultConnections
	return c
}

// Staged reports whether the connection's data is copied into the store, and read from there.
func (c *Connection) Staged() bool { return c.Driver == File || c.Driver == HTTP }

func (l *loader) feed(n *node) *Feed {
	f := &Feed{}
	for _, item := range l.list(n.get("optional")) {
		name, _ := l.text(item)
		f.Optional = append(f.Optional, name)
	}
	return f
}

func (l *loader) fileFeed(n *node) *Feed {
	l.refuse(n, "is only for an HTTP source", listingKeys...)
	f := l.feed(n)
	name, named := l.optional(n.get("file"))
	if f.File = name; !filepath.IsAbs(name) {
		f.File = filepath.Join(l.dir, name)
	}
	format, declared := l.optional(n.get("format"))
	if !declared {
		format = strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")), ".")
	}
	switch f.Format = choose(format, fileFormats, formatSynonyms); {
	case f.Format == "" && declared:
		l.fail(n.get("format").at, "%s", unknown("format", format, fileFormats))
	case f.Format == "" && named:
		l.fail(n.get("file").at, "the file's name does not tell its format; add format: xml, csv or jsonl")
	}
	if f.Encoding, declared = l.optional(n.get("encoding")); declared {
		if _, err := htmlindex.Get(f.Encoding); err != nil {
			l.fail(n.get("encoding").at, "unknown encoding %q; write a name such as utf-8, windows-1252 or shift_jis", f.Encoding)
		}
	}
	if f.Records, _ = l.optional(n.get("records")); f.Format != XML {
		l.refuse(n, "is only for XML and HTTP", "records")
	}
	if f.Format != CSV {
		l.refuse(n, "is only for CSV", "delimiter", "final_newline")
	}
	f.Delimiter, f.FinalNewline = l.delimiter(n.get("delimiter")), l.flag(n.get("final_newline"), true)
	return f
}

func (l *loader) delimiter(n *node) rune {
	text, _ := l.exact(n)
	switch {
	case text == "":
		return 0
	case text == `\t` || strings.EqualFold(text, "tab"):
		return '\t'
	case utf8.RuneCountInString(text) > 1 || strings.ContainsAny(text, "\"\r\n"):
		l.fail(n.at, `delimiter must be tab, or one character such as ";"`)
	}
	return []rune(text)[0]
}
