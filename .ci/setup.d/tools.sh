#!/usr/bin/env bash
# Valkey's suite is written in Tcl, and the TLS tests make their certificates with OpenSSL.
set -euo pipefail

if ! command -v tclsh >/dev/null || ! command -v openssl >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends tcl openssl
fi
