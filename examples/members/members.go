// Package members is an example: an XML file of members, reconciled with a larger
// Postgres table of people. A third of the members are new, and a third have a new phone.
package members

import (
	"bufio"
	"context"
	_ "embed" // For Config.
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"crosscheck/examples/internal/pgdata"
)

// Config is the example's crosscheck.yaml. Its check is member.
//
//go:embed crosscheck.yaml
var Config string

// Dataset is the same for the same values. It needs no more Members than People.
type Dataset struct {
	Members, People int
	Seed            uint64
}

var (
	firstNames = strings.Fields("Ada Amir Bea Chen Dara Émile Femi Greta Hugo Ines Jun Kofi Lena Mateo Nia Omar Priya Ravi Søren Zoë")
	syllables  = strings.Fields("al ber cas dor el fin gar hol is jen kov lam mor nak ol pet ros sun tan vic")
)

const (
	// stride is a prime above any count, so that its multiples visit each remainder once.
	stride = 2_654_435_761
	days   = 25_000
)

// person returns the key of the nth person. No two are alike.
func (d Dataset) person(n int) (first, last string, born time.Time) {
	x := (uint64(n)*stride + d.Seed%stride) % (20 * 20 * 20 * 20 * days)
	last = syllables[x/20%20] + syllables[x/400%20] + syllables[x/8000%20]
	return firstNames[x%20], strings.ToUpper(last[:1]) + last[1:], time.Date(1935, 1, 1+int(x/160_000), 0, 0, 0, 0, time.UTC)
}

func (d Dataset) phone(n int, changed bool) string {
	prefix := "+1-555"
	if changed {
		prefix = "+1-556"
	}
	return fmt.Sprintf("%s-%07d", prefix, pgdata.Random(d.Seed, n)%1e7)
}

// member returns which person the ith member is, and whether the phone is new to the table.
func (d Dataset) member(i int) (n int, changed bool) {
	if i%3 == 0 {
		return d.People + i, true
	}
	return int(uint64(i) * stride % uint64(d.People)), i%3 == 1
}

// Missing counts the members that the table lacks.
func (d Dataset) Missing() int { return (d.Members + 2) / 3 }

// Different counts the members with a new phone.
func (d Dataset) Different() int { return (d.Members + 1) / 3 }

// WriteFile writes the members as XML.
func (d Dataset) WriteFile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprint(w, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<members>\n")
	for i := range d.Members {
		n, changed := d.member(i)
		first, last, born := d.person(n)
		fmt.Fprintf(w, "  <member><firstName>%s</firstName><lastName>%s</lastName><dateOfBirth>%s</dateOfBirth><phone>%s</phone></member>\n",
			first, last, born.Format("02/01/2006"), d.phone(n, changed))
	}
	fmt.Fprint(w, "</members>\n")
	return errors.Join(w.Flush(), file.Close())
}

// people returns the table's rows, once the first so many members have been applied.
func (d Dataset) people(applied int) pgdata.Rows {
	return func(yield func([]byte) bool) {
		changes := make([]bool, d.People+applied)
		for i := range applied {
			n, changed := d.member(i)
			changes[n] = changed
		}
		var row []byte
		for n, changed := range changes {
			if n >= d.People && !changed {
				continue
			}
			first, last, born := d.person(n)
			if row = fmt.Appendf(row[:0], "%s\t%s\t%s\t%s", first, last, born.Format(time.DateOnly), d.phone(n, changed)); !yield(row) {
				return
			}
		}
	}
}

// Load creates and fills the table person.
func (d Dataset) Load(ctx context.Context, url string) error {
	return pgdata.Fill(ctx, url, `
		CREATE TABLE person (
			id bigint GENERATED ALWAYS AS IDENTITY,
			first_name text NOT NULL, last_name text NOT NULL, date_of_birth date NOT NULL, phone text)`,
		"person (first_name, last_name, date_of_birth, phone)", d.people(0),
		"ALTER TABLE person ADD PRIMARY KEY (id), ADD UNIQUE (first_name, last_name, date_of_birth); ANALYZE person")
}

// Verify returns an error unless the table holds every member, and everyone else as before.
func (d Dataset) Verify(ctx context.Context, url string) error {
	return pgdata.Verify(ctx, url, "SELECT first_name, last_name, date_of_birth, phone FROM person", d.people(d.Members))
}
