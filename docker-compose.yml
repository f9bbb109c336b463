# The three servers, on the same loopback ports as scripts/stack, and crosscheck serving the example.
# The servers have no passwords: this is for trying crosscheck out, not for real data.
#
#   docker compose up -d --wait mysql cassandra postgres
#   go run ./examples/customers/load
#   CROSSCHECK_TOKEN=$(openssl rand -hex 16) && export CROSSCHECK_TOKEN
#   docker compose up -d --wait crosscheck

services:
  mysql:
    image: mysql:8.4
    command: [--default-time-zone=+03:00, --max-connections=500, --skip-log-bin]
    environment:
      MYSQL_ALLOW_EMPTY_PASSWORD: "yes"
      MYSQL_DATABASE: customers
    ports: ["127.0.0.1:${STACK_MYSQL_PORT:-13306}:3306"]
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      # Over TCP, which the temporary server of the first start does not listen on.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 3s
      start_period: 2m

  cassandra:
    image: cassandra:5.0
    environment:
      MAX_HEAP_SIZE: 1G
      JVM_EXTRA_OPTS: -Dcassandra.skip_wait_for_gossip_to_settle=0 -Dcassandra.test.flush_local_schema_changes=false
    ports: ["127.0.0.1:${STACK_CASSANDRA_PORT:-19042}:9042"]
    volumes: ["cassandra:/var/lib/cassandra"]
    healthcheck:
      test: [CMD, cqlsh, -e, SELECT release_version FROM system.local]
      interval: 5s
      start_period: 3m

  postgres:
    image: postgres:18
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    ports: ["127.0.0.1:${STACK_POSTGRES_PORT:-15432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 3s
      start_period: 1m

  crosscheck:
    build: .
    environment:
      # Not required here, so that the servers can start alone. Without it, serve refuses to start.
      CROSSCHECK_TOKEN: ${CROSSCHECK_TOKEN:-}
      CROSSCHECK_STORE: postgres://postgres@postgres:5432/postgres?sslmode=disable
      CUSTOMERS_MYSQL: mysql://root@mysql:3306/customers
      CUSTOMERS_CASSANDRA: cassandra://cassandra:9042/customers
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./examples/customers/crosscheck.yaml:/etc/crosscheck/crosscheck.yaml:ro"]
    depends_on:
      mysql: {condition: service_healthy}
      cassandra: {condition: service_healthy}
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 5s
      start_period: 30s

volumes:
  mysql:
  cassandra:
  postgres:
