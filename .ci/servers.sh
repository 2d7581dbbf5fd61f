# Starts servers on loopback for the script that sources this, and stops them when it ends.

scratch=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}"; wait; rm -rf "$scratch"' EXIT

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

await_port() {
  for _ in {1..600}; do
    (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null && return
    sleep 0.1
  done
  cat "$scratch"/*.log
  return 1
}

start_cinnabar() {
  cinnabar_port=$(free_port)
  "${JAVA_HOME:+$JAVA_HOME/bin/}java" -jar server/target/cinnabar.jar --port "$cinnabar_port" --dir "$scratch" "$@" \
    >"$scratch/cinnabar.log" &
  servers+=($!)
  await_port "$cinnabar_port"
}

# It has a binlog, the database "shop", and the user root without a password.
start_mariadb() {
  local options=(--no-defaults --datadir="$scratch/mariadb" --innodb-log-file-size=8M --innodb-use-native-aio=0 --skip-name-resolve)
  mariadb_port=$(free_port)
  mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db >"$scratch/mariadb.log" 2>&1
  echo 'CREATE DATABASE shop;' >"$scratch/init.sql"
  /usr/sbin/mariadbd "${options[@]}" --user="$(id -un)" --bind-address=127.0.0.1 --port="$mariadb_port" \
    --socket="$scratch/socket" --init-file="$scratch/init.sql" --log-bin=binlog --binlog-format=ROW --server-id=1 \
    >>"$scratch/mariadb.log" 2>&1 &
  servers+=($!)
  await_port "$mariadb_port"
}
