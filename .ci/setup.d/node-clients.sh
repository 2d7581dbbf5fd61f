#!/usr/bin/env bash
# Installs the Node clients that the server's tests run.
set -euo pipefail

if ! command -v npm >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nodejs npm
fi
npm install --prefix server/src/test/node --no-package-lock --no-audit --no-fund --omit=optional --ignore-scripts --silent
