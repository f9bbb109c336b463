# shellcheck shell=bash
# Cassandra, from Apache's cassandra-all Maven artifact, and the Java that it needs.

cassandra_lib() { echo "$tools/cassandra-$cassandra_version/lib"; }

# java_program prints the machine's java if it has the right version, and otherwise our own.
java_program() {
  if have java && [[ $(java -version 2>&1) == *"version \"$java_version."* ]]; then
    command -v java
  else
    echo "$tools/java-$java_version/lib/jvm/bin/java"
  fi
}

cassandra_install() {
  local folder=$tools/cassandra-$cassandra_version
  [[ -x $(java_program) ]] || conda_install "$tools/java-$java_version" "openjdk=$java_version"
  if installed "$folder"; then return; fi
  have mvn || conda_install "$tools/maven" maven openjdk=17
  install_once "$folder" cassandra_fetch "$folder"
}

cassandra_fetch() {
  local maven=(mvn)
  have mvn || maven=(env JAVA_HOME="$tools/maven/lib/jvm" "$tools/maven/bin/mvn")
  local group='<groupId>org.apache.cassandra</groupId>' version="<version>$cassandra_version</version>"
  mkdir -p "$1"
  # Cassandra's parent POM pins the versions of its dependencies.
  cat >"$1/pom.xml" <<XML
<project>
  <modelVersion>4.0.0</modelVersion>
  <parent>$group<artifactId>cassandra-parent</artifactId>$version</parent>
  <artifactId>crosscheck-stack</artifactId>
  <dependencies><dependency>$group<artifactId>cassandra-all</artifactId>$version</dependency></dependencies>
</project>
XML
  "${maven[@]}" -q -B -f "$1/pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$1/lib"
}

# cassandra_java sets java to the start of a command line that runs one of Cassandra's classes.
cassandra_java() {
  local package
  java=("$(java_program)" -cp "$(cassandra_lib)/*" -Dlogback.configurationFile="$scripts/lib/logback.xml")
  for package in java.base/{java.io,java.nio,java.net,java.math,java.lang{,.ref,.reflect,.module}} \
    java.base/{java.util{,.concurrent{,.atomic}},sun.nio.ch,jdk.internal.{misc,ref,loader,reflect,math,module,util}} \
    java.rmi/sun.rmi.{registry,server} java.sql/java.sql java.management.rmi/com.sun.jmx.remote.internal.rmi \
    jdk.management/com.sun.management.internal jdk.unsupported/sun.misc; do
    java+=("--add-opens=$package=ALL-UNNAMED")
  done
}

jmx_port_of() { echo $((jmx_port + $(node_of "$1") - 1)); }

cassandra_start() {
  local home=$dir/$1 java agent=("$(cassandra_lib)"/jamm-*.jar)
  mkdir -p "$home/triggers"
  cassandra_config "$1" >"$home/cassandra.yaml"
  cassandra_java
  java+=(-Xms"${cassandra_heap_mb}M" -Xmx"${cassandra_heap_mb}M" -XX:+UseParallelGC -javaagent:"${agent[0]}"
    -Dio.netty.tryReflectionSetAccessible=true -Djdk.attach.allowAttachSelf=true -Dcassandra-foreground=yes
    -Dcassandra.config="file://$home/cassandra.yaml" -Dcassandra.storagedir="$home"
    -Dcassandra.triggers_dir="$home/triggers" -Dcassandra.jmx.local.port="$(jmx_port_of "$1")")
  # Start without the pauses that suit a production ring.
  java+=(-Dcassandra.skip_wait_for_gossip_to_settle=0 -Dcassandra.ring_delay_ms=0 -Dcassandra.superuser_setup_delay_ms=0)
  # Quick schema changes. The commit log still has them, so only a crash of the machine loses any.
  java+=(-Dcassandra.test.flush_local_schema_changes=false -Dcassandra.skip_sync=true)
  launch "$1" "${java[@]}" org.apache.cassandra.service.CassandraDaemon
}

cassandra_config() {
  cat <<YAML
cluster_name: crosscheck-$variant
num_tokens: 16
auto_bootstrap: false
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
listen_address: $(host_of "$1")
rpc_address: $(host_of "$1")
storage_port: $gossip_port
native_transport_port: $cassandra_port
commitlog_sync: periodic
commitlog_sync_period: 10000ms
auto_snapshot: false
materialized_views_enabled: true
read_request_timeout: 20s
range_request_timeout: 20s
write_request_timeout: 20s
request_timeout: 60s
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "127.0.0.1:$gossip_port"}]
YAML
  if $secure; then cassandra_secure_config; fi
}

cassandra_secure_config() {
  cat <<YAML
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
client_encryption_options:
  enabled: true
  optional: false
  store_type: PKCS12
  keystore: "$dir/tls/server.p12"
  keystore_password: $keystore_password
YAML
}

cassandra_ready() {
  grep -q 'Startup complete' "$dir/$1.log" || return 1
  if ! $secure || [[ -e $dir/$1/has-superuser ]]; then return 0; fi
  grep -q 'Created default superuser' "$dir/$1.log" && touch "$dir/$1/has-superuser"
}

# nodetool SERVER ARGUMENT...
nodetool() {
  local server=$1 java
  shift
  cassandra_java
  "${java[@]}" -Xmx256M -Duser.home="$dir" org.apache.cassandra.tools.NodeTool -h 127.0.0.1 -p "$(jmx_port_of "$server")" "$@"
}

running_nodes() {
  local server
  for server in "${servers[@]}"; do
    if [[ $server == cassandra* ]] && running "$server"; then echo "$server"; fi
  done
}

# await_ring returns when each running node sees all of them up. They take queries before that.
await_ring() {
  local nodes node deadline=$((SECONDS + 120))
  nodes=$(running_nodes)
  for node in $nodes; do
    until (($(nodetool "$node" status | grep -c '^UN') >= $(wc -w <<<"$nodes"))); do
      ((SECONDS < deadline)) || fail_with_log "$node" "$node does not see the other nodes after 2 minutes"
      sleep 0.5
    done
  done
}
