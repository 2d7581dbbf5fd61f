#!/usr/bin/env bash
# Runs the extension, as compiled against JUnit 5, on JUnit 6.
set -euo pipefail

mvn -B -q -pl junit surefire:test -Djunit.version=6.1.3
