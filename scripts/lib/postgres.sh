# shellcheck shell=bash
# Postgres. It refuses to run as root, so root runs it as nobody. Where nobody cannot enter
# the checkout, its programs and data go to a temporary folder that .stack/outside links to.

postgres_user=(env)
if [[ $EUID == 0 ]]; then
  postgres_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

postgres_root() { if [[ -L $root/outside ]]; then readlink "$root/outside"; else echo "$root"; fi; }
postgres_bin() { echo "$(postgres_root)/tools/postgres-18/bin"; }
postgres_home() { echo "$(postgres_root)/$variant/postgres"; }

postgres_install() {
  [[ $EUID != 0 ]] || have setpriv || die "install setpriv (util-linux): root needs it to run Postgres as nobody"
  if [[ ! -d $root/outside ]]; then
    rm -f "$root/outside"
    "${postgres_user[@]}" test -x "$root" || postgres_move_outside
  fi
  conda_install "$(dirname "$(postgres_bin)")" postgresql=18
}

postgres_move_outside() {
  local folder
  folder=$(mktemp -d /var/tmp/crosscheck-postgres.XXXXXX)
  chmod 755 "$folder"
  ln -s "$folder" "$root/outside"
  say "the user nobody cannot enter $root, so Postgres goes to $folder"
}

postgres_start() {
  local home
  home=$(postgres_home)
  [[ -d $home/data ]] || postgres_create "$home"
  # No Unix socket, whose path could pass the limit of 107 bytes.
  local options=(-D "$home/data" -h 127.0.0.1 -p "$postgres_port" -k '' -c max_connections=300)
  if $secure; then options+=(-c ssl=on); fi
  launch postgres "${postgres_user[@]}" "$(postgres_bin)/postgres" "${options[@]}"
}

postgres_create() {
  local home=$1 auth=(--auth=trust)
  rm -rf "$home"
  mkdir -p "$home"
  if $secure; then
    echo "$postgres_password" >"$home/password"
    auth=(--auth=scram-sha-256 --pwfile="$home/password")
  fi
  [[ $EUID != 0 ]] || chown nobody "$home"
  (cd / && "${postgres_user[@]}" "$(postgres_bin)/initdb" "${auth[@]}" -U postgres -E UTF8 --locale=C --no-sync -D "$home/new") \
    >"$dir/postgres.log" 2>&1 || fail_with_log postgres "could not create Postgres's data folder"
  if $secure; then postgres_require_tls "$home/new"; fi
  mv "$home/new" "$home/data"
}

postgres_require_tls() {
  echo 'hostssl all all 127.0.0.1/32 scram-sha-256' >"$1/pg_hba.conf"
  cp "$dir/tls/server.pem" "$1/server.crt"
  cp "$dir/tls/server.key" "$1/server.key"
  chmod 600 "$1/server.key"
  [[ $EUID != 0 ]] || chown nobody "$1/server.key"
}

postgres_ready() { "$(postgres_bin)/pg_isready" -q -h 127.0.0.1 -p "$postgres_port" -U postgres; }
