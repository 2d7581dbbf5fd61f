#!/usr/bin/env bash
# Installs the programs that tests take from the system. None brings a service: the tests start their own servers.
set -euo pipefail
source "$(dirname "$0")/../packages.sh"

packages=(
  chromium chromium-driver fonts-liberation # the shop's page and the console
  mariadb-server-core mariadb-client-core   # the binlog, the outbox and the shop
  openssl                                   # certificates for the TLS tests
  tcl                                       # Valkey's suite
)
apt_install "${packages[@]}"
