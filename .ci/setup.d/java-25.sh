#!/usr/bin/env bash
# Links jdk-25 in the private folder to a JDK 25 for this processor: an installed one, or else Debian 13's, unpacked.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

link=$programs/jdk-25
[[ -x $link/bin/java ]] && exit

for jdk in /usr/lib/jvm/*-25-*; do
  if grep -qs "^OS_ARCH=\"$(uname -m)\"" "$jdk/release"; then
    ln -sfn "$jdk" "$link"
    exit
  fi
done

apt_install patchelf
tree=$programs/debian-jdk-25
unpack trixie "$tree" openjdk-25-jdk-headless
jdk=$tree/usr/lib/jvm/java-25-openjdk-$(dpkg --print-architecture)
use_own_libraries "$tree" "$jdk"/bin/* "$jdk/lib/jspawnhelper"
# Debian keeps the JDK's settings in /etc.
find "$jdk" -lname '/etc/java-25-*' -printf '%p\0%l\0' | while read -rd '' setting && read -rd '' target; do
  ln -sfn "$tree$target" "$setting"
done
"$jdk/bin/java" -Xshare:dump >/dev/null
ln -sfn "$jdk" "$link"
