#!/usr/bin/env bash
# Runs the tests that depend most on the JDK on Java 25, with no JVM flags. "java-25.sh all" runs every test.
# Both need the classes and artifacts of an earlier "mvn install".
set -euo pipefail
source .ci/packages.sh

export JAVA_HOME=$programs/jdk-25
"$JAVA_HOME/bin/java" -version
surefire=(mvn -B -q -T1 surefire:test -DargLine=)

if [[ ${1:-} == all ]]; then
  PATH=$programs/bin:$PATH CI=true exec "${surefire[@]}" --fail-at-end
fi

tests='LanguageTest,EmbeddingTest,WarmingTest,LimitsTest,SmallHeapTest,SharedHeapTest,GarbageTest'
tests+=',CommandLineTest,ProcessEnvironmentTest,TlsTest,JedisTest,ProtocolTest,InProcessTest,DiskFaultTest'
tests+=',CinnabarExtensionTest'
tests+=',CodecTest,ClassesTest,ConnectTest#logsIn*,ConnectorTest,MultiplexerTest,CacheTest#ordinary*,AsyncCacheTest'
"${surefire[@]}" -pl lua,server,junit,toolkit,starter -Dsurefire.failIfNoSpecifiedTests=true -Dtest="$tests"

# Lucene has code of its own for newer JDKs.
"${surefire[@]}" -pl search -Dtest=QueryTest,VectorTest

# As on a machine without the real servers, where recordings and our own server take their place.
PATH=${PATH//"$programs/bin:"/} env -u CI "${surefire[@]}" -pl lua,server,toolkit \
  -Dtest='ValkeyComparisonTest,*DifferentialTest,FailoverTest'
