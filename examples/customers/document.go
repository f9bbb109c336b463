package customers

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
	"unicode/utf16"
)

// Document returns the customer as the JSON text that Cassandra should hold.
func (c Customer) Document() string {
	return spelling{}.document(c)
}

// Document returns the text that is loaded for customer i, with its fault and decoys,
// or false if its document is missing.
func (d Dataset) Document(i int) (string, bool) {
	e := d.entity(i)
	if !e.inTarget() {
		return "", false
	}
	return d.spell(i, &e), true
}

// spell writes an entity's document. Every list is shuffled, and one document in ten has other decoys.
func (d Dataset) spell(i int, e *entity) string {
	r := d.random(i, forSpelling)
	shuffle(r, e.target.Phones)
	shuffle(r, e.target.Emails)
	var s spelling
	if r.IntN(10) == 0 {
		s = randomSpelling(r)
	}
	if d.UniformTimes {
		s.zone = nil
	}
	s.textForTime = e.fault == TextForTime
	text := s.document(e.target)
	if e.fault == BrokenJSON {
		return strings.ToValidUTF8(text[:len(text)/2], "")
	}
	return text
}

// spelling is a way to write a document. The zero value is the usual one.
// Apart from textForTime, the options are decoys: they change the text, and not what it means.
type spelling struct {
	keyOrder    *rand.Rand     // shuffles the keys, if set
	zone        *time.Location // spells times as RFC 3339 in this zone, if set
	spaced      bool           // adds white space
	unmapped    bool           // adds keys that the check does not map
	omitEmpty   bool           // leaves out nulls and empty lists
	asciiOnly   bool           // escapes every other character
	textForTime bool
}

func randomSpelling(r *rand.Rand) spelling {
	coin := func() bool { return r.IntN(2) == 0 }
	return spelling{
		keyOrder: pick(r, []*rand.Rand{nil, r}),
		zone:     pick(r, []*time.Location{nil, time.UTC, time.FixedZone("", 5*3600+1800)}),
		spaced:   coin(), unmapped: coin(), omitEmpty: coin(), asciiOnly: coin(),
	}
}

// member is a key of an object, with its value as JSON text.
type member struct{ key, value string }

func (s spelling) document(c Customer) string {
	lastName, updated := "null", s.time(c.Updated)
	if c.LastName != nil {
		lastName = s.text(*c.LastName)
	}
	if s.textForTime {
		updated = `"last Tuesday"`
	}
	return s.object(
		member{"customerId", s.text(c.ID)},
		member{"firstName", s.text(c.FirstName)},
		member{"lastName", lastName},
		member{"lastUpdated", updated},
		member{"phones", s.list(c.Phones, "phoneType", "phoneNumber")},
		member{"emails", s.list(c.Emails, "emailType", "emailAddress")},
	)
}

func (s spelling) list(contacts []Contact, kindKey, valueKey string) string {
	elements := make([]string, len(contacts))
	for k, c := range contacts {
		elements[k] = s.object(member{kindKey, s.text(c.Kind)}, member{valueKey, s.text(c.Value)}, member{"lastUpdated", s.time(c.Updated)})
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func (s spelling) object(members ...member) string {
	if s.unmapped {
		members = append(members, member{"audit", `{"by":"import","firstName":"not this one","tries":[1,2.5]}`})
	}
	if s.keyOrder != nil {
		shuffle(s.keyOrder, members)
	}
	indent, colon, end := "", ":", "}"
	if s.spaced {
		indent, colon, end = "\n\t", " : ", "\r\n} "
	}
	var parts []string
	for _, m := range members {
		if !s.omitEmpty || (m.value != "null" && m.value != "[]") {
			parts = append(parts, indent+`"`+m.key+`"`+colon+m.value)
		}
	}
	return "{" + strings.Join(parts, ",") + end
}

func (s spelling) time(t time.Time) string {
	switch {
	case t.IsZero():
		return "null"
	case s.zone != nil:
		return `"` + t.In(s.zone).Format(time.RFC3339) + `"`
	default:
		return `"` + mysqlTime(t) + `"`
	}
}

func (s spelling) text(text string) string {
	out := append(make([]byte, 0, 64), '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r < ' ' || (r > '~' && s.asciiOnly):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return string(append(out, '"'))
}

// mysqlTime cuts a time to whole seconds, in UTC, so that both sides get the same value.
func mysqlTime(t time.Time) string {
	return t.UTC().Format(time.DateTime)
}
