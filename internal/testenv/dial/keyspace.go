package dial

import (
	"context"
	"fmt"

	"github.com/gocql/gocql"
)

// CreateKeyspace creates a keyspace, unless it exists, with a replica on each of up to three nodes.
func CreateKeyspace(ctx context.Context, session *gocql.Session, name string) error {
	var peers int
	if err := session.Query("SELECT COUNT(*) FROM system.peers").WithContext(ctx).Scan(&peers); err != nil {
		return err
	}
	const create = `CREATE KEYSPACE IF NOT EXISTS %q WITH replication = {'class': 'SimpleStrategy', 'replication_factor': %d}`
	return session.Query(fmt.Sprintf(create, name, min(peers+1, 3))).WithContext(ctx).Exec()
}
