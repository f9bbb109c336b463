package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/itchyny/timefmt-go"

	"crosscheck/model"
)

// maxScale is the most digits that a MySQL DECIMAL holds.
const maxScale = 65

var (
	epochFormats = []string{"epoch_s", "epoch_ms", "epoch_us"}
	byteFormats  = []string{"hex", "base64"}

	// MySQL's DATE_FORMAT writes minutes and seconds as %i and %s.
	mysqlFormat = regexp.MustCompile(`%i|:%s`)
)

// conversions reads those that fit the field. On a list or map they describe the elements.
func (l *loader) conversions(n *node, f *model.Field) (c Conversions) {
	t := innermost(f).Type
	if t == "" || !n.is(mappingKind) {
		return c
	}
	fitting := func(key string, fits bool) *node {
		if fits {
			return n.get(key)
		}
		l.refuse(n, "does not fit the type "+string(t), key)
		return nil
	}
	if f.Type == model.TypeList && f.Of.Type.Scalar() {
		c.Split = l.separator(n.get("split"))
	} else {
		l.refuse(n, "needs a list of scalars", "split")
	}
	simple := t.Scalar() && t != model.TypeJSON
	c.Template = l.template(fitting("template", simple))
	c.Scale = l.number(fitting("scale", t.Numeric()), 0, -maxScale, maxScale)
	c.Format = l.format(fitting("format", t.Temporal() || t == model.TypeBytes), t)
	c.Zone, _ = l.zone(fitting("zone", dated(t) || t == model.TypeObject))
	c.Values = l.values(fitting("values", simple), t)
	return c
}

func (l *loader) separator(n *node) string {
	text, ok := l.exact(n)
	if n != nil && (!n.given() || ok && text == "") {
		l.fail(n.keyAt, `split needs a separator in quotes, such as ","`)
	}
	return text
}

func (l *loader) template(n *node) string {
	text, ok := l.exact(n)
	if ok && strings.Count(text, "{}") != 1 {
		l.fail(n.at, `template must hold {} once, as in "cust:{}"`)
	}
	return text
}

func (l *loader) values(n *node, t model.Type) (values map[string]*string) {
	for _, item := range l.entries(n, "{A: active}") {
		if values == nil {
			values = map[string]*string{}
		}
		values[item.name] = nil
		text, ok := l.exact(item)
		if !ok {
			continue
		}
		if text, ok = literal(text, t); !ok {
			l.fail(item.at, "this is no %s; values leads from the stored value to the model's", t)
		}
		values[item.name] = &text
	}
	return values
}

// literal returns text as the mapper reads it, and whether it is a value of the type.
func literal(text string, t model.Type) (string, bool) {
	ok := true
	switch {
	case t == model.TypeBool:
		value, known := truths[strings.ToLower(text)]
		return strconv.FormatBool(value), known
	case t == model.TypeFloat:
		_, err := strconv.ParseFloat(text, 64)
		ok = err == nil
	case t.Numeric():
		v, isNumber := model.ParseNumber([]byte(text), 0)
		ok = isNumber && (t != model.TypeInt || v.Whole())
	case dated(t):
		_, ok = model.ParseTimestamp([]byte(text))
	case t == model.TypeTime:
		_, ok = model.ParseTime([]byte(text))
	case t == model.TypeUUID:
		ok = uuid.Validate(text) == nil
	}
	return text, ok
}

func (l *loader) format(n *node, t model.Type) string {
	text, ok := l.optional(n)
	if !ok {
		return ""
	}
	names := epochFormats
	if t == model.TypeBytes {
		names = byteFormats
	}
	name := choose(text, names, nil)
	switch {
	case name != "":
		return name
	case t == model.TypeBytes:
		l.fail(n.at, "%s", unknown("format", text, names))
	case !strings.Contains(text, "%"):
		l.fail(n.at, `format must be %s or strftime, such as "%%Y-%%m-%%d", not %q%s`, strings.Join(names, ", "), text, Suggest(text, names))
	default:
		l.check(n, checkStrftime(text))
	}
	return text
}

// checkStrftime asks that a format reads back what it writes.
func checkStrftime(format string) error {
	if mysqlFormat.MatchString(format) {
		return errors.New("strftime writes minutes and seconds as %M and %S, not as MySQL's %i and %s")
	}
	sample := time.Date(2026, time.November, 23, 14, 35, 46, 123456000, time.UTC)
	if _, err := timefmt.Parse(timefmt.Format(sample, format), format); err != nil {
		return fmt.Errorf("%q is not a strftime format that can be read: %w", format, errors.Unwrap(err))
	}
	return nil
}
