#!/usr/bin/env bash
# Unpacks Debian unstable's Valkey and Redis, and the tests from Valkey's source package, into the private folder.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

tree=$programs/debian-peers
[[ -e $tree/ready ]] && exit

unpack sid "$tree" valkey-tools redis-tools

# The programs need unstable's C library, so each starts through unstable's loader.
libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loader=("$libraries"/ld-linux*)
for name in {valkey,redis}-{server,sentinel,cli,benchmark,check-aof,check-rdb}; do
  # The server and Sentinel are the same program as check-rdb, which goes by the name that it is given.
  program=$tree/usr/bin/$name
  [[ -e $program ]] || program=$tree/usr/bin/${name%%-*}-check-rdb
  wrap "$name" "${loader[0]}" --library-path "$libraries" --argv0 "$name" "$program"
done

suite=$programs/valkey-suite
rm -rf "$suite"
mkdir -p "$suite"
cd "$suite"
retry apt_from sid source --download-only valkey >/dev/null
tar -xf valkey_*.orig.tar.* --strip-components 1
rm valkey_*
ln -s "$programs"/bin/valkey-* src
touch "$tree/ready"
