package customers

import (
	"context"
	"database/sql"
)

const insertDocument = "INSERT INTO customer_json (customer_id, customer_json) VALUES (?, ?)"

// WriteSource replaces a customer's rows in MySQL, in one transaction.
// Writes to the same customer must not overlap.
func (s *Stores) WriteSource(ctx context.Context, c Customer) error {
	return s.replaceRows(ctx, c.ID, c)
}

// DeleteSource deletes a customer's rows from MySQL, in one transaction.
func (s *Stores) DeleteSource(ctx context.Context, id string) error {
	return s.replaceRows(ctx, id)
}

// WriteTarget replaces a customer's document in Cassandra.
func (s *Stores) WriteTarget(ctx context.Context, c Customer) error {
	return s.Cassandra.Query(insertDocument, c.ID, c.Document()).WithContext(ctx).Exec()
}

// DeleteTarget deletes a customer's document from Cassandra.
func (s *Stores) DeleteTarget(ctx context.Context, id string) error {
	return s.Cassandra.Query("DELETE FROM customer_json WHERE customer_id = ?", id).WithContext(ctx).Exec()
}

func (s *Stores) replaceRows(ctx context.Context, id string, with ...Customer) error {
	// This level takes no gap locks, so writers to neighbouring customers do not deadlock.
	tx, err := s.MySQL.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, t := range tables {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+t.name+" WHERE customer_id = ?", id); err != nil {
			return err
		}
		if err := t.insert(ctx, tx, with...); err != nil {
			return err
		}
	}
	return tx.Commit()
}
