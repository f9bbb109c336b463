# shellcheck shell=bash
# MariaDB, which takes MySQL's place in the compat stack. conda-forge has no server, so it is
# the machine's own, or else the distribution's packages unpacked under .stack/, which needs no root.

mariadb_install() {
  if have mariadbd; then return; fi
  have apt-get || die "install MariaDB's server: the compat stack needs mariadbd on the PATH"
  install_once "$tools/mariadb" mariadb_unpack "$tools/mariadb"
}

mariadb_unpack() (
  local packages=(mariadb-server-core mariadb-client-core) library file
  mkdir -p "$1" && cd "$1" || exit
  for library in $(apt-cache depends "${packages[@]}" | awk '$1 == "Depends:" && $2 ~ /^lib/ {print $2}' | sort -u); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$library" 2>/dev/null) == installed ]] || packages+=("$library")
  done
  apt-get download "${packages[@]}" || die "the package lists may be out of date: run apt-get update"
  for file in *.deb; do dpkg -x "$file" . && rm "$file" || exit; done
)

mariadb_start() {
  local usr=$tools/mariadb/usr mariadbd=(mariadbd) create=(mariadb-install-db --no-defaults) options
  if ! have mariadbd; then
    local libraries
    libraries=LD_LIBRARY_PATH=$usr/lib/$(uname -m)-linux-gnu
    mariadbd=(env "$libraries" "$usr/sbin/mariadbd")
    create=(env "$libraries" "$usr/bin/mariadb-install-db" --no-defaults --basedir="$usr")
  fi
  mysql_create "${create[@]}" --auth-root-authentication-method=normal --skip-test-db --force
  mysql_options
  launch mysql "${mariadbd[@]}" "${options[@]}" --innodb-log-file-size="${mysql_redo_mb}M" --character-set-server=utf8mb4
}
