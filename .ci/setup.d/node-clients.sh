#!/usr/bin/env bash
# Installs the Node clients that the server's tests run.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

command -v npm >/dev/null || apt_install nodejs npm
retry npm install --prefix "$(dirname "$0")/../../server/src/test/node" \
  --no-package-lock --no-audit --no-fund --omit=optional --ignore-scripts --silent
