// Package customers is the example data set: customers in three MySQL tables, and the same
// customers as JSON documents in Cassandra, with drift planted between the two.
//
// Every customer is a pure function of the seed and its number. So any count loads in constant
// memory, and the right answer comes from what was planted, not from comparing anything.
// The package imports no part of the checker.
package customers

import _ "embed" // for the schemas and the config

// Config is the example's crosscheck.yaml. It reads its URLs from CUSTOMERS_MYSQL,
// CUSTOMERS_CASSANDRA and CROSSCHECK_STORE.
//
//go:embed crosscheck.yaml
var Config string

//go:embed schema.sql
var mysqlSchema string

//go:embed schema.cql
var cassandraSchema string
