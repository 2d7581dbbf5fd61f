#!/usr/bin/env bash
# Runs Valkey's own tests on the server's jar.
set -euo pipefail

./cinnabar --version
.ci/valkey-suite/run
