// Package config reads crosscheck.yaml, and refuses what is wrong with it as far
// as that can be told without a database.
package config

import (
	"errors"
	"time"

	"crosscheck/model"
	"crosscheck/readers"
)

// Config is a loaded config file, with every default applied.
type Config struct {
	File        string
	Store       Store
	Connections map[string]*Connection
	Checks      []*Check // In file order.
	Webhook     *Webhook // Nil if there is none.
}

// Check returns the check of that name. Its error names the checks that there are.
func (c *Config) Check(name string) (*Check, error) {
	names := make([]string, len(c.Checks))
	for i, check := range c.Checks {
		if check.Name == name {
			return check, nil
		}
		names[i] = check.Name
	}
	return nil, errors.New(unknown("check", name, names))
}

// Store says where runs and discrepancies are kept.
type Store struct {
	// URL is a connection string for pgx, with the password and TLS settings. It is
	// never printed. It is empty for the private Postgres.
	URL string
	// Retention bounds the history of runs and resolved discrepancies.
	Retention time.Duration
}

// Webhook is told when a run fails or opens discrepancies.
type Webhook struct {
	URL string // Never printed: such URLs hold a secret.
}

// The kinds of store that a Connection can reach.
const (
	MySQL     = "mysql"
	Cassandra = "cassandra"
	Postgres  = "postgres"
	HTTP      = "http"
	// File is the driver, and Files the name, of the connection that a source with
	// `file` has without declaring it.
	File  = "file"
	Files = "(files)"
)

// Connection is a database that checks read.
type Connection struct {
	At     Pos
	Name   string
	Driver string
	readers.Options
	// MaxRowsPerSecond holds across all workers. Zero means no limit.
	MaxRowsPerSecond int
	// API is set for HTTP. Of the Options, only TLS and MaxConnections then apply.
	API *API
}

// Check is one comparison. Its JSON form is what a run stores as its plan: it
// holds whatever decides a verdict, and no secret.
type Check struct {
	At     Pos         `json:"-"`
	Name   string      `json:"name"`
	Model  model.Model `json:"model"`
	Source Side        `json:"source"`
	Target Side        `json:"target"`
	Extras bool        `json:"extras"`

	Settle        time.Duration `json:"-"`
	Schedule      *Schedule     `json:"-"` // Nil if there is none.
	SweepSchedule *Schedule     `json:"-"`
	Lag           time.Duration `json:"-"`
	Overlap       time.Duration `json:"-"`
}

// Side says how one database holds the entities. Its Entry holds Table, Changed,
// Where, Zone and Map.
type Side struct {
	Entry
	Connection string   `json:"connection"`
	Scope      []Scope  `json:"scope,omitempty"`
	Locate     []Locate `json:"locate,omitempty"`
	TTL        *TTL     `json:"ttl,omitempty"`
	Fold       *Fold    `json:"fold,omitempty"`
	// Feed is set for a file or an HTTP listing, which Table then only names. A run's
	// plan has none: there, Table is the copy that was staged in the store.
	Feed *Feed `json:"-"`
}

// Entry says where a field's value is. A bare path is an Entry with only From.
type Entry struct {
	At   Pos    `json:"-"`
	From string `json:"from,omitempty"`
	SQL  string `json:"sql,omitempty"`

	Table   string   `json:"table,omitempty"`
	Join    []Join   `json:"join,omitempty"`
	Where   string   `json:"where,omitempty"`
	Changed *Entry   `json:"changed,omitempty"`
	OrderBy []string `json:"order_by,omitempty"` // Each a column, maybe followed by " desc" or " asc".
	Key     *Entry   `json:"key,omitempty"`      // Where a child row holds its key, for a map field.

	// Map holds the entries written for an object's fields, or for those of a list's
	// or map's elements. A field without one maps to the path of its own name.
	Map map[string]*Entry `json:"map,omitempty"`

	Conversions
}

// HasChanged reports whether the entry's table, or any table below it, declares `changed`.
func (e *Entry) HasChanged() bool {
	for _, child := range e.Map {
		if child.HasChanged() {
			return true
		}
	}
	return e.Changed != nil
}

// Conversions lead from a stored value to the model's, in this order: Split,
// Template, Values, then Scale, or Format and Zone.
type Conversions struct {
	Split    string             `json:"split,omitempty"`
	Template string             `json:"template,omitempty"` // Holds {} once.
	Values   map[string]*string `json:"values,omitempty"`   // Stored text to the model's; nil for null. Others pass unchanged.
	Scale    int                `json:"scale,omitempty"`
	Format   string             `json:"format,omitempty"` // epoch_s, epoch_ms, epoch_us or strftime; hex or base64 for bytes.
	Zone     string             `json:"zone,omitempty"`   // A name or an offset that LoadZone takes.
}

// Join equates a column of a table with a column of its parent.
type Join struct {
	At     Pos    `json:"-"`
	Column string `json:"column"`
	Parent string `json:"parent"`
}

// Scope admits the rows whose column holds one of the values.
type Scope struct {
	At     Pos      `json:"-"`
	Column string   `json:"column"`
	Values []string `json:"values"`
}

// Locate computes a primary-key column of the target. Entry.From names a scalar
// top-level field of the model; the conversions describe the stored column.
type Locate struct {
	Entry
	Column string `json:"column"`
}

// TTL says when the target drops an entity.
type TTL struct {
	After time.Duration `json:"after"`
	Since string        `json:"since"` // A top-level timestamp or date field.
}
