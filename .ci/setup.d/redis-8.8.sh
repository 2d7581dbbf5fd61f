#!/usr/bin/env bash
# Installs conda-forge's Redis 8.8 as redis-8.8-server. It is the x86-64 build, which other processors run under QEMU.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

[[ -x $programs/bin/redis-8.8-server ]] && exit

tree=$programs/conda-redis-8.8
create() {
  rm -rf "$tree"
  CONDA_OVERRIDE_GLIBC=2.28 micromamba create -q -y -p "$tree" --platform linux-64 --override-channels -c conda-forge \
    redis-server=8.8.0 'sysroot_linux-64>=2.28'
}
retry create

command=("$tree/bin/redis-server")
if [[ $(uname -m) != x86_64 ]]; then
  # Installing this package would also register its emulators with the kernel, so it is only unpacked.
  cd "$tree"
  download() {
    as_root apt-get -qq update && apt-get -qq -oAPT::Sandbox::User="$(id -un)" download qemu-user-static
  }
  retry download
  dpkg-deb --fsys-tarfile qemu-user-static_*.deb | tar -x ./usr/bin/qemu-x86_64-static
  rm qemu-user-static_*.deb
  command=("$tree/usr/bin/qemu-x86_64-static" -L "$tree/x86_64-conda-linux-gnu/sysroot" "${command[@]}")
fi
wrap redis-8.8-server "${command[@]}"
