package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// syntaxProblem words a parser's error for someone who did not write a YAML
// parser. It never quotes the file, where a password may be what is at fault.
func syntaxProblem(at Pos, text []byte, err error) Problem {
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
		return Problem{at, "the file is not valid YAML"}
	}
	if cause.Mark.Line > 0 {
		at.Line, at.Column = cause.Mark.Line, max(cause.Mark.Column, 1)
	}
	line := lineOf(text, at.Line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch message := cause.Message; {
	case cause.Stage == yaml.ReaderStage:
		if cause.Mark.Line == 0 {
			at.Line += bytes.Count(text[:min(cause.Mark.Index, len(text))], []byte("\n"))
		}
		return Problem{at, "the file holds a byte that is not text; save it as UTF-8"}
	case strings.Contains(indent, "\t") || strings.Contains(message, "tab character"):
		return Problem{at, "YAML cannot be indented with tabs; use spaces"}
	case strings.Contains(message, "anchor") || strings.Contains(cause.ContextMsg, "alias"):
		return Problem{at, "this alias names no anchor; put a value that starts with * or &, such as a schedule, in quotes"}
	default:
		return Problem{at, "not valid YAML: " + message + context(cause) + syntaxHint(message, line)}
	}
}

// A no-break space in a line's indentation or after its key, as web pages leave them.
var strayBlank = regexp.MustCompile(`^[ -]*(?:[\w.-]+: *)?\x{A0}`)

// explainBlanks puts an invisible cause before the puzzling problems that it brings.
func explainBlanks(file string, text []byte, problems Problems) error {
	if len(problems) == 0 {
		return nil
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if found := strayBlank.Find(line); found != nil {
			at := Pos{file, i + 1, utf8.RuneCount(found)}
			return append(Problems{{at, "this is a no-break space, which YAML does not take for a space; replace each with a plain one"}}, problems...)
		}
	}
	return problems
}

func context(cause *yaml.LoadError) string {
	if cause.ContextMsg == "" || cause.ContextMark.Line == cause.Mark.Line {
		return ""
	}
	return fmt.Sprintf(", %s that starts on line %d", cause.ContextMsg, cause.ContextMark.Line)
}

func syntaxHint(message, line string) string {
	switch {
	case strings.Contains(message, "cannot start any token"):
		return "; put a value that starts with @, % or ` in quotes"
	case strings.Contains(message, "expected ','") && strings.ContainsAny(line, "$["):
		return "; inside {...} or [...], put a value that holds ${VAR} or [0] in quotes"
	case strings.Contains(message, "mapping values are not allowed"):
		return `; check the indentation, and put a value that holds ": " in quotes`
	case strings.Contains(message, "expected key"):
		return "; check the indentation and the quotes"
	case strings.Contains(message, "escape") || strings.Contains(message, "hex"):
		return "; put a value that holds a backslash in single quotes"
	}
	return ""
}

func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
