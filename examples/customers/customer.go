package customers

import (
	"fmt"
	"time"
)

// Customer is one customer. A nil LastName is null, and so is a zero time.
type Customer struct {
	ID        string
	FirstName string
	LastName  *string
	Updated   time.Time
	Phones    []Contact
	Emails    []Contact
}

// Contact is a phone number or an email address.
type Contact struct {
	Kind    string
	Value   string
	Updated time.Time
}

// ID returns the key of customer i, such as C000000123.
func ID(i int) string {
	return fmt.Sprintf("C%09d", i)
}

// changeTimes returns the last_updated of each of the customer's rows, the parent's first.
func (c *Customer) changeTimes() []*time.Time {
	times := append(make([]*time.Time, 0, 1+len(c.Phones)+len(c.Emails)), &c.Updated)
	for _, list := range [][]Contact{c.Phones, c.Emails} {
		for k := range list {
			times = append(times, &list[k].Updated)
		}
	}
	return times
}

// changedIn reports whether any row changed at or after from, and before to. A nil bound is open.
func (c *Customer) changedIn(from, to *time.Time) bool {
	for _, t := range c.changeTimes() {
		if !t.IsZero() && (from == nil || !t.Before(*from)) && (to == nil || t.Before(*to)) {
			return true
		}
	}
	return false
}
