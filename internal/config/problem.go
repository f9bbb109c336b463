package config

import (
	"fmt"
	"strings"
)

// Pos is a place in a config file.
type Pos struct {
	File         string
	Line, Column int
}

// Problem is something wrong with a config, or a warning about it.
type Problem struct {
	At      Pos
	Message string
}

func (p Problem) Error() string {
	if p.At.Line == 0 {
		return p.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", p.At.File, p.At.Line, p.At.Column, p.Message)
}

// Problems is an error that reports several problems at once, one a line.
type Problems []Problem

// Add records a problem, unless the same one is there already.
func (ps *Problems) Add(at Pos, format string, args ...any) {
	problem := Problem{At: at, Message: fmt.Sprintf(format, args...)}
	for _, p := range *ps {
		if p == problem {
			return
		}
	}
	*ps = append(*ps, problem)
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
