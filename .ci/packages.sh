# Helps the scripts in setup.d to install packages. Programs that Debian's stable release lacks go into a private folder.

programs=${XDG_CACHE_HOME:-$HOME/.cache}/cinnabar
mkdir -p "$programs/bin"

# retry COMMAND ...
retry() {
  local pause
  for pause in 3 10 30; do
    "$@" && return
    echo "Trying again in $pause s: $*" >&2
    sleep "$pause"
  done
  "$@"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE ...: installs those that the system lacks.
apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || retry update_and_install "${missing[@]}"
}

update_and_install() {
  as_root apt-get -qq update &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$@" >/dev/null
}

# apt_from SUITE ARGUMENT ...: runs apt-get on another Debian suite, from the system's mirror and with nothing installed.
apt_from() {
  local state=$programs/apt-$1
  local apt=(apt-get -qq -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=/dev/null
    -oDir::State::Lists="$state/lists" -oDir::State::status=/dev/null -oDir::Cache="$state"
    -oAPT::Architectures="$(dpkg --print-architecture)" -oAcquire::Languages=none -oAPT::Sandbox::User="$(id -un)")
  local mirror
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | awk '!/security/ && !found++')
  mkdir -p "$state"/{lists,archives}/partial
  printf "%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main\n" deb deb-src >"$state/sources.list"
  "${apt[@]}" update --error-on=any && "${apt[@]}" "${@:2}"
}

# unpack SUITE FOLDER PACKAGE ...: unpacks packages of another suite with all that they need, their C library included.
unpack() {
  local archives=$programs/apt-$1/archives package
  rm -rf "$2" "$archives"
  mkdir -p "$2"
  retry apt_from "$1" install -y --download-only --no-install-recommends "${@:3}" >/dev/null
  for package in "$archives"/*.deb; do
    dpkg-deb -x "$package" "$2"
  done
  rm -rf "$archives"
}

# wrap NAME COMMAND ...: makes a program in the private folder's bin that runs the command.
wrap() {
  local program=$programs/bin/$1 command=("${@:2}")
  rm -f "$program"
  printf '#!/bin/sh\nexec %s "$@"\n' "${command[*]@Q}" >"$program"
  chmod +x "$program"
}
