#!/usr/bin/env bash
# Uses each installed artifact from a project outside the reactor, on the class path and on the module path, alone and
# beside the project's own Netty. The starter's turn comes in starter-boot-versions.sh.
set -euo pipefail
source .ci/servers.sh

start_cinnabar
start_mariadb
export REDIS_URL=redis://localhost:$cinnabar_port DATABASE_URL=jdbc:mariadb://127.0.0.1:$mariadb_port/shop
cd .ci/consumer

build() {
  echo "-- $*"
  mvn -B -q dependency:build-classpath -Dmdep.outputFile=target/classpath "$@"
}

run() {
  local java=(timeout 120 java -ea -XX:TieredStopAtLevel=1 -Dslf4j.internal.verbosity=ERROR) path
  for project in "$@"; do
    path=$project/target/classes:$(<"$project/target/classpath")
    "${java[@]}" --class-path "$path" example.Main
    "${java[@]}" --module-path "$path" --module example/example.Main
  done
}

build test -Dsurefire.useModulePath=true
mvn -B -q -pl junit surefire:test -Dsurefire.useModulePath=false
run lua server toolkit binlog

# These bring no Netty, so they cannot clash with any.
if grep -l netty {lua,server,junit}/target/classpath; then
  exit 1
fi

build -pl toolkit -Dnetty.version=4.2.21.Final
run toolkit

build -pl toolkit -Dnetty.version=4.1.141.Final -Dlettuce.version=6.8.1.RELEASE
run toolkit

# Lettuce 7 cannot run on Netty 4.1, and the toolkit must say what to do.
build -pl toolkit -Dnetty.version=4.1.141.Final
refusal=$(run toolkit 2>&1 || true)
grep -m 1 'To stay on Netty 4.1' <<<"$refusal"
