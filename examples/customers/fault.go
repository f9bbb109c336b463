package customers

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Fault is a kind of planted drift. Each gives exactly one finding.
type Fault string

// The faults. All but ExtraDocument leave MySQL as it should be, and spoil the document.
const (
	NoFault          Fault = ""
	ChangedName      Fault = "changed-name"
	ChangedTime      Fault = "changed-time"
	NullVersusEmpty  Fault = "null-versus-empty"
	ChangedElement   Fault = "changed-element"
	MissingElement   Fault = "missing-element"
	ExtraElement     Fault = "extra-element"
	DuplicateElement Fault = "duplicate-element"
	MissingDocument  Fault = "missing-document"
	ExtraDocument    Fault = "extra-document"
	BrokenJSON       Fault = "broken-json"
	TextForTime      Fault = "text-for-time"
)

// AllFaults lists every kind of drift.
var AllFaults = []Fault{
	ChangedName, ChangedTime, NullVersusEmpty, ChangedElement, MissingElement, ExtraElement,
	DuplicateElement, MissingDocument, ExtraDocument, BrokenJSON, TextForTime,
}

// Fault returns what is planted in customer i.
func (d Dataset) Fault(i int) Fault {
	fault, _ := d.drawFault(i)
	return fault
}

// drawFault also returns the stream that decides the fault's details.
func (d Dataset) drawFault(i int) (Fault, *rand.Rand) {
	r := d.random(i, forFault)
	switch {
	case i >= d.Count || r.Float64() >= d.Drift:
		return NoFault, r
	case len(d.Faults) > 0:
		return pick(r, d.Faults), r
	default:
		return pick(r, AllFaults), r
	}
}

// entity is one customer on both sides.
type entity struct {
	source, target Customer
	fault          Fault
	// finding is what a checker must report, if there is a fault.
	finding Finding
}

func (e *entity) inSource() bool { return e.fault != ExtraDocument }
func (e *entity) inTarget() bool { return e.fault != MissingDocument }

// entity makes customer i, and plants its fault.
func (d Dataset) entity(i int) entity {
	source := d.Customer(i)
	fault, r := d.drawFault(i)
	e := entity{source: source, target: source, fault: fault}
	e.target.Phones, e.target.Emails = slices.Clone(source.Phones), slices.Clone(source.Emails)
	if fault != NoFault {
		e.finding.Key = source.ID
		e.finding.Kind, e.finding.Field = plant(r, fault, &e.target)
	}
	return e
}

// plant changes the values that a fault concerns, and returns the finding that follows.
// Faults in a document's text are planted as it is spelled.
func plant(r *rand.Rand, fault Fault, c *Customer) (kind, field string) {
	switch fault {
	case MissingDocument:
		return Missing, ""
	case ExtraDocument:
		return Extra, ""
	case BrokenJSON:
		return Invalid, ""
	case TextForTime:
		return Invalid, "updated"
	case ChangedName:
		c.FirstName = misspell(r, c.FirstName)
		return Different, "first_name"
	case ChangedTime:
		c.Updated = otherTime(c.Updated)
		return Different, "updated"
	case NullVersusEmpty:
		c.LastName = new("")
		return Different, "last_name"
	default:
		return Different, plantInList(r, fault, c)
	}
}

func plantInList(r *rand.Rand, fault Fault, c *Customer) (field string) {
	list, name, valueName := &c.Emails, "emails", "address"
	if r.IntN(3) > 0 && (len(c.Phones) > 0 || fault == ExtraElement) {
		list, name, valueName = &c.Phones, "phones", "number"
	}
	if fault == ExtraElement {
		*list = append(*list, Contact{Kind: contactKinds[len(*list)], Value: "left-behind", Updated: Start})
		return name
	}
	k := r.IntN(len(*list))
	element := &(*list)[k]
	switch {
	case fault == MissingElement:
		*list = slices.Delete(*list, k, k+1)
	case fault == DuplicateElement:
		*list = append(*list, *element)
	case r.IntN(4) == 0:
		element.Updated = otherTime(element.Updated)
		return name + ".updated"
	default:
		element.Value += "9"
		return name + "." + valueName
	}
	return name
}

// misspell returns another name, often one that MySQL's default collations would call the same.
func misspell(r *rand.Rand, name string) string {
	other := pick(r, []string{strings.ToUpper(name), name + " ", pick(r, firstNames)})
	if other == name {
		return name + "a"
	}
	return other
}

func otherTime(t time.Time) time.Time {
	if t.IsZero() {
		return Start
	}
	return t.Add(-time.Hour)
}
