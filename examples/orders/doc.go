// Package orders is the second example: orders, their lines and a product lookup in MySQL,
// against a Cassandra table that is partitioned by customer and month, with drift planted.
//
// As in the customers example, every order is a pure function of the seed and its number,
// the right answer comes from what was planted, and no part of the checker is imported.
package orders

import _ "embed" // for the schemas and the config

// Config is the example's crosscheck.yaml. It reads its URLs from ORDERS_MYSQL,
// ORDERS_CASSANDRA and CROSSCHECK_STORE.
//
//go:embed crosscheck.yaml
var Config string

//go:embed schema.sql
var mysqlSchema string

//go:embed schema.cql
var cassandraSchema string
