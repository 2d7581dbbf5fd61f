#!/usr/bin/env bash
# Installs Debian's PostgreSQL without a cluster, so that no service runs. The tests start their own in a temporary folder.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && exit

setting=/etc/postgresql-common/createcluster.d/cinnabar.conf
trap 'as_root rm -f "$setting"' EXIT
as_root mkdir -p "$(dirname "$setting")"
echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
apt_install postgresql
