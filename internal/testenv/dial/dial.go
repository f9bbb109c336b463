// Package dial turns the URLs of test and example servers into driver settings.
// It shares no code with the readers, so that a fault in them cannot hide in the data that tests them.
package dial

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/gocql/gocql"
)

// CAVariable names a PEM file. When it is set, connections use TLS verified against that file.
const CAVariable = "CROSSCHECK_TEST_CA"

// MySQL returns the settings for mysql://[user[:password]@]host[:port][/database].
// Sessions use utf8mb4 and UTC, take several statements at once, and accept zero dates.
func MySQL(rawURL string) (*mysql.Config, error) {
	server, err := parse(rawURL, "mysql", "3306")
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName = "tcp", server.address, server.database
	config.User, config.Passwd = cmp.Or(server.user, "root"), server.password
	config.TLS = server.tls
	config.Timeout = 10 * time.Second
	config.MultiStatements = true
	config.Params = map[string]string{"time_zone": "'+00:00'", "sql_mode": "'NO_ENGINE_SUBSTITUTION,ALLOW_INVALID_DATES'"}
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

// Cassandra returns the settings for cassandra://[user:password@]host[:port][/keyspace].
func Cassandra(rawURL string) (*gocql.ClusterConfig, error) {
	server, err := parse(rawURL, "cassandra", "9042")
	if err != nil {
		return nil, err
	}
	cluster := gocql.NewCluster(server.address)
	cluster.Keyspace = server.database
	cluster.ProtoVersion = 4
	cluster.Consistency = gocql.Quorum
	cluster.NumConns = 1
	cluster.ReconnectInterval = time.Second
	cluster.Logger = log.New(io.Discard, "", 0)
	cluster.Timeout, cluster.ConnectTimeout = 2*time.Minute, 30*time.Second
	cluster.Events.DisableSchemaEvents = true
	// Behind a port mapping, the address that a node gives for itself is out of reach.
	cluster.DisableInitialHostLookup = true
	if server.user != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: server.user, Password: server.password}
	}
	if server.tls != nil {
		cluster.SslOpts = &gocql.SslOptions{Config: server.tls, EnableHostVerification: true}
	}
	return cluster, nil
}

type server struct {
	address, user, password, database string
	tls                               *tls.Config
}

func parse(rawURL, scheme, defaultPort string) (server, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != scheme || u.Hostname() == "" {
		// The parser's error would repeat the URL, password and all.
		return server{}, fmt.Errorf("the URL is not of the form %s://user:password@host:port/name", scheme)
	}
	s := server{
		address:  net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)),
		user:     u.User.Username(),
		database: strings.TrimPrefix(u.Path, "/"),
	}
	s.password, _ = u.User.Password()
	if file := os.Getenv(CAVariable); file != "" {
		s.tls, err = verifiedTLS(file, u.Hostname())
	}
	return s, err
}

func verifiedTLS(caFile, host string) (*tls.Config, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", CAVariable, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New(CAVariable + ": no certificate in " + caFile)
	}
	return &tls.Config{RootCAs: roots, ServerName: host, MinVersion: tls.VersionTLS12}, nil
}
