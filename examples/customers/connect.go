package customers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/gocql/gocql"

	"crosscheck/internal/testenv/dial"
)

// Stores are connections to the example's two sides. They are safe for concurrent use.
type Stores struct {
	MySQL     *sql.DB
	Cassandra *gocql.Session

	keyspace string
}

// Connect opens both sides, and creates the database and the keyspace that the URLs name if they are absent.
func Connect(ctx context.Context, mysqlURL, cassandraURL string) (*Stores, error) {
	db, err := connectMySQL(ctx, mysqlURL)
	if err != nil {
		return nil, fmt.Errorf("connect to MySQL: %w", err)
	}
	session, keyspace, err := connectCassandra(ctx, cassandraURL)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connect to Cassandra: %w", err)
	}
	return &Stores{MySQL: db, Cassandra: session, keyspace: keyspace}, nil
}

// Close closes both sides.
func (s *Stores) Close() {
	_ = s.MySQL.Close()
	s.Cassandra.Close()
}

func connectMySQL(ctx context.Context, url string) (*sql.DB, error) {
	config, err := dial.MySQL(url)
	if err != nil {
		return nil, err
	}
	if config.DBName == "" {
		return nil, errors.New("the URL names no database")
	}
	if err := createDatabase(ctx, config.Clone()); err != nil {
		return nil, err
	}
	config.InterpolateParams = true
	return openMySQL(config)
}

func createDatabase(ctx context.Context, config *mysql.Config) error {
	name := strings.ReplaceAll(config.DBName, "`", "``")
	config.DBName = ""
	db, err := openMySQL(config)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	_, err = db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS `"+name+"`")
	return err
}

func openMySQL(config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(16)
	return db, nil
}

func connectCassandra(ctx context.Context, url string) (session *gocql.Session, keyspace string, err error) {
	cluster, err := dial.Cassandra(url)
	if err != nil {
		return nil, "", err
	}
	if cluster.Keyspace == "" {
		return nil, "", errors.New("the URL names no keyspace")
	}
	if err := createKeyspace(ctx, *cluster); err != nil {
		return nil, "", err
	}
	session, err = cluster.CreateSession()
	return session, cluster.Keyspace, err
}

func createKeyspace(ctx context.Context, cluster gocql.ClusterConfig) error {
	name := cluster.Keyspace
	cluster.Keyspace = ""
	session, err := cluster.CreateSession()
	if err != nil {
		return err
	}
	defer session.Close()
	return dial.CreateKeyspace(ctx, session, name)
}
