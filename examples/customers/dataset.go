package customers

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"
)

// Start begins the period in which customers change. Each day of it selects about 1% of them.
var Start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Span is the length of the period that begins at Start.
const Span = 100 * 24 * time.Hour

// maxCount is the most customers whose ids fit the key column.
const maxCount = 1_000_000_000

// Dataset describes customers 0 to Count-1 on both sides. Equal values give equal data.
type Dataset struct {
	Count int
	Seed  uint64
	// Drift is the share of customers, from 0 to 1, that have a fault.
	Drift float64
	// Faults limits the drift to these kinds. Empty means AllFaults.
	Faults []Fault
	// UniformTimes spells every time in a document as MySQL does, for tools that compare them as text.
	UniformTimes bool
}

// Validate returns an error if the dataset cannot be made.
func (d Dataset) Validate() error {
	if d.Count < 0 || d.Count > maxCount {
		return fmt.Errorf("the count is %d: it must be from 0 to %d", d.Count, maxCount)
	}
	if !(d.Drift >= 0 && d.Drift <= 1) {
		return fmt.Errorf("the drift is %v: it must be from 0 to 1", d.Drift)
	}
	for _, fault := range d.Faults {
		if !slices.Contains(AllFaults, fault) {
			return fmt.Errorf("no fault is named %q: there are %v", fault, AllFaults)
		}
	}
	return nil
}

var (
	firstNames = []string{
		"Ada", "Oliver", "Priya", "Mohammed", "Grace", "Mateo", "Hannah", "Kwame", "Mary Ann", "Jean-Luc",
		"Zoë", "José", "Søren", "Łukasz", "Наталья", "美咲", "محمد", "Ἑλένη", `Robert "Bob"`, "Sky 🌈",
	}
	lastNames = []string{
		"Smith", "Johnson", "Patel", "Okafor", "Williams", "Kowalski", "Andersson", "Tanaka", "van der Berg", "Null",
		"O'Brien", "Müller", "García", "Nguyễn", "Иванова", "𠮷田", "כהן", "Çelik", `Smith\Jones`, "",
	}
	// contactKinds has one more kind than any customer has contacts, which ExtraElement uses.
	contactKinds = []string{"HOME", "MOBILE", "WORK", "HOLIDAY", "BILLING", "OTHER", "OLD"}
	// Both lists have 3 elements on average. Every customer has an email address.
	phoneCounts = []int{0, 1, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 6}
	emailCounts = []int{1, 2, 3, 3, 3, 3, 3, 3, 4, 5}
)

// Customer returns customer i without its fault, as MySQL holds it (unless the fault is ExtraDocument).
// An i of Count or more gives a new customer that was not loaded.
func (d Dataset) Customer(i int) Customer {
	r := d.random(i, forCustomer)
	c := Customer{
		ID:        ID(i),
		FirstName: pick(r, firstNames),
		LastName:  new(pick(r, lastNames)),
		Phones:    contacts(pick(r, phoneCounts), "+1555%07d%d", i),
		Emails:    contacts(pick(r, emailCounts), "user%d.%d@example.com", i),
	}
	if r.IntN(20) == 0 || d.Fault(i) == NullVersusEmpty {
		c.LastName = nil
	}
	stamp(r, c.changeTimes(), d.changeTime(i))
	return c
}

func contacts(count int, format string, i int) []Contact {
	list := make([]Contact, count)
	for k := range list {
		list[k] = Contact{Kind: contactKinds[k], Value: fmt.Sprintf(format, i, k)}
	}
	return list
}

// changeTime steps through the span by the golden ratio, which fills it evenly and scatters neighbours.
func (d Dataset) changeTime(i int) time.Time {
	const goldenRatio = 0x9e3779b97f4a7c15
	second, _ := bits.Mul64(uint64(i)*goldenRatio+mix(d.Seed), uint64(Span/time.Second))
	return Start.Add(time.Duration(second) * time.Second)
}

// stamp sets the change times of a customer's rows, given the parent's first. All but 2% of
// customers change at exactly one moment in the span, which keeps the size of a window predictable.
func stamp(r *rand.Rand, rows []*time.Time, changed time.Time) {
	child := pick(r, rows[1:])
	setAll := func(t time.Time) {
		for _, row := range rows {
			*row = t
		}
	}
	switch percent := r.IntN(100); {
	case percent < 1: // only a sweep finds it
		setAll(time.Time{})
	case percent < 2: // changed twice
		setAll(changed)
		*child = Start.Add(randomOffset(r))
	case percent < 5: // changed in one child row, and the rest have no time
		setAll(time.Time{})
		*child = changed
	case percent < 15: // changed in one child row, and the rest are older
		setAll(Start.Add(randomOffset(r) - Span))
		*child = changed
	case percent < 20: // changed in the parent row only
		setAll(Start.Add(randomOffset(r) - Span))
		*rows[0] = changed
	default:
		setAll(changed)
	}
}

func randomOffset(r *rand.Rand) time.Duration {
	return time.Duration(r.Int64N(int64(Span/time.Second))) * time.Second
}
