# shellcheck shell=bash
# The named stacks: their servers, versions, ports and sizes.

variants=(default compat secure cluster chaos)

# choose_variant NAME sets the variables that describe one stack.
choose_variant() {
  variant=$1
  dir=$root/$variant
  servers=(cassandra mysql postgres)
  mysql_flavor=mysql cassandra_version=5.0.9 java_version=17 secure=false
  cassandra_heap_mb=768 mysql_pool_mb=256 mysql_redo_mb=256
  local offset
  case $variant in
    default) offset=0; size_for_machine ;;
    compat) offset=1 mysql_flavor=mariadb cassandra_version=4.1.10 java_version=11 cassandra_heap_mb=1536 ;;
    secure) offset=2 secure=true ;;
    cluster) offset=3 servers=(cassandra cassandra2 cassandra3 mysql postgres) ;;
    chaos) offset=4 cassandra_heap_mb=1024 mysql_pool_mb=512 ;;
    *) die "no stack is named '$variant': STACK is one of ${variants[*]}" ;;
  esac
  choose_ports "$offset"
}

choose_ports() {
  local by=${STACK_PORT_SHIFT:-0}
  [[ $by =~ ^(0|[1-9][0-9]{0,3})$ ]] || die "STACK_PORT_SHIFT is '$by': it must be a number from 0 to 9999"
  mysql_port=$((13306 + by + $1))
  cassandra_port=$((19042 + by + $1))
  postgres_port=$((15432 + by + $1))
  gossip_port=$((17020 + by + $1))
  jmx_port=$((17150 + by + 3 * $1))
}

# size_for_machine gives the default stack room for benchmarks where memory allows.
size_for_machine() {
  local mb
  mb=$(memory_mb)
  if ((mb >= 15000)); then
    cassandra_heap_mb=4096 mysql_pool_mb=4096 mysql_redo_mb=2048
  elif ((mb >= 7000)); then
    cassandra_heap_mb=2048 mysql_pool_mb=1024 mysql_redo_mb=512
  fi
}

# memory_mb prints the machine's memory, or the container's limit if that is less.
memory_mb() {
  local bytes limit
  bytes=$(sysctl -n hw.memsize 2>/dev/null) || bytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE)))
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || limit=max
  if [[ $limit != max ]] && ((limit < bytes)); then bytes=$limit; fi
  echo $((bytes / 1048576))
}

# kind_of SERVER prints mysql, cassandra or postgres.
kind_of() { echo "${1%[0-9]}"; }

# node_of SERVER prints a Cassandra node's number, and 1 for any other server.
node_of() { if [[ $1 == *[0-9] ]]; then echo "${1: -1}"; else echo 1; fi; }

host_of() { echo "127.0.0.$(node_of "$1")"; }

port_of() {
  case $(kind_of "$1") in
    mysql) echo "$mysql_port" ;;
    cassandra) echo "$cassandra_port" ;;
    postgres) echo "$postgres_port" ;;
  esac
}

address_of() { echo "$(host_of "$1"):$(port_of "$1")"; }
