#!/usr/bin/env bash
# Links jdk-25 in the private folder to a JDK 25 for this processor: an installed one, or else Debian 13's, unpacked.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

link=$programs/jdk-25
[[ -x $link/bin/java ]] && exit

# A folder's name can be wrong about the processor.
for jdk in /usr/lib/jvm/*-25-*; do
  if grep -qsE "^OS_ARCH=\"($(uname -m)|$(dpkg --print-architecture))\"" "$jdk/release"; then
    ln -sfn "$jdk" "$link"
    exit
  fi
done

apt_install patchelf
tree=$programs/debian-jdk-25
unpack trixie "$tree" openjdk-25-jdk-headless
jdk=$tree/usr/lib/jvm/java-25-openjdk-$(dpkg --print-architecture)
# Its programs need the C library that came with it. Tests start them from java.home, so a wrapper would not do.
libraries=$tree/usr/lib/$(uname -m)-linux-gnu
loader=("$libraries"/ld-linux*)
for program in "$jdk"/bin/* "$jdk/lib/jspawnhelper"; do
  patchelf --force-rpath --set-rpath "$libraries:$(patchelf --print-rpath "$program")" "$program"
  patchelf --set-interpreter "${loader[0]}" "$program"
done
# Debian keeps the JDK's settings in /etc.
find "$jdk" -lname '/etc/java-25-*' -printf '%p\0%l\0' | while read -rd '' setting && read -rd '' target; do
  ln -sfn "$tree$target" "$setting"
done
"$jdk/bin/java" -Xshare:dump >/dev/null
ln -sfn "$jdk" "$link"
