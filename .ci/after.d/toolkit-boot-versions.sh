#!/usr/bin/env bash
# Runs the toolkit's compiled classes, as they are published, on the libraries of each Spring Boot generation.
set -euo pipefail

tests='CodecTest,ConnectTest#leaves*+logsIn*+speaksTls*+publishes*'
tests+=',NetworkFaultsTest#aWrite*,SubscriptionTest#aCut*,CacheTest#ordinary*+theLocal*'
mvn -B -q -pl toolkit -Pboot-3.5 surefire:test -DargLine=-XX:TieredStopAtLevel=1 -Dtest="$tests"
mvn -B -q -pl toolkit -Pboot-4 surefire:test -DargLine=-XX:TieredStopAtLevel=1 -Dtest='ConnectTest#logsIn*+closing*'

# An outside project under the dependency management of Spring Boot 2.7, with a password, and then of one that is too old.
source .ci/servers.sh
start_cinnabar --requirepass secret
consume() {
  local project=.ci/consumer/toolkit
  mvn -B -q -f $project/pom.xml -Dboot.version="$1" dependency:build-classpath -Dmdep.outputFile=target/classpath
  REDIS_URL=redis://:secret@localhost:$cinnabar_port timeout 120 java -ea -XX:TieredStopAtLevel=1 \
    --class-path "$(<$project/target/classpath)" $project/src/main/java/example/Main.java
}
consume 2.7.18
refusal=$(consume 2.4.13 2>&1 || true)
grep -m 1 'Cinnabar needs Lettuce 6.1' <<<"$refusal"
