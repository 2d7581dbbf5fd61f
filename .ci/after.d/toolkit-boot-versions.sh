#!/usr/bin/env bash
# Runs the toolkit's compiled classes, as they are published, on the libraries of each Spring Boot generation.
set -euo pipefail

tests='CodecTest,ConnectTest#leaves*+logsIn*+speaksTls*+publishes*'
tests+=',NetworkFaultsTest#aWrite*,SubscriptionTest#aCut*,CacheTest#ordinary*+theLocal*'
mvn -B -q -pl toolkit -Pboot-3.5 surefire:test -Dtest="$tests"
mvn -B -q -pl toolkit -Pboot-4 surefire:test -Dtest='ConnectTest#logsIn*+closing*'
