// Package flights is an example: status updates, all text, folded into one typed row
// for each flight and loaded into another table.
package flights

import (
	"cmp"
	"context"
	_ "embed" // For Config.
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosscheck/examples/internal/pgdata"
)

// Config is the example's crosscheck.yaml. Its check is flight.
//
//go:embed crosscheck.yaml
var Config string

const (
	// Updates is how many rows each flight has.
	Updates = 10

	flightsPerDay = 2000
	// together is how many flights have their updates interleaved.
	together   = 500
	timeLayout = "02/01/06 15:04"
)

// Dataset is the same for the same values.
type Dataset struct {
	Flights int
	Seed    uint64
}

// update is one row. What it does not announce is empty.
type update struct {
	at, departure                      time.Time
	status, passengers, gate, terminal string
}

func key(flight int) (number string, day time.Time) {
	return "XC" + strconv.Itoa(1000+flight%flightsPerDay), time.Date(2025, 1, 1+flight/flightsPerDay, 0, 0, 0, 0, time.UTC)
}

// update returns a flight's nth update in time. They start on the day before, so that as text they sort wrongly.
func (d Dataset) update(flight, n int) (u update) {
	_, day := key(flight)
	r := pgdata.Random(d.Seed, flight*Updates+n)
	pick := func(choices ...string) string {
		r /= 16
		return choices[r%uint64(len(choices))]
	}
	u.at = day.Add(time.Duration(n-4)*time.Hour + time.Duration(r%60)*time.Minute)
	u.status = pick("", "", "scheduled", "delayed", "boarding")
	u.passengers = pick("", "", "", "96", "148", "180")
	u.gate = pick("", "A1", "A1", "A1", "B22", "C7")
	u.terminal = pick("", "", "1", "1", "1", "2")
	if pick("", "set") != "" {
		u.departure = day.Add(8*time.Hour + time.Duration(r%600)*time.Minute)
	}
	return u
}

// updates returns the source's rows. A flight's do not arrive in order.
func (d Dataset) updates(yield func([]byte) bool) {
	var row []byte
	for first := 0; first < d.Flights; first += together {
		for turn := range Updates {
			for flight := first; flight < min(first+together, d.Flights); flight++ {
				number, day := key(flight)
				u := d.update(flight, (turn*3+flight)%Updates)
				row = u.at.AppendFormat(append(day.AppendFormat(append(append(row[:0], number...), '\t'), "02/01/06"), '\t'), timeLayout)
				if row = append(row, '\t'); !u.departure.IsZero() {
					row = u.departure.AppendFormat(row, timeLayout)
				}
				for _, cell := range [...]string{u.status, u.passengers, u.gate, u.terminal} {
					row = append(append(row, '\t'), cell...)
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}

// flights returns the rows that the target must end with, by playing each flight's updates forward.
func (d Dataset) flights(yield func([]byte) bool) {
	const stamp = "2006-01-02 15:04:05-07"
	for flight := range d.Flights {
		updated, departure, status, passengers := "", `\N`, `\N`, `\N`
		var gates, terminals []string
		for n := range Updates {
			u := d.update(flight, n)
			if updated = u.at.Format(stamp); !u.departure.IsZero() {
				departure = u.departure.Format(stamp)
			}
			status, passengers = cmp.Or(u.status, status), cmp.Or(u.passengers, passengers)
			gates, terminals = announce(gates, u.gate), announce(terminals, u.terminal)
		}
		number, day := key(flight)
		if !yield(fmt.Appendf(nil, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", number, day.Format(time.DateOnly), updated, departure,
			status, passengers, strings.Join(gates, ","), strings.Join(terminals, ","))) {
			return
		}
	}
}

func announce(history []string, value string) []string {
	if value == "" || len(history) > 0 && history[0] == value {
		return history
	}
	return slices.Insert(history, 0, value)
}

// Load creates and fills the table flight_update, and creates the empty table flight.
func (d Dataset) Load(ctx context.Context, url string) error {
	return pgdata.Fill(ctx, url, `
		CREATE TABLE flight_update (
			id bigint GENERATED ALWAYS AS IDENTITY, number text NOT NULL, day text NOT NULL,
			updated text, departure text, status text, passengers text, gate text, terminal text);
		CREATE TABLE flight (
			number text, day date, updated timestamptz, departure timestamptz, status text, passengers integer,
			gates text[], terminals text[], PRIMARY KEY (day, number))`,
		"flight_update (number, day, updated, departure, status, passengers, gate, terminal)", d.updates,
		"ALTER TABLE flight_update ADD PRIMARY KEY (id); CREATE INDEX ON flight_update (day, number); ANALYZE flight_update")
}

// Verify returns an error unless the table flight holds each flight once, rightly folded.
func (d Dataset) Verify(ctx context.Context, url string) error {
	return pgdata.Verify(ctx, url, `
		SELECT number, day, updated, departure, status, passengers,
			coalesce(array_to_string(gates, ','), ''), coalesce(array_to_string(terminals, ','), '') FROM flight`, d.flights)
}
