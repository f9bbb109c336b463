# shellcheck shell=bash
# The fallback for a machine with no conda-style installer: the servers of docker-compose.yml.

compose() {
  STACK_MYSQL_PORT=$mysql_port STACK_CASSANDRA_PORT=$cassandra_port STACK_POSTGRES_PORT=$postgres_port \
    docker compose -f "$checkout/docker-compose.yml" "$@"
}

in_compose() { [[ -e $dir/compose ]]; }

# choose_runner settles on Compose if the servers are not installed, and cannot be.
choose_runner() {
  if in_compose || installer >/dev/null || installed "$(dirname "$(postgres_bin)")"; then return; fi
  if [[ $variant != default ]] || ! docker info >/dev/null 2>&1; then
    die "install micromamba, which fetches the servers from conda-forge, and run this again"
  fi
  say "no micromamba, mamba or conda here: using Docker Compose"
  touch "$dir/compose"
}
