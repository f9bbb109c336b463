package cassandra

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// Write times below leastWallClock, in the year 2001, are versions or milliseconds.
	leastWallClock = 1e15
	// tableTTL leaves the TTL to the table's default.
	tableTTL      = -1
	maxStatements = 10_000
)

// stamp is a cell's write time and remaining TTL, which is zero if it has none.
type stamp struct {
	time, ttl int64
	live      bool
}

// latest returns the last write time and the longest life of some cells.
func latest(stamps []stamp) (all stamp) {
	for _, s := range stamps {
		switch {
		case !s.live:
		case !all.live:
			all = s
		case s.ttl == 0 || all.ttl == 0:
			all.time, all.ttl = max(all.time, s.time), 0
		default:
			all.time, all.ttl = max(all.time, s.time), max(all.ttl, s.ttl)
		}
	}
	return all
}

// mutation is the statements of one write.
type mutation struct {
	*writer
	write *readers.Write
	// stamps holds, for each timed column, its cell's stamp or its elements'.
	stamps map[string][]stamp
	newest stamp
	// fresh stamps a cell that has no live predecessor.
	fresh stamp
	// key holds the primary key's terms, and keyArgs their values.
	key     []string
	keyArgs []any

	statements []gocql.BatchEntry
	token      int64
	// appends is set if a list gets elements, which a second sending would double.
	appends bool
	refusal string
}

func (w *writer) mutate(write *readers.Write) *mutation {
	m := &mutation{writer: w, write: write}
	m.readStamps()
	var cells []cell
	for i, position := range w.address {
		c := w.root.source.columns[i]
		value := m.bytes(c.name, c.codec, &write.Row()[w.shape.Address[position]])
		if value == nil {
			value = cell{} // A key that reads as null is stored empty.
		}
		cells, m.key = append(cells, value), append(m.key, term(c.codec, value, &m.keyArgs))
	}
	m.token = w.root.source.token(cells)
	switch write.Action {
	case readers.Insert:
		m.insert(write.Columns)
	case readers.Update:
		m.update()
	case readers.Delete:
		m.delete()
	}
	if len(m.statements) > maxStatements {
		m.refuse("over %d elements of the row differ", maxStatements)
	}
	return m
}

func (m *mutation) refuse(format string, args ...any) {
	if m.refusal == "" {
		m.refusal = fmt.Sprintf(format, args...)
	}
}

func (m *mutation) bytes(name string, c *codec, v *model.Value) cell {
	value, ok := c.stored(v)
	if !ok {
		m.refuse("column %s (%s) cannot hold the value", name, c.name)
	}
	return value
}

func (m *mutation) readStamps() {
	m.stamps = map[string][]stamp{}
	for i, pair := range slices.Collect(slices.Chunk(m.write.Version().Items, 2)) {
		c := m.timed[i]
		times, ttls := []cell{pair[0].B}, []cell{pair[1].B}
		if c.multiCell() {
			times, ttls = elements(pair[0].B), elements(pair[1].B)
		}
		stamps := make([]stamp, len(times))
		for j, written := range times {
			if stamps[j] = (stamp{time: signed(written), live: len(written) > 0}); j < len(ttls) {
				stamps[j].ttl = signed(ttls[j])
			}
		}
		m.stamps[c.name], m.newest = stamps, latest([]stamp{m.newest, latest(stamps)})
	}
	m.fresh = stamp{time: m.write.Early.UnixMicro(), ttl: tableTTL}
	if m.newest.live {
		m.fresh.ttl = m.newest.ttl
		if m.newest.time < leastWallClock { // The time of day would hide all that the application writes next.
			m.fresh.time = m.newest.time + 1
		}
	}
	if m.write.TTL > 0 {
		m.fresh.ttl = int64((m.write.TTL + time.Second - 1) / time.Second)
	}
}

// after returns the stamp that replaces a cell, and loses to any later write of it.
func (m *mutation) after(old stamp) stamp {
	if !old.live {
		return m.fresh
	}
	if old.time == math.MaxInt64 {
		m.refuse("the row has the last write time that there is")
	}
	if asOf := m.write.AsOf; !asOf.IsZero() && old.time > asOf.UnixMicro() {
		m.refuse("the target was written after %s, which is as far as the source's file or listing goes", asOf.UTC().Format(time.RFC3339))
	}
	return stamp{time: old.time + 1, ttl: old.ttl}
}

func (s stamp) using() (string, []any) {
	if s.ttl == tableTTL {
		return " USING TIMESTAMP ?", []any{s.time}
	}
	return " USING TIMESTAMP ? AND TTL ?", []any{s.time, s.ttl}
}

func (m *mutation) add(cql string, args ...[]any) {
	m.statements = append(m.statements, gocql.BatchEntry{Stmt: cql, Args: slices.Concat(args...)})
}

func (m *mutation) where() string {
	conditions := make([]string, len(m.key))
	for i, term := range m.key {
		conditions[i] = identifier(m.root.source.columns[i].name) + " = " + term
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func (m *mutation) column(i int) column { return m.root.source.columns[m.root.columns[i]] }

// insert leaves out what is null, which would only be a tombstone.
func (m *mutation) insert(columns []int) {
	src := m.root.source
	written, terms, args := slices.Clone(src.columns[:src.key]), slices.Clone(m.key), slices.Clone(m.keyArgs)
	for _, i := range columns {
		if c, v := m.column(i), &m.write.New[i]; !slices.Contains(m.shape.Address, i) && !c.vacant(v) {
			written, terms = append(written, c), append(terms, term(c.codec, m.bytes(c.name, c.codec, v), &args))
			m.appends = m.appends || c.multiCell() && c.wire == gocql.TypeList
		}
	}
	using, when := m.fresh.using()
	m.add("INSERT INTO "+src.table+" ("+names(written)+") VALUES ("+strings.Join(terms, ", ")+")"+using, args, when)
}

// vacant reports whether a value leaves no cell.
func (c *codec) vacant(v *model.Value) bool {
	return v.Kind == model.Null || c.multiCell() && len(v.Items) == 0
}

// delete cannot see when the row's marker was written, nor a blind column.
func (m *mutation) delete() {
	for _, name := range m.write.Uncopied {
		if stamps, timed := m.stamps[name]; !timed || latest(stamps).live {
			m.refuse("%s", readers.WhyUncopied(name))
		}
	}
	at := m.after(m.newest).time
	if m.blind {
		at = max(at, m.fresh.time)
	}
	m.add("DELETE FROM "+m.root.source.table+" USING TIMESTAMP ?"+m.where(), []any{at}, m.keyArgs)
}

// update writes no row marker, which could outlive the row's cells, unless the row
// would otherwise vanish with its last cell.
func (m *mutation) update() {
	for _, i := range m.write.Columns {
		c, old, next := m.column(i), &m.write.Old[i], &m.write.New[i]
		switch {
		case !c.multiCell():
			m.set(identifier(c.name), c.codec, m.bytes(c.name, c.codec, next), latest(m.stamps[c.name]))
		case c.wire == gocql.TypeList:
			// Overwriting deletes what is older than the new elements: exactly those that were read.
			m.needsStamps(c, len(old.Items) > 0)
			m.set(identifier(c.name), c.codec, m.bytes(c.name, c.codec, next), latest(m.stamps[c.name]))
			m.appends = true
		case c.wire == gocql.TypeUDT:
			m.updateFields(c, old, next)
		default:
			m.updateElements(c, old, next)
		}
	}
	for i := range m.write.New {
		if !slices.Contains(m.shape.Address, i) && !m.column(i).vacant(&m.write.New[i]) {
			return
		}
	}
	m.insert(nil)
}

func (m *mutation) needsStamps(c column, replaces bool) {
	if _, timed := m.stamps[c.name]; replaces && !timed {
		m.refuse("before Cassandra 5.0, the write time and TTL of %s, which is not frozen, cannot be read", c.name)
	}
}

func (m *mutation) set(target string, c *codec, value cell, old stamp) {
	var args []any
	assignment := target + " = " + term(c, value, &args)
	m.assign(assignment, args, m.after(old))
}

func (m *mutation) assign(assignment string, args []any, at stamp) {
	using, when := at.using()
	m.add("UPDATE "+m.root.source.table+using+" SET "+assignment+m.where(), when, args, m.keyArgs)
}

// stampAt returns the stamp of a collection's element, or of a UDT's field.
func (m *mutation) stampAt(c column, i int) stamp {
	if stamps := m.stamps[c.name]; i < len(stamps) {
		return stamps[i]
	}
	return stamp{}
}

func (m *mutation) updateFields(c column, old, next *model.Value) {
	for i, field := range c.inner {
		before, _ := field.stored(c.field(old, i))
		if value := m.bytes(c.name, field, c.field(next, i)); !bytes.Equal(before, value) || (before == nil) != (value == nil) {
			m.needsStamps(c, before != nil)
			m.set(identifier(c.name)+"."+identifier(string(c.fields[i].B)), field, value, m.stampAt(c, i))
		}
	}
}

// updateElements touches only the elements of a set or a map that differ, so that the
// others keep their write times and TTLs.
func (m *mutation) updateElements(c column, old, next *model.Value) {
	m.bytes(c.name, c.codec, next)
	entries := func(v *model.Value) (all [][]cell) {
		for entry := range slices.Chunk(v.Items, len(c.inner)) {
			cells := make([]cell, len(entry))
			for i := range entry {
				cells[i] = m.bytes(c.name, c.inner[i], &entry[i])
			}
			all = append(all, cells)
		}
		return all
	}
	change := func(operator string, entry []cell, at stamp) {
		name := identifier(c.name)
		m.assign(name+" = "+name+operator+"?", []any{bound(collection(1, entry))}, at)
	}
	before, stays, position := entries(old), map[int]bool{}, map[string]int{}
	for i, entry := range before {
		position[string(entry[0])] = i
	}
	added := m.fresh
	if siblings := latest(m.stamps[c.name]); siblings.live {
		added.ttl = siblings.ttl
	}
	for _, entry := range entries(next) {
		i, stored := position[string(entry[0])]
		if !stored {
			change(" + ", entry, added)
		} else if stays[i] = true; !bytes.Equal(entry[len(entry)-1], before[i][len(entry)-1]) {
			m.needsStamps(c, true)
			change(" + ", entry, m.after(m.stampAt(c, i)))
		}
	}
	for i, entry := range before {
		if !stays[i] {
			m.needsStamps(c, true)
			change(" - ", entry[:1], m.after(m.stampAt(c, i)))
		}
	}
}
