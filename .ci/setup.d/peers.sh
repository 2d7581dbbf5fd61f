#!/usr/bin/env bash
# Unpacks Debian unstable's Valkey and Redis, and the tests from Valkey's source package, into the private folder.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

tree=$programs/debian-peers
[[ -e $tree/ready ]] && exit

apt_install patchelf
unpack sid "$tree" valkey-tools redis-tools
for peer in valkey redis; do
  use_own_libraries "$tree" "$tree/usr/bin/$peer"-{benchmark,check-aof,check-rdb,cli}
  ln -sf "$tree/usr/bin/$peer"-{benchmark,check-aof,check-rdb,cli} "$programs/bin"
  # One program is all of these, and tells them apart by its name.
  ln -sf "$tree/usr/bin/$peer-check-rdb" "$programs/bin/$peer-server"
  ln -sf "$tree/usr/bin/$peer-check-rdb" "$programs/bin/$peer-sentinel"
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
