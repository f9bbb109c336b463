package data

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"crosscheck/examples/customers"
)

// noise returns a number that looks random, and is the same for the same row and salt.
func noise(i, salt int) uint64 {
	return xxh3.HashSeed(binary.LittleEndian.AppendUint64(nil, uint64(i)), uint64(salt))
}

func moment(i, salt int) time.Time {
	return customers.Start.Add(time.Duration(noise(i, salt) % uint64(customers.Span)))
}

func textColumn(name string, salt int) column {
	return column{name: name, model: "text", sql: "VARCHAR(40)", cql: "text",
		value: func(i int) any { return "text " + strconv.FormatUint(noise(i, salt), 36) }}
}

func intColumn(name string, value func(i int) int64) column {
	return column{name: name, model: "int", sql: "BIGINT", cql: "bigint", value: func(i int) any { return value(i) }}
}

func numberColumn(name string, salt int) column {
	return intColumn(name, func(i int) int64 { return int64(noise(i, salt) % 1_000_000) })
}

func floatColumn(name string, salt int) column {
	return column{name: name, model: "float", sql: "DOUBLE", cql: "double",
		value: func(i int) any { return float64(noise(i, salt)%1_000_000) / 100 }}
}

func timeColumn(name string, salt int) column {
	return column{name: name, model: "timestamp", sql: "DATETIME(3)", cql: "timestamp",
		value: func(i int) any { return moment(i, salt).Truncate(time.Millisecond) }}
}

func boolColumn(name string, salt int) column {
	return column{name: name, model: "bool", sql: "BOOL", cql: "boolean", value: func(i int) any { return noise(i, salt)%2 == 0 }}
}

var denseKey = intColumn("id", func(i int) int64 { return int64(i) + 1 })

// narrow returns a flat shape with a few ordinary columns, and any others.
func narrow(name string, count int, key []column, others ...column) shape {
	columns := append([]column{numberColumn("amount", 1), timeColumn("created", 2)}, others...)
	return shape{name: name, count: count, slice: slice, root: table{name: "item", key: key, columns: columns, perBatch: 10}}
}

// Columns returns one flat table of 100 columns.
func Columns(count int) *Set {
	kinds := []func(string, int) column{textColumn, numberColumn, timeColumn, textColumn, floatColumn, numberColumn, boolColumn}
	s := narrow("columns", count, []column{denseKey})
	for n := len(s.root.all()); n < 100; n++ {
		s.root.columns = append(s.root.columns, kinds[n%len(kinds)](fmt.Sprint("c", n), n))
	}
	s.slice, s.root.perBatch = 1000, 2
	return s.set()
}

// SparseKeys returns integer keys in clumps, ever further apart.
func SparseKeys(count int) *Set {
	key := intColumn("id", func(i int) int64 {
		clump := int64(i / 700)
		return clump*clump*clump*1_000_000 + int64(i%700)*100 + int64(noise(i, 0)%100)
	})
	return narrow("sparse", count, []column{key}).set()
}

// UUIDKeys returns random keys, which MySQL holds as binary.
func UUIDKeys(count int) *Set {
	id := func(i int) uuid.UUID { return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, i)) }
	s := narrow("uuid", count, []column{{name: "id", model: "uuid", sql: "BINARY(16)", cql: "uuid",
		value: func(i int) any { return new(id(i))[:] }}})
	s.keyText = func(i int) string { return id(i).String() }
	return s.set()
}

// CompositeKeys returns keys of a tenant and a code, with a Cassandra partition for each tenant.
func CompositeKeys(count int) *Set {
	tenant, code := intColumn("tenant", func(i int) int64 { return int64(i / 20) }), textColumn("code", 3)
	s := narrow("composite", count, []column{tenant, code})
	s.keyText = func(i int) string { return fmt.Sprintf("[%d,%q]", tenant.value(i), code.value(i)) }
	return s.set()
}

// Rounded returns times that MySQL holds in microseconds, and Cassandra rounded to milliseconds.
func Rounded(count int) *Set {
	exact := func(i int) time.Time { return moment(i, 3).Truncate(time.Microsecond) }
	return narrow("rounded", count, []column{denseKey}, column{name: "seen", model: "timestamp", sql: "DATETIME(6)", cql: "timestamp",
		value:  func(i int) any { return exact(i) },
		copied: func(i int) any { return exact(i).Round(time.Millisecond) }}).set()
}

// Tolerance returns numbers that nearly all differ, but by less than their tolerance.
func Tolerance(count int) *Set {
	score := floatColumn("score", 3)
	score.model = "{type: float, tolerance: 0.01}"
	score.copied = func(i int) any { return score.value(i).(float64) + float64(noise(i, 4)%1800)/100_000 - 0.009 }
	return narrow("tolerance", count, []column{denseKey}, score).set()
}

// Documents returns JSON documents of 100 kB. MySQL respells them, so only their meaning is the same.
func Documents(count int) *Set {
	document := func(i int) any {
		var text strings.Builder
		text.WriteString(`{"events":[`)
		for n := 0; text.Len() < 100_000; n++ {
			r := noise(i, n)
			fmt.Fprintf(&text, `{"sequence":%d,"note":"event %x of the day","ok":%t,"tags":["t%d","u%d"]},`, n, r, r%2 == 0, r%97, r%89)
		}
		return text.String() + "null]}"
	}
	s := narrow("documents", count, []column{denseKey}, column{name: "body", model: "json", sql: "JSON", cql: "text", value: document})
	s.slice, s.root.perBatch = 20, 1
	return s.set()
}

// Children returns a few entities, each with so many child rows on both sides. One child differs.
func Children(each int) *Set {
	s := narrow("children", 6, []column{denseKey})
	parent := intColumn("id", func(i int) int64 { return int64(i/each) + 1 })
	position := intColumn("line", func(i int) int64 { return int64(i % each) })
	s.child = &table{name: "part", key: []column{parent, position}, columns: []column{numberColumn("amount", 1)}, perBatch: 50}
	s.slice, s.children = 1, each
	return s.set()
}
