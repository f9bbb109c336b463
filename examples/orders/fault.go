package orders

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"crosscheck/examples/customers"
)

type fault int

const (
	noFault fault = iota
	oneCentOff
	changedQuantity
	staleProductName
	missingLine
	missingRow
	extraRow   // Only Cassandra has the order.
	wrongMonth // Its only row is in another partition.
	leftBehind // It moved to its customer, and the former one's partition kept a copy.
	faults
)

// Finding is a discrepancy that a checker must report. Path is empty for a whole order.
type Finding struct{ Key, Kind, Path string }

// copies returns the rows that Cassandra holds for an order.
func (o order) copies() []order {
	o.lines = slices.Clone(o.lines)
	switch o.fault {
	case oneCentOff:
		o.cents++
	case changedQuantity:
		o.lines[0].Quantity++
	case staleProductName:
		o.lines[0].Name += " (old)"
	case missingLine:
		o.lines = o.lines[1:]
	case missingRow:
		return nil
	case wrongMonth:
		o.month = o.placed.AddDate(-1, 0, 0).Format("2006-01")
	case leftBehind:
		former := o
		former.customer++
		return []order{former, o}
	default:
	}
	return []order{o}
}

// findings returns what is to be found of an order, the gravest first. A window looks
// only where the order belongs, so it takes a sweep to see a row anywhere else.
func (o order) findings(sweep bool) []Finding {
	key := strconv.FormatInt(o.id, 10)
	var found []Finding
	if path, ok := map[fault]string{
		oneCentOff: "total", changedQuantity: "lines[number=1].quantity",
		staleProductName: "lines[number=1].product", missingLine: "lines[number=1]",
	}[o.fault]; ok {
		found = append(found, Finding{key, customers.Different, path})
	}
	if o.fault == missingRow || o.fault == wrongMonth {
		found = append(found, Finding{key, customers.Missing, ""})
	}
	if o.fault == extraRow {
		found = append(found, Finding{key, customers.Extra, ""})
	}
	if sweep && (o.fault == wrongMonth || o.fault == leftBehind) {
		row := o.copies()[0]
		found = append(found, Finding{key, customers.Extra, fmt.Sprintf("@order_id=%d,customer_id=%d,month=%s", row.id, row.customer, row.month)})
	}
	return found
}

// Expected returns the right answer of a first run over the window from (inclusive) to
// (exclusive). A nil bound is open, and with two it is a sweep. If found is not nil, it
// gets the findings, in the order of their orders' numbers and then of their paths.
func (d Dataset) Expected(from, to *time.Time, found func(Finding)) customers.Counts {
	var c customers.Counts
	outcomes := map[string]*int{customers.Different: &c.Different, customers.Missing: &c.Missing, customers.Extra: &c.Extra}
	sweep := from == nil && to == nil
	for i := range d.Count {
		o := d.order(i)
		if !sweep && (o.fault == extraRow || !o.changedIn(from, to)) {
			continue
		}
		if c.Selected++; o.fault == noFault {
			c.Match++
			continue
		}
		findings := o.findings(sweep)
		if len(findings) == 0 {
			c.Match++
			continue
		}
		*outcomes[findings[0].Kind]++
		for n := 0; found != nil && n < len(findings); n++ {
			found(findings[n])
		}
	}
	return c
}
