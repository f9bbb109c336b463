# shellcheck shell=bash
# MySQL, or MariaDB in its place.

mysql_install() { conda_install "$tools/mysql-8.4" mysql-server=8.4 mysql-client=8.4; }

mysql_start() {
  local mysqld=$tools/mysql-8.4/bin/mysqld data=$dir/mysql
  # The socket's name is relative to the data folder, since a full path may pass the limit of 107 bytes.
  local options=(--no-defaults --user="$(id -un)" --datadir="$data" --socket=mysql.sock
    --bind-address=127.0.0.1 --port="$mysql_port" --default-time-zone=+03:00 --max-connections=500
    --skip-log-bin --skip-innodb-doublewrite --innodb-flush-log-at-trx-commit=2
    --innodb-buffer-pool-size="${mysql_pool_mb}M" --innodb-redo-log-capacity="${mysql_redo_mb}M" --mysqlx=OFF)
  if [[ ! -d $data ]]; then
    rm -rf "$data.new"
    "$mysqld" --no-defaults --initialize-insecure --user="$(id -un)" --datadir="$data.new" >"$dir/mysql.log" 2>&1 ||
      fail_with_log mysql "could not create MySQL's data folder"
    mv "$data.new" "$data"
  fi
  if $secure; then
    echo "ALTER USER root@localhost IDENTIFIED BY '$mysql_password';" >"$dir/mysql-init.sql"
    options+=(--init-file="$dir/mysql-init.sql" --require-secure-transport=ON
      --ssl-ca="$dir/tls/ca.pem" --ssl-cert="$dir/tls/server.pem" --ssl-key="$dir/tls/server.key")
  fi
  launch mysql "$mysqld" "${options[@]}"
}

mysql_ready() { grep -q 'ready for connections' "$dir/mysql.log"; }
