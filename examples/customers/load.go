package customers

import (
	"context"
	"fmt"
	"strings"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
)

const (
	customersPerInsert = 1000
	// documentsPerBatch keeps a batch under the 5 KiB at which Cassandra logs a warning.
	documentsPerBatch = 6
	cassandraWriters  = 32
)

// Load replaces the example's tables on both sides with this dataset.
// It creates the database and the keyspace if they are absent.
func (d Dataset) Load(ctx context.Context, mysqlURL, cassandraURL string) error {
	stores, err := Connect(ctx, mysqlURL, cassandraURL)
	if err != nil {
		return err
	}
	defer stores.Close()
	return stores.Load(ctx, d)
}

// Load replaces the example's tables on both sides with a dataset.
func (s *Stores) Load(ctx context.Context, d Dataset) error {
	if err := d.Validate(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.loadMySQL(ctx, d) })
	group.Go(func() error { return s.loadCassandra(ctx, d) })
	return group.Wait()
}

// loadMySQL builds the indexes last, which is quicker than keeping them up to date.
func (s *Stores) loadMySQL(ctx context.Context, d Dataset) error {
	firstIndex := strings.Index(mysqlSchema, "CREATE INDEX")
	createTables := mysqlSchema[:strings.LastIndex(mysqlSchema[:firstIndex], ";")]
	if _, err := s.MySQL.ExecContext(ctx, "DROP TABLE IF EXISTS "+tableNames+";\n"+createTables); err != nil {
		return fmt.Errorf("create MySQL's tables: %w", err)
	}
	for first := 0; first < d.Count; first += customersPerInsert {
		if err := s.insertRows(ctx, d.sourceRange(first, min(first+customersPerInsert, d.Count))); err != nil {
			return err
		}
	}
	if _, err := s.MySQL.ExecContext(ctx, mysqlSchema[firstIndex:]+"ANALYZE TABLE "+tableNames); err != nil {
		return fmt.Errorf("index MySQL's tables: %w", err)
	}
	return nil
}

func (d Dataset) sourceRange(first, end int) []Customer {
	customers := make([]Customer, 0, end-first)
	for i := first; i < end; i++ {
		if d.Fault(i) != ExtraDocument {
			customers = append(customers, d.Customer(i))
		}
	}
	return customers
}

// insertRows has one writer for each table. More would insert out of key order, and leave pages half full.
func (s *Stores) insertRows(ctx context.Context, customers []Customer) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range tables {
		group.Go(func() error { return t.insert(ctx, s.MySQL, customers...) })
	}
	return group.Wait()
}

func (s *Stores) loadCassandra(ctx context.Context, d Dataset) error {
	for _, statement := range []string{"DROP TABLE IF EXISTS customer_json", cassandraSchema} {
		if err := s.Cassandra.Query(statement).WithContext(ctx).Exec(); err != nil {
			return fmt.Errorf("create Cassandra's table: %w", err)
		}
	}
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(cassandraWriters)
	for first := 0; first < d.Count && writing.Err() == nil; first += documentsPerBatch {
		group.Go(func() error { return s.insertDocuments(writing, d, first, min(first+documentsPerBatch, d.Count)) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("write customer_json: %w", err)
	}
	return ctx.Err()
}

func (s *Stores) insertDocuments(ctx context.Context, d Dataset, first, end int) error {
	batch := s.Cassandra.NewBatch(gocql.UnloggedBatch).WithContext(ctx)
	for i := first; i < end; i++ {
		if document, ok := d.Document(i); ok {
			batch.Query(insertDocument, ID(i), document)
		}
	}
	if batch.Size() == 0 {
		return nil
	}
	return s.Cassandra.ExecuteBatch(batch)
}
