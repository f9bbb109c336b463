package server

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
)

const maxBodyBytes = 4 << 20

// paramsOf reads a POST's parameters, from its query and its body.
func paramsOf(c echo.Context) (*params, error) {
	body, err := readBody(c)
	if err != nil {
		return nil, err
	}
	values, err := parseBody(body, c.Request().Header.Get(echo.HeaderContentType))
	if err != nil {
		return nil, err
	}
	p := queryOf(c)
	for name, value := range values {
		if p.values.Has(name) {
			p.fail("%.60q is in both the query and the body", name)
		}
		p.values[name] = value
	}
	return p, nil
}

func readBody(c echo.Context) ([]byte, error) {
	// The deadline is lifted afterwards, or it would end a wait for the run.
	connection := http.NewResponseController(c.Response())
	if connection.SetReadDeadline(time.Now().Add(requestTimeout)) == nil {
		defer connection.SetReadDeadline(time.Time{}) //nolint:errcheck // It just worked.
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Response().Writer, c.Request().Body, maxBodyBytes))
	if is[*http.MaxBytesError](err) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "a body may hold %d MiB; for more keys, use crosscheck run --keys FILE", maxBodyBytes>>20)
	} else if err != nil {
		return nil, badInput("the body cannot be read: %v", err)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))), nil
}

// parseBody goes by the first character, since curl -d labels JSON as a form.
func parseBody(body []byte, contentType string) (url.Values, error) {
	switch {
	case len(body) == 0:
		return nil, nil
	case body[0] == '{':
		return parseObject(body)
	case strings.HasPrefix(contentType, echo.MIMEApplicationForm) && bytes.ContainsRune(body, '='):
		if values, err := url.ParseQuery(string(body)); err == nil {
			return values, nil
		}
	}
	return nil, badInput(`the body must be a JSON object, such as {"from": "-2h"}`)
}

func parseObject(body []byte) (url.Values, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(body, &members); err != nil {
		return nil, badInput("the body is not valid JSON: %v", err)
	}
	values := url.Values{}
	for name, member := range members {
		items := []jsontext.Value{member}
		switch kind := member.Kind(); {
		case name == "keys" && kind == '[':
			_ = json.Unmarshal(member, &items) // The whole body is valid.
		case name == "keys":
			return nil, badInput("keys must be an array")
		case kind == '[' || kind == '{':
			return nil, badInput("%.60q cannot be an array or an object", name)
		case kind == 'n' && name != "key":
			values[name] = nil // As a run prints an open bound.
			continue
		}
		// Never nil: an empty list of keys selects nothing, where no list is a sweep.
		values[name] = make([]string, len(items))
		for i, item := range items {
			if item.Kind() == 'n' {
				return nil, badInput("a key cannot be null")
			}
			values[name][i] = textOf(item)
		}
	}
	return values, nil
}

// textOf keeps a number's own digits, and a composite key's array as JSON.
func textOf(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
