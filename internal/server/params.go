package server

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"crosscheck/internal/report"
	"crosscheck/internal/when"
)

// params reads a request's parameters. It keeps the first thing wrong with them for done,
// which also refuses any that nobody asked for: a misspelt "from" must not start a sweep.
type params struct {
	values url.Values
	known  []string
	err    error
}

func queryOf(c echo.Context) *params {
	values, err := url.ParseQuery(c.QueryString())
	p := &params{values: values}
	if err != nil {
		p.fail("the query cannot be read: %v", err)
	}
	return p
}

func (p *params) fail(format string, args ...any) {
	if p.err == nil {
		p.err = badInput(format, args...)
	}
}

func (p *params) done() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !slices.Contains(p.known, name) {
			return badInput("unknown parameter %.60q; this route takes %s", name, listOf(p.known))
		}
	}
	return p.err
}

func listOf(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// all returns every value of a parameter, and nil only if it is not given.
func (p *params) all(name string) []string {
	p.known = append(p.known, name)
	return p.values[name]
}

// exact returns a parameter that may be empty, or nil if it is not given.
func (p *params) exact(name string) *string {
	values := p.all(name)
	switch {
	case len(values) == 0:
		return nil
	case len(values) > 1:
		p.fail("%s is given more than once", name)
	case !utf8.ValidString(values[0]) || strings.ContainsRune(values[0], 0):
		p.fail("%s must be UTF-8 text without NUL; write a key as the discrepancies spell it", name)
	}
	return &values[0]
}

// text refuses an empty value: that is most likely an unset shell variable, and would
// widen the request to everything.
func (p *params) text(name string) string {
	value := p.exact(name)
	if value == nil {
		return ""
	}
	if strings.TrimSpace(*value) == "" {
		p.fail("%s is empty; give it a value, or leave it out", name)
	}
	return *value
}

func (p *params) oneOf(name string, choices ...string) string {
	value := strings.ToLower(p.text(name))
	if value != "" && !slices.Contains(choices, value) {
		p.fail("%s must be one of %s", name, listOf(choices))
	}
	return value
}

func (p *params) number(name string, fallback, most int) int {
	text := p.text(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		p.fail("%s must be a whole number from 1 to %d", name, most)
	}
	return n
}

// flag takes a bare ?wait as true.
func (p *params) flag(name string) bool {
	text := p.exact(name)
	if text == nil || *text == "" {
		return text != nil
	}
	value, err := strconv.ParseBool(*text)
	if err != nil {
		p.fail("%s must be true or false", name)
	}
	return value
}

func (p *params) limit() int { return p.number("limit", report.DefaultLimit, report.MaxLimit) }

// time returns the zero time if the parameter is not given.
func (p *params) time(name string) time.Time {
	text := p.text(name)
	if text == "" {
		return time.Time{}
	}
	t, err := when.Parse(text, time.Now(), time.UTC)
	if err != nil {
		p.fail("%s: %v", name, err)
	}
	return t
}
