#!/usr/bin/env bash
# Runs Valkey's own suite and the replayed cases against the server, and fails if fewer pass than before.
set -euo pipefail

# Raise this when more tests pass. It leaves room for the few that depend on the machine's timing.
least_passed=2785

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
server=(./cinnabar --port '{port}' --dir '{dir}' --save '' --appendonly no --extended-redis-compatibility no)
./cinnabar --version

# Much of the suite is waiting, so two halves run side by side.
first=type/list,type/list-3,type/hash,type/incr,type/set,type/string,type/zset,keyspace,scan,sort,bitops,bitfield,geo
first+=,hyperloglog,dump,protocol,pubsub,pubsubshard,tracking,introspection-2,info-command
second=type/stream,type/stream-cgroups,expire,hashexpire,multi,scripting,functions,auth,acl,acl-v2,other
second+=,introspection,info,slowlog,commandlog,pause
PORTS=17200-17299 "$SHARED/tools/conformance" --failures --units "$first" -- "${server[@]}" >"$work/first.log" &
PORTS=17300-17399 "$SHARED/tools/conformance" --failures --units "$second" -- "${server[@]}" >"$work/second.log" &
wait
grep -hv 'not counted' "$work"/*.log | cut -c 1-200
passed=$(awk '$1 == "total" { sum += $2 } END { print sum + 0 }' "$work"/*.log)
echo "Valkey's suite: $passed tests pass, and $least_passed must"
((passed >= least_passed))

./cinnabar --port 17400 --dir "$work" --save '' --appendonly no --extended-redis-compatibility no >"$work/server.out" &
trap 'kill $!; wait; rm -rf "$work"' EXIT
for _ in {1..300}; do
  valkey-cli -p 17400 ping >/dev/null 2>&1 && break
  sleep 0.1
done
"$SHARED/tools/replay" --port 17400 "$SHARED/cases/reported.txt" "$SHARED/cases/self-description.txt"
