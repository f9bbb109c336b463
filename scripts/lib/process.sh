# shellcheck shell=bash
# Starts, watches and stops the servers' processes. A pid file also holds the time at which
# its process began, so a pid that the system has given to another program is never signalled.

# birth_of PID prints when a live process began, and nothing for one that has ended.
birth_of() {
  local stat fields
  if [[ ! -d /proc/self ]]; then
    ps -o lstart= -p "$1" || true
  elif stat=$(cat "/proc/$1/stat" 2>/dev/null); then
    read -r -a fields <<<"${stat##*) }"
    # A zombie with other threads left still holds its files and ports.
    [[ ${fields[0]} == Z && ${fields[17]} -le 1 ]] || echo "${fields[19]} $(cat /proc/sys/kernel/random/boot_id 2>/dev/null)"
  fi
}

pid_of() { head -n 1 "$dir/$1.pid"; }

running() {
  local birth
  [[ -s $dir/$1.pid ]] || return 1
  birth=$(birth_of "$(pid_of "$1")")
  [[ -n $birth && $birth == "$(tail -n 1 "$dir/$1.pid")" ]]
}

listening() { (exec 3<>"/dev/tcp/$(host_of "$1")/$(port_of "$1")") 2>/dev/null; }

# launch SERVER COMMAND... runs COMMAND detached from this script and its terminal.
launch() {
  local server=$1 detach=nohup
  shift
  if have setsid; then detach=setsid; fi
  if [[ -f $dir/$server.log ]]; then mv "$dir/$server.log" "$dir/$server.log.1"; fi
  (cd / && exec "$detach" "$@") >"$dir/$server.log" 2>&1 </dev/null 9>&- &
  printf '%s\n%s\n' "$!" "$(birth_of "$!")" >"$dir/$server.pid"
}

# await SERVER returns when the server takes queries, and fails with its log if it ends first.
await() {
  local deadline=$((SECONDS + 300))
  until listening "$1" && "$(kind_of "$1")_ready" "$1"; do
    running "$1" || fail_with_log "$1" "$1 ended while starting"
    ((SECONDS < deadline)) || fail_with_log "$1" "$1 does not answer on $(address_of "$1") after 5 minutes"
    sleep 0.2
  done
}

fail_with_log() {
  tail -n 15 "$dir/$1.log" >&2
  die "$2: see $dir/$1.log"
}

# ask_to_stop SERVER begins a clean shutdown.
ask_to_stop() {
  local signal=TERM
  # On TERM, Postgres would wait for its clients to leave.
  if [[ $1 == postgres ]]; then signal=INT; fi
  if running "$1"; then kill -s "$signal" "$(pid_of "$1")"; fi
}

# await_stop SERVER waits for the process to end, and kills it after two minutes.
await_stop() {
  local deadline=$((SECONDS + 120))
  while running "$1"; do
    if ((SECONDS >= deadline)); then
      say "$1 did not stop in 2 minutes: killing it"
      kill -s KILL "$(pid_of "$1")"
      deadline=$((SECONDS + 120))
    fi
    sleep 0.2
  done
  rm -f "$dir/$1.pid"
}
