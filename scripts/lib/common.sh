# shellcheck shell=bash
# Folders, messages and locks that every script shares.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
root=$checkout/.stack
tools=$root/tools

say() { echo "stack: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# hold FILE waits for a lock, and keeps it on descriptor 9 until the shell or subshell ends.
hold() {
  mkdir -p "$(dirname "$1")"
  exec 9>"$1"
  if have flock; then flock 9; fi
}
