# shellcheck shell=bash
# MySQL, and what MariaDB shares with it.

mysql_install() {
  if [[ $mysql_flavor == mariadb ]]; then mariadb_install; return; fi
  conda_install "$tools/mysql-8.4" mysql-server=8.4 mysql-client=8.4
}

mysql_start() {
  if [[ $mysql_flavor == mariadb ]]; then mariadb_start; return; fi
  local mysqld=$tools/mysql-8.4/bin/mysqld options
  mysql_create "$mysqld" --no-defaults --initialize-insecure
  mysql_options
  if $secure; then
    echo "ALTER USER root@localhost IDENTIFIED BY '$mysql_password';" >"$dir/mysql-init.sql"
    options+=(--init-file="$dir/mysql-init.sql" --require-secure-transport=ON
      --ssl-ca="$dir/tls/ca.pem" --ssl-cert="$dir/tls/server.pem" --ssl-key="$dir/tls/server.key")
  fi
  launch mysql "$mysqld" "${options[@]}" --innodb-redo-log-capacity="${mysql_redo_mb}M" --mysqlx=OFF
}

# mysql_create COMMAND... makes the data folder with COMMAND, unless it exists.
mysql_create() {
  if [[ -d $dir/mysql ]]; then return; fi
  rm -rf "$dir/mysql.new"
  "$@" --user="$(id -un)" --datadir="$dir/mysql.new" >"$dir/mysql.log" 2>&1 ||
    fail_with_log mysql "could not create the data folder of $mysql_flavor"
  mv "$dir/mysql.new" "$dir/mysql"
}

# mysql_options sets options. The zone is not UTC, so that code which assumes UTC fails its tests.
# The socket's name is relative to the data folder, since a full path may pass the limit of 107 bytes.
mysql_options() {
  options=(--no-defaults --user="$(id -un)" --datadir="$dir/mysql" --socket=mysql.sock
    --bind-address=127.0.0.1 --port="$mysql_port" --default-time-zone=+03:00 --max-connections=500
    --skip-log-bin --innodb-doublewrite=OFF --innodb-flush-log-at-trx-commit=2 --innodb-buffer-pool-size="${mysql_pool_mb}M")
}

mysql_ready() { grep -q 'ready for connections' "$dir/mysql.log"; }
