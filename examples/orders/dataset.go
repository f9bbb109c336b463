package orders

import (
	"fmt"
	"math/rand/v2"
	"time"

	"crosscheck/examples/customers"
)

const (
	firstID           = 1_000_001
	products          = 500
	ordersPerCustomer = 20
	maxLines          = 5
)

// Dataset describes orders 0 to Count-1 on both sides. Equal values give equal data.
// Orders change over the same period as the customers example's customers.
type Dataset struct {
	Count int
	Seed  uint64
	// Drift is the share of orders, from 0 to 1, that have a fault.
	Drift float64
}

// Validate returns an error if the dataset cannot be made.
func (d Dataset) Validate() error {
	return customers.Dataset{Count: d.Count, Drift: d.Drift}.Validate()
}

type order struct {
	id              int64
	customer        int
	month           string
	placed, updated time.Time
	status          string
	cents           int64
	lines           []line
	fault           fault
}

type line struct {
	Number   int16  `cql:"line_no"`
	Name     string `cql:"product_name"`
	Quantity int    `cql:"quantity"`
	Cents    int64  `cql:"unit_cents"`

	product int
	updated time.Time
}

var statuses = []string{"new", "paid", "shipped"}

func productName(id int) string {
	kinds := []string{"Kettle", "Crème brûlée torch", `Ruler, 12"`, "茶碗", "Baker's twine"}
	return fmt.Sprintf("%s no. %d", kinds[id%len(kinds)], id)
}

// order returns order i as MySQL holds it, with the fault that Cassandra's copy is to have.
func (d Dataset) order(i int) order {
	r := rand.New(rand.NewPCG(d.Seed, uint64(i)*0x9e3779b97f4a7c15))
	within := func(span time.Duration) time.Duration { return time.Duration(r.Int64N(int64(span))) }
	o := order{
		id:       firstID + int64(i),
		customer: 1 + i/ordersPerCustomer,
		updated:  customers.Start.Add(within(customers.Span)).Truncate(time.Second),
		status:   statuses[r.IntN(len(statuses))],
		lines:    make([]line, 1+r.IntN(maxLines)),
	}
	o.placed = o.updated.Add(-within(72 * time.Hour)).Truncate(time.Microsecond)
	o.month = o.placed.Format("2006-01")
	for n := range o.lines {
		product := r.IntN(products)
		l := line{int16(n + 1), productName(product), 1 + r.IntN(4), 5 + r.Int64N(20_000), product, o.updated}
		o.lines[n], o.cents = l, o.cents+l.Cents*int64(l.Quantity)
	}
	if r.IntN(10) == 0 { // A later change that only a line shows.
		o.lines[0].updated = o.updated.Add(within(240 * time.Hour)).Truncate(time.Second)
	}
	if r.Float64() < d.Drift {
		o.fault = 1 + fault(r.IntN(int(faults-1)))
	}
	return o
}

func (o *order) changedIn(from, to *time.Time) bool {
	inside := func(t time.Time) bool { return (from == nil || !t.Before(*from)) && (to == nil || t.Before(*to)) }
	return inside(o.updated) || inside(o.lines[0].updated)
}
