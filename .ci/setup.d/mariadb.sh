#!/usr/bin/env bash
# Installs Debian's MariaDB programs without its service. The tests start their own server in a temporary folder.
set -euo pipefail

if [[ -x /usr/sbin/mariadbd ]] && command -v mariadb-install-db my_print_defaults >/dev/null; then
  exit 0
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends mariadb-server-core mariadb-client-core
