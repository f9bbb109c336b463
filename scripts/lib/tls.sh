# shellcheck shell=bash
# The secure stack's certificate authority, server certificate and passwords. For tests only.

mysql_password='mysql-secret'
postgres_password='postgres-secret'
cassandra_password='cassandra'
keystore_password='keystore-secret'

tls_install() {
  have openssl || die "install openssl: the secure stack needs it to make certificates"
  install_once "$dir/tls" make_certificates "$dir/tls"
}

make_certificates() (
  mkdir -p "$1" && cd "$1" || exit
  cat >openssl.cnf <<'CNF'
[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[server]
subjectAltName = DNS:localhost, IP:127.0.0.1
extendedKeyUsage = serverAuth
CNF
  openssl req -config openssl.cnf -x509 -extensions ca -newkey rsa:2048 -nodes -days 3650 \
    -subj '/CN=crosscheck test CA' -keyout ca.key -out ca.pem &&
    openssl req -config openssl.cnf -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.csr &&
    openssl x509 -req -in server.csr -CA ca.pem -CAkey ca.key -CAcreateserial -days 3650 \
      -extfile openssl.cnf -extensions server -out server.pem &&
    openssl pkcs12 -export -in server.pem -inkey server.key -passout "pass:$keystore_password" -out server.p12
)
