#!/usr/bin/env bash
# Runs a few tests of each module on Java 25, with no JVM flags. JAVA_25_HOME names the JDK, unless it is in /usr/lib/jvm.
set -euo pipefail

installed=(/usr/lib/jvm/*-25-*)
export JAVA_HOME=${JAVA_25_HOME:-${installed[0]}}
"$JAVA_HOME/bin/java" -version

tests='LanguageTest,EmbeddingTest'
tests+=',CommandLineTest,TlsTest,JedisTest,ProtocolTest,DiskFaultTest,CinnabarExtensionTest'
tests+=',CodecTest,ConnectTest#logsIn*,CacheTest#ordinary*,AsyncCacheTest'
mvn -B -q -pl lua,server,junit,toolkit,starter surefire:test -DargLine= -Dsurefire.failIfNoSpecifiedTests=true -Dtest="$tests"
