# shellcheck shell=bash
# The commands of scripts/stack.

# lock lets one command at a time change this stack.
lock() { hold "$dir/lock"; }

# choose_servers [SERVER...] sets chosen to the named servers, or to all.
choose_servers() {
  local server
  [[ $# != 0 ]] || set -- "${servers[@]}"
  for server; do
    [[ " ${servers[*]} " == *" $server "* ]] || die "the $variant stack has no server '$server', only: ${servers[*]}"
  done
  chosen=("$@")
}

stack_up() {
  local server starting=()
  choose_servers "$@"
  choose_runner
  if in_compose; then compose up -d --wait "${chosen[@]}"; return; fi
  for server in "${chosen[@]}"; do running "$server" || require_free_port "$server"; done
  if $secure; then tls_install; fi
  for server in "${chosen[@]}"; do
    if running "$server"; then continue; fi
    start_server "$server"
    starting+=("$server")
  done
  for server in "${chosen[@]}"; do await "$server"; done
  if [[ $variant == cluster && ${#starting[@]} != 0 ]]; then await_ring; fi
  say "$variant is up:$(for server in "${chosen[@]}"; do printf ' %s %s' "$server" "$(address_of "$server")"; done)"
}

require_free_port() {
  if listening "$1"; then
    die "$(address_of "$1"), the port for $1, is held by a program that this checkout did not start:" \
      "stop that program, or move this stack's ports with STACK_PORT_SHIFT=$((${STACK_PORT_SHIFT:-0} + 100))"
  fi
}

start_server() {
  "$(kind_of "$1")_install"
  say "starting $1"
  "$(kind_of "$1")_start" "$1"
}

stack_down() {
  local server
  choose_servers "$@"
  if in_compose; then compose stop "${chosen[@]}"; return; fi
  for server in "${chosen[@]}"; do ask_to_stop "$server"; done
  for server in "${chosen[@]}"; do await_stop "$server"; done
}

# stack_status fails unless every server runs.
stack_status() {
  local server state result=0
  if in_compose; then compose ps; return; fi
  for server in "${servers[@]}"; do
    if running "$server"; then state="running, pid $(pid_of "$server")"; else state=stopped result=1; fi
    printf '%-11s %-16s %s\n' "$server" "$(address_of "$server")" "$state"
  done
  return "$result"
}

stack_env() {
  local mysql=root@ cassandra='' postgres=postgres@ ssl=sslmode=disable ca=''
  if $secure; then
    mysql=root:$mysql_password@ cassandra=cassandra:$cassandra_password@ postgres=postgres:$postgres_password@
    ca=$dir/tls/ca.pem ssl="sslmode=verify-full&sslrootcert=${dir// /%20}/tls/ca.pem"
  fi
  print_export CROSSCHECK_TEST_MYSQL "mysql://$mysql$(address_of mysql)"
  print_export CROSSCHECK_TEST_CASSANDRA "cassandra://$cassandra$(address_of cassandra)"
  print_export CROSSCHECK_TEST_POSTGRES "postgres://$postgres$(address_of postgres)/postgres?$ssl"
  print_export CROSSCHECK_TEST_CA "$ca"
  in_compose || print_export CROSSCHECK_PG_BIN "$(postgres_bin)"
}

# print_export NAME VALUE quotes the value so that both shells and simple parsers can read it.
print_export() {
  local quote="'\\''"
  echo "export $1='${2//\'/$quote}'"
}

# stack_nodetool ARGUMENT... runs nodetool on each Cassandra node that is running.
stack_nodetool() {
  local nodes node
  if in_compose; then compose exec -T cassandra nodetool "$@"; return; fi
  nodes=$(running_nodes)
  [[ -n $nodes ]] || die "Cassandra is not running: start it with STACK=$variant scripts/stack up"
  for node in $nodes; do nodetool "$node" "$@"; done
}

stack_reset() {
  if in_compose; then compose down --volumes; else stack_down; fi
  rm -rf "$(postgres_home)" "$dir"
}

stack_purge() {
  local name
  for name in "${variants[@]}"; do
    choose_variant "$name"
    if [[ -d $dir ]]; then (lock; stack_reset); fi
  done
  rm -rf "$(postgres_root)" "$root"
}
