package job

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/readers"
	"crosscheck/readers/cassandra"
	"crosscheck/readers/mysql"
	"crosscheck/readers/postgres"
	"crosscheck/readers/staged"
)

var drivers = map[string]func(context.Context, readers.Options) (readers.Store, error){
	config.MySQL:     mysql.Open,
	config.Cassandra: cassandra.Open,
	config.Postgres:  postgres.Open,
}

// Databases opens a config's connections as they are needed, and shares each among
// all runs of the process. It is safe for concurrent use.
type Databases struct {
	// Patience is how long a database may be down before it fails a run.
	Patience time.Duration
	// OpenStore, if set, is called when a file or a listing must be staged and no Engine has brought a store.
	OpenStore func(context.Context) (*store.Store, error)
	// Log, if set, hears of each staging, which can take a while.
	Log *slog.Logger

	config  *config.Config
	store   *store.Store // Nil until an Engine uses them.
	storeMu sync.Mutex
	opening singleflight.Group
	mu      sync.Mutex
	open    map[string]*database
}

// database is an open connection.
type database struct {
	readers.Store
	*config.Connection
	gate gate
}

// NewDatabases returns Databases with none open.
func NewDatabases(cfg *config.Config) *Databases {
	return &Databases{Patience: DefaultPatience, config: cfg, open: map[string]*database{}}
}

// Store returns the connection of this name.
func (d *Databases) Store(ctx context.Context, name string) (readers.Store, error) {
	db, err := d.get(ctx, name)
	if err != nil {
		return nil, err
	}
	return db.Store, nil
}

// Connect starts to open a check's connections, while the caller does other things.
func (d *Databases) Connect(ctx context.Context, check *config.Check) {
	for _, name := range []string{check.Source.Connection, check.Target.Connection} {
		if !d.connection(name).Staged() { // That one needs the store, which the caller is about to open.
			go d.get(ctx, name) //nolint:errcheck // Whoever needs the connection gets the error.
		}
	}
}

func (d *Databases) get(ctx context.Context, name string) (*database, error) {
	// Others may come to wait for the same attempt, so it outlives its caller's context.
	opened := d.opening.DoChan(name, func() (any, error) { return d.connect(context.WithoutCancel(ctx), name) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-opened:
		db, _ := result.Val.(*database)
		return db, result.Err
	}
}

func (d *Databases) connect(ctx context.Context, name string) (*database, error) {
	d.mu.Lock()
	db := d.open[name]
	d.mu.Unlock()
	if db != nil {
		return db, nil
	}
	connection := d.connection(name)
	s, err := d.dial(ctx, connection)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", name, err)
	}
	db = &database{Store: s, Connection: connection}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open == nil {
		s.Close()
		return nil, context.Canceled
	}
	d.open[name] = db
	return db, nil
}

// connection returns a connection of the config. Any process can read what was staged, declared or not.
func (d *Databases) connection(name string) *config.Connection {
	if name == config.Files {
		return config.FilesConnection()
	}
	return d.config.Connections[name]
}

func (d *Databases) dial(ctx context.Context, connection *config.Connection) (readers.Store, error) {
	if !connection.Staged() {
		return drivers[connection.Driver](ctx, connection.Options)
	}
	s, err := d.stateStore(ctx)
	if err != nil {
		return nil, err
	}
	return staged.Open(ctx, s.Pool)
}

// connectionTo returns the name of a connection to the database with this Identity, or "".
func (d *Databases) connectionTo(database, preferred string) (found string) {
	if database == config.StagedIdentity {
		found = config.Files
	}
	for name, connection := range d.config.Connections {
		if connection.Identity() == database && (found == "" || name == preferred) {
			found = name
		}
	}
	return found
}

// Close closes the connections.
func (d *Databases) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, db := range d.open {
		db.Close()
	}
	d.open = nil
}
