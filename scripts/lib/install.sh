# shellcheck shell=bash
# Installs programs from conda-forge, once, each in a folder of its own.

# installer prints the first conda-style installer on the PATH, and fails if there is none.
installer() {
  local name
  for name in micromamba mamba conda; do
    if have "$name"; then echo "$name"; return; fi
  done
  return 1
}

installed() { [[ -e $1/.installed ]]; }

# install_once FOLDER COMMAND... fills FOLDER by running COMMAND, unless that has succeeded before.
install_once() {
  local folder=$1
  shift
  if installed "$folder"; then return; fi
  (
    hold "$folder.lock"
    if installed "$folder"; then exit; fi
    say "installing ${folder##*/}"
    rm -rf "$folder"
    if ! "$@" >"$folder.log" 2>&1; then
      tail -n 20 "$folder.log" >&2
      die "could not install ${folder##*/}: see $folder.log"
    fi
    touch "$folder/.installed"
  )
}

# conda_install FOLDER PACKAGE...
conda_install() {
  local folder=$1 program
  shift
  if installed "$folder"; then return; fi
  program=$(installer) || die "install micromamba: it is needed to fetch $*"
  install_once "$folder" "$program" create -q -y -p "$folder" --override-channels -c conda-forge "$@"
}
