#!/usr/bin/env bash
# Unpacks the server's archive elsewhere, starts it through a link, and tries the procedures of docs/server/operations.md.
set -euo pipefail
work=$(mktemp -d)
pids=()
trap 'kill -9 "${pids[@]}" 2>/dev/null || true; wait 2>/dev/null; rm -rf "$work"' EXIT
trap 'echo "Failed at line $LINENO" >&2; tail -n 20 "$work"/*.log >&2' ERR
first=${FIRST_PORT:-17450}
second=$((first + 1)) sentinel=$((first + 2))
export CINNABAR_JAVA_OPTS='-Xmx128m -XX:TieredStopAtLevel=1'

home="$work/opt/with space"
mkdir -p "$home" "$work/bin"
tar -xzf server/target/cinnabar-[0-9]*.tar.gz -C "$home" --strip-components 1
cd "$work"
ln -s "../opt/with space/bin/cinnabar" bin/relative
ln -s "$work/bin/relative" bin/cinnabar

# start NAME PORT [OPTION ...]
start() {
  [[ -f $1.conf ]] || cp "$home/conf/cinnabar.conf" "$1.conf"
  LC_ALL=C bin/cinnabar "$1.conf" --dir "$1" --port "$2" "${@:3}" >>"$1.log" 2>&1 &
  pids+=($!)
  eventually "$2" PONG ping
}

# says PORT PATTERN COMMAND ...
says() {
  [[ $(valkey-cli -h 127.0.0.1 -p "$1" "${@:3}" 2>&1) == *$2* ]]
}

eventually() {
  for _ in {1..600}; do
    says "$@" && return
    sleep 0.1
  done
  echo "Port $1 never answered '${*:3}' with '$2'" >&2
  return 1
}

echo "The launcher"
bin/cinnabar --version
[[ $(CINNABAR_JAVA_OPTS=-XX:+PrintCommandLineFlags bin/cinnabar --version) == *G1HeapRegionSize=1048576* ]]
grep -q $'\r$' "$home/bin/cinnabar.cmd"
start café "$first"
says "$first" OK set greeting hello

echo "Extensions"
says "$first" OK json.set document '$' '{"a":1}'
says "$first" OK flushall
says "$first" OK set greeting hello

echo "Monitoring"
for field in used_memory maxmemory_heap evicted_keys rejected_connections aof_last_write_status rdb_last_bgsave_status; do
  says "$first" "$field:" info
done

echo "Backup and restore"
valkey-cli -h 127.0.0.1 -p "$first" --rdb backup.rdb
valkey-check-rdb backup.rdb >/dev/null
mkdir restored
cp backup.rdb restored/dump.rdb
start restored "$second"
says "$second" hello get greeting

echo "Upgrade in place"
says "$second" OK set later yes
kill "${pids[1]}"
wait "${pids[1]}"
start restored "$second"
says "$second" yes get later

echo "Upgrade through a replica"
says "$second" OK replicaof 127.0.0.1 "$first"
eventually "$second" master_link_status:up info replication
eventually "$first" state=online info replication
says "$first" OK failover
eventually "$second" role:master info replication
eventually "$first" master_link_status:up info replication

echo "Failover under Sentinel"
for port in "$sentinel" $((sentinel + 1)) $((sentinel + 2)); do
  printf '%s\n' "bind 127.0.0.1" "port $port" "sentinel monitor main 127.0.0.1 $second 2" \
    "sentinel down-after-milliseconds main 2000" "sentinel failover-timeout main 10000" >"sentinel-$port.conf"
  valkey-sentinel "sentinel-$port.conf" >"sentinel-$port.log" &
  pids+=($!)
done
for port in "$sentinel" $((sentinel + 1)) $((sentinel + 2)); do
  eventually "$port" slaves=1,sentinels=3 info sentinel
done
[[ $(printf 'set last word\nwait 1 30000\n' | valkey-cli -h 127.0.0.1 -p "$second") == $'OK\n1' ]]
kill -9 "${pids[2]}"
eventually "$sentinel" "$first" sentinel get-master-addr-by-name main
says "$first" word get last
says "$first" OK set after failover
start restored "$second"
eventually "$second" failover get after
eventually "$second" "master_port:$first" info replication
grep -q "^replicaof 127.0.0.1 $first" restored.conf
