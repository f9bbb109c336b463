package config

import (
	"errors"
	"fmt"
	"strings"
)

const pathQuotes = "\"`"

// ParsePath splits a path at its dots. a[0] and a.0 both end in the segment "0".
// A segment in double quotes or backticks may hold any character, and its own
// quote if that is doubled. "." has no segments: it is the element itself.
func ParsePath(path string) ([]string, error) {
	if path == "." {
		return nil, nil
	}
	var segments []string
	for rest := path; ; {
		segment, after, err := cutSegment(rest)
		if err != nil {
			return nil, fmt.Errorf("%q is not a path: %w", path, err)
		}
		segments = append(segments, segment)
		switch {
		case after == "":
			return segments, nil
		case after[0] != '.' && after[0] != '[':
			return nil, fmt.Errorf("%q is not a path: a dot is missing before %q", path, after)
		}
		rest = strings.TrimPrefix(after, ".")
	}
}

// QuoteSegment spells a name so that ParsePath reads it as one segment.
func QuoteSegment(name string) string {
	if name != "" && name == strings.TrimSpace(name) && !strings.ContainsAny(name, ".[]"+pathQuotes) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func cutSegment(text string) (segment, rest string, err error) {
	if startsQuoted(text) {
		return cutQuoted(text)
	}
	if inside, ok := strings.CutPrefix(text, "["); ok {
		return cutBracketed(inside)
	}
	end := strings.IndexAny(text, ".[]")
	if end < 0 {
		end = len(text)
	}
	if end == 0 {
		return "", "", errors.New("a name is missing")
	}
	return text[:end], text[end:], nil
}

func startsQuoted(text string) bool { return text != "" && strings.Contains(pathQuotes, text[:1]) }

func cutQuoted(text string) (segment, rest string, err error) {
	quote, rest := text[:1], text[1:]
	for {
		part, after, closed := strings.Cut(rest, quote)
		if !closed {
			return "", "", fmt.Errorf("the closing %s is missing", quote)
		}
		if !strings.HasPrefix(after, quote) {
			return segment + part, after, nil
		}
		segment, rest = segment+part+quote, after[1:]
	}
}

func cutBracketed(text string) (segment, rest string, err error) {
	if startsQuoted(text) {
		if segment, rest, err = cutQuoted(text); err != nil {
			return "", "", err
		}
	} else {
		rest = strings.TrimLeft(text, "0123456789")
		segment = text[:len(text)-len(rest)]
	}
	if rest == text || !strings.HasPrefix(rest, "]") {
		return "", "", errors.New("brackets hold a position, as in phones[0]; for all elements, name the list alone")
	}
	return segment, rest[1:], nil
}
