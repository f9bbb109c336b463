package file

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/readers/feed"
)

// readJSON reads objects that follow one another, or that an array holds.
func readJSON(in *input, visit func(*feed.Record) error) error {
	decoder := jsontext.NewDecoder(in)
	var record feed.Record
	for {
		next := decoder.PeekKind()
		ahead := bytes.TrimLeft(decoder.UnreadBuffer(), ", \t\r\n")
		record.At = feed.Line(1 + in.lines - bytes.Count(ahead, newline))
		var err error
		if next == '{' {
			if record.Node, err = feed.DecodeJSON(decoder); err != nil {
				return record.At.Errorf("%w", err)
			}
			if err := visit(&record); err != nil {
				return err
			}
			continue
		}
		switch _, err = decoder.ReadToken(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return record.At.Errorf("%w", feed.JSONError(err))
		case next != ']' && (next != '[' || decoder.StackDepth() > 1):
			return record.At.Errorf("a record must be a JSON object")
		}
	}
}
