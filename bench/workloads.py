"""The workloads of bench/race."""

from collections.abc import Iterable
from dataclasses import dataclass

R = "__rand_int__"
VALUE = "v" * 32
UNLOCK = (
    "if redis.call('set',KEYS[1],ARGV[1],'NX','PX',30000) and redis.call('get',KEYS[1])==ARGV[1] "
    "then return redis.call('del',KEYS[1]) end return 0"
)
LIMIT = (
    "local t=redis.call('time') local now=t[1]*1000+math.floor(t[2]/1000) "
    "redis.call('zremrangebyscore',KEYS[1],0,now-tonumber(ARGV[1])) "
    "if redis.call('zcard',KEYS[1])>=tonumber(ARGV[2]) then return 0 end "
    "redis.call('zadd',KEYS[1],now,now..':'..t[2]) redis.call('pexpire',KEYS[1],ARGV[1]) return 1"
)


@dataclass(frozen=True)
class Work:
    command: list[str]
    keys: int  # the range of each __rand_int__
    fill: list[str] | None = None
    script: str | None = None
    depth: int = 16  # in a wide run
    clients: int = 50
    options: tuple[str, ...] = ()  # for valkey-benchmark
    settings: tuple[str, ...] = ()  # for CONFIG SET
    beside: tuple[str, ...] = ()  # a program that runs meanwhile, with {port}
    copies: int = 1  # of that program
    tls: bool = False


SET = ["set", f"key:{R}", VALUE]
HSET = ["hset", f"user:{R}", "name", VALUE, "city", "Hangzhou", "age", "30"]
ZADD = ["zadd", "board", R, "player:__rand_1st__"]
SPEED = {
    "set": Work(SET, 1_000_000),
    "get": Work(["get", f"key:{R}"], 1_000_000, SET),
    "setex": Work([*SET, "ex", "600"], 1_000_000),
    "incr": Work(["incr", f"count:{R}"], 1_000_000),
    "hset": Work(HSET, 200_000),
    "hgetall": Work(["hgetall", f"user:{R}"], 200_000, HSET),
    "sadd": Work(["sadd", "likes", f"user:{R}"], 1_000_000),
    "lpush": Work(["lpush", "queue", VALUE], 1),
    "zadd": Work(ZADD, 200_000),
    "zrank": Work(["zrevrank", "board", f"player:{R}"], 200_000, ZADD),
    "ztop": Work(["zrevrange", "board", "0", "9", "withscores"], 200_000, ZADD),
    "lua-lock": Work(["1", f"lock:{R}", "owner"], 100_000, script=UNLOCK),
    "lua-limit": Work(["1", f"limit:{R}", "1000", "50"], 10_000, script=LIMIT),
}
RPUSH = ["rpush", f"list:{R}", *[VALUE] * 10]
TAGS = ["sadd", f"tags:{R}", *[f"tag{i}" for i in range(20)]]
XADD = ["xadd", "log", "maxlen", "~", "100000", "*", "kind", "order", "body"]
XGROUP = ["eval", "redis.pcall('xgroup','create',KEYS[1],'g','$','mkstream')", "1", "log"]
XWORK = (
    "redis.call('xadd',KEYS[1],'maxlen','~',1000,'*','body',ARGV[1]) "
    "local read=redis.call('xreadgroup','group','g','c','streams',KEYS[1],'>') "
    "return redis.call('xack',KEYS[1],'g',read[1][2][1][1])"
)
HSETEX = ["hsetex", f"session:{R}", "ex", "600", "fields", "2", "user", VALUE, "cart", VALUE]
HSETEX_LARGE = ["hsetex", "sessions", "ex", "600", "fields", "1", f"session:{R}", VALUE]
BITS = ["setrange", f"bits:{R}", "0", "v" * 16384]
PFADD = ["pfadd", f"seen:{R}", *[f"{i}:{R}" for i in range(10)]]
PFDENSE = ["eval", "for i=1,5000 do redis.call('pfadd',KEYS[1],KEYS[1]..i) end", "1", f"seen:{R}"]
PLACE = [f"{R}e-5", f"{R}e-5"]
GEOADD = ["geoadd", "shops", *PLACE, f"shop:{R}"]
GEOGRID = ["eval", "redis.call('geoadd',KEYS[1],ARGV[1]%500/250,ARGV[1]/1e5,'shop:'..ARGV[1])", "1", "shops", R]
SCORES = ["rpush", f"scores:{R}", *[str(i * 7919 % 1000) for i in range(100)]]
PUSH_ID = ["eval", "redis.call('rpush',KEYS[1],1e6+ARGV[1])", "1", "queue", R]
SIZED = ["set", f"key:{R}", "__data__"]
LARGE = ["setrange", "a", "1048575", "v"]
EVICTING = ("maxmemory", "100mb", "maxmemory-policy", "allkeys-lru")
GET = ["get", f"key:{R}"]
LIKES = ["sadd", "likes", f"user:{R}"]
SET_PAIR = ["eval", "redis.call('sadd','a','m'..ARGV[1]*1) redis.call('sadd','b','m'..ARGV[1]*2)", "0", R]
BOARDS = ["zadd", f"board:{R}", *[word for i in range(50) for word in (str(i * 37 % 50), f"player{i}")]]
LIBRARY = f"#!lua name=race\nredis.register_function('unlock',function(KEYS,ARGV) {UNLOCK} end)"


def sequence(*commands: list[str]) -> list[str]:
    return [word for command in commands for word in (";", *command)][1:]


CLI = ("valkey-cli", "-p", "{port}")
HOT = [["get", f"key:{i * 7919:012}"] for i in range(8)]
MIX = sequence(
    GET, SET, GET, [*SET, "ex", "1"], ["incr", f"count:{R}"], HSET, ["hgetall", f"user:{R}"], LIKES, ZADD,
    ["zrevrange", "board", "0", "9"], ["lpush", "queue", VALUE], ["rpop", "queue"], [*XADD, VALUE],
    ["pfadd", "seen", R], ["eval", UNLOCK, "1", f"lock:{R}", "owner"], ["del", f"key:{R}"],
)
WIDE = {
    "set-8b": Work(["set", f"key:{R}", "v" * 8], 1_000_000),
    "set-1kb": Work(["set", f"key:{R}", "v" * 1024], 100_000),
    "get-1kb": Work(["get", f"key:{R}"], 100_000, ["set", f"key:{R}", "v" * 1024]),
    "set-4kb": Work(SIZED, 30_000, options=("-d", "4096")),
    "get-4kb": Work(GET, 30_000, SIZED, options=("-d", "4096")),
    "get-16kb": Work(["get", f"key:{R}"], 10_000, ["set", f"key:{R}", "v" * 16384]),
    "set-16kb": Work(SIZED, 10_000, options=("-d", "16384")),
    "set-100kb": Work(SIZED, 2000, SIZED, depth=1, options=("-d", "100000")),
    "get-100kb": Work(GET, 2000, SIZED, depth=1, options=("-d", "100000")),
    "set-1mb": Work(SIZED, 200, SIZED, depth=1, options=("-d", "1048576")),
    "get-1mb": Work(GET, 200, SIZED, depth=1, options=("-d", "1048576")),
    "rename-1mb": Work(sequence(["rename", "a", "longer"], ["rename", "longer", "a"]), 1, LARGE, depth=2, clients=1),
    "expire-1mb": Work(sequence(["expire", "a", "600"], ["persist", "a"]), 1, LARGE),
    "get-tls": Work(GET, 1_000_000, SET, tls=True),
    "get-tls-16kb": Work(GET, 10_000, SIZED, depth=1, options=("-d", "16384"), tls=True),
    "get-10m-keys": Work(GET, 10_000_000, SET),
    "get-skewed": Work(sequence(*HOT, GET, GET), 1_000_000, SET, depth=2),
    "get-1-client": Work(GET, 1_000_000, SET, depth=1, clients=1),
    "get-5000-clients": Work(GET, 1_000_000, SET, depth=1, clients=5000),
    "get-reconnecting": Work(GET, 1000, SET, depth=1, clients=10, options=("-k", "0")),
    "get-tls-reconnecting": Work(GET, 1000, SET, depth=1, clients=5, options=("-k", "0"), tls=True),
    "mset": Work(["mset", *[f"key:{R}", VALUE] * 10], 1_000_000),
    "set-del": Work(sequence(SET, ["del", f"key:{R}"]), 1_000_000),
    "set-expiring-soon": Work([*SET, "px", "200"], 100_000_000),
    "set-evicting": Work(SET, 100_000_000, settings=("maxmemory", "32mb", "maxmemory-policy", "allkeys-lru")),
    "set-evicting-30kb": Work(SIZED, 10_000, depth=1, options=("-d", "30000"), settings=EVICTING),
    "set-evicting-300kb": Work(SIZED, 1000, depth=1, options=("-d", "300000"), settings=EVICTING),
    "set-notifying": Work(SET, 1_000_000, settings=("notify-keyspace-events", "KEA"), beside=(*CLI, "psubscribe", "__key*")),
    "multi": Work(sequence(["multi"], SET, ["incr", f"count:{R}"], ["exec"]), 1_000_000, depth=4),
    "mix": Work(MIX, 200_000, depth=1),
    "mget": Work(["mget", *[f"key:{R}"] * 10], 1_000_000, SET),
    "expire": Work(["expire", f"key:{R}", "600"], 1_000_000, SET),
    "incrbyfloat": Work(["incrbyfloat", f"sum:{R}", "0.1"], 100_000),
    "hget-large": Work(["hget", "users", f"user:{R}"], 1_000_000, ["hset", "users", f"user:{R}", VALUE]),
    "hincrby": Work(["hincrby", f"user:{R}", "age", "1"], 200_000, HSET),
    "lrange": Work(["lrange", f"list:{R}", "0", "-1"], 100_000, RPUSH),
    "lmove": Work(["lmove", f"list:{R}", f"list:{R}", "left", "right"], 100_000, RPUSH),
    "lindex-5m": Work(["lindex", "queue", "2500000"], 5_000_000, ["rpush", "queue", VALUE]),
    "blocking-queue": Work(["lpush", "queue", VALUE], 1, depth=1, beside=(
        "valkey-benchmark", "-p", "{port}", "-c", "50", "-n", "2000000000", "-q", "brpop", "queue", "0")),
    "sismember-5m": Work(["sismember", "likes", f"user:{R}"], 5_000_000, LIKES),
    "sinterstore-10k": Work(["sinterstore", "out", "a", "b"], 10_000, SET_PAIR, depth=1),
    "sdiff-10k": Work(["sdiff", "a", "b"], 10_000, SET_PAIR, depth=1),
    "sintercard-50k": Work(["sintercard", "2", "a", "b"], 50_000, SET_PAIR, depth=1, clients=5),
    "sunionstore-50k": Work(["sunionstore", "out", "a", "b"], 50_000, SET_PAIR, depth=1, clients=2),
    "smembers": Work(["smembers", f"tags:{R}"], 100_000, TAGS),
    "sinter": Work(["sinter", f"tags:{R}", f"tags:{R}"], 100_000, TAGS),
    "sunion": Work(["sunion", f"tags:{R}", f"tags:{R}"], 100_000, TAGS),
    "zincrby": Work(["zincrby", "board", "0.1", f"player:{R}"], 200_000, ZADD),
    "zrangebyscore": Work(["zrangebyscore", "board", R, "+inf", "limit", "0", "10"], 200_000, ZADD),
    "zadd-5m": Work(ZADD, 5_000_000, ZADD),
    "zadd-small": Work(["zadd", f"board:{R}", R, "player7"], 10_000, BOARDS),
    "zunionstore": Work(["zunionstore", "out", "2", f"board:{R}", f"board:{R}"], 10_000, BOARDS),
    "scan": Work(["scan", R, "count", "20"], 1_000_000, SET),
    "keys-20k": Work(["keys", "key:0000000001*"], 20_000, SET, depth=1, clients=5),
    "copy-50k": Work(["copy", "board", "out", "replace"], 50_000, ZADD, depth=1, clients=2),
    "dump-50k": Work(["dump", "queue"], 50_000, ["rpush", "queue", f"job:{R}"], depth=1, clients=5),
    "dump-50k-ids": Work(["dump", "queue"], 50_000, PUSH_ID, depth=1, clients=5),
    "object-encoding": Work(["object", "encoding", f"key:{R}"], 1_000_000, SET),
    "memory-usage": Work(["memory", "usage", f"user:{R}"], 200_000, HSET),
    "info": Work(["info"], 1),
    "xadd": Work([*XADD, VALUE], 1),
    "xadd-1kb": Work([*XADD, "v" * 1024], 1),
    "xrange": Work(["xrange", "log", "-", "+", "count", "50"], 100_000, [*XADD, VALUE]),
    "xread-1kb": Work(["xread", "count", "5", "streams", "log", "0"], 10_000, [*XADD, "v" * 1024]),
    "xreadgroup": Work(["1", "log", VALUE], 1, XGROUP, XWORK),
    "hsetex": Work(HSETEX, 100_000),
    "hsetex-large": Work(HSETEX_LARGE, 500_000),
    "hexpire-large": Work(["hexpire", "sessions", "600", "fields", "1", f"session:{R}"], 500_000, HSETEX_LARGE),
    "httl": Work(["httl", f"session:{R}", "fields", "1", "user"], 100_000, HSETEX),
    "eval": Work(["eval", UNLOCK, "1", f"lock:{R}", "owner"], 100_000),
    "fcall": Work(["fcall", "unlock", "1", f"lock:{R}", "owner"], 1000, ["function", "load", "replace", LIBRARY]),
    "lua-get-16kb": Work(["1", f"key:{R}"], 10_000, ["set", f"key:{R}", "v" * 16384],
                         script="return redis.call('get',KEYS[1])"),
    "lua-smembers": Work(["1", f"tags:{R}"], 100_000, TAGS, script="return redis.call('smembers',KEYS[1])"),
    "lua-recursion": Work(["0"], 1, script="local function f(n) return n<2 and n or f(n-1)+f(n-2) end return f(14)"),
    "lua-coroutine": Work(["0"], 1, script="return coroutine.wrap(function() coroutine.yield(1) end)()"),
    "setbit": Work(["setbit", f"bits:{R}", "364", "1"], 1_000_000),
    "bitfield": Work(["bitfield", f"bits:{R}", "incrby", "u12", "#7", "1"], 1_000_000),
    "bitcount-16kb": Work(["bitcount", f"bits:{R}"], 100, BITS),
    "bitop-16kb": Work(["bitop", "xor", "out", f"bits:{R}", f"bits:{R}"], 100, BITS),
    "pfadd": Work(["pfadd", "seen", R], 10_000_000),
    "pfadd-sparse": Work(PFADD, 50),
    "pfcount-union": Work(["pfcount", f"seen:{R}", f"seen:{R}"], 64, PFDENSE),
    "pfmerge": Work(["pfmerge", "all", f"seen:{R}"], 64, PFDENSE),
    "geoadd": Work(GEOADD, 200_000),
    "geopos": Work(["geopos", "shops", f"shop:{R}"], 200_000, GEOGRID),
    "geosearch": Work(["geosearch", "shops", "fromlonlat", *PLACE, "byradius", "1500", "m", "asc", "withdist"],
                      200_000, GEOGRID),
    "sort": Work(["sort", f"scores:{R}", "limit", "0", "10"], 1000, SCORES),
    "sort-50k": Work(["sort", "scores"], 50_000, ["rpush", "scores", R], depth=1, clients=2),
    "sort-50k-ties": Work(["sort", "scores"], 500, ["rpush", "scores", *SCORES[2:]], depth=1, clients=2),
    "publish": Work(["publish", f"channel:{R}", VALUE], 1000),
    "publish-to-20": Work(["publish", "news", VALUE], 1, beside=(*CLI, "subscribe", "news"), copies=20),
    "publish-100-patterns": Work(["publish", f"orders:{R}", VALUE], 1000,
                                 beside=(*CLI, "psubscribe", *[f"orders:*{i:03}" for i in range(100)])),
}
MEMORY = {
    "strings": Work(SET, 5_000_000),
    "expiring": Work([*SET, "ex", "3600"], 5_000_000),
    "hashes": Work(HSET, 3_000_000),
    "zset": Work(ZADD, 3_000_000),
}
# Each holds about 10 MB, however long it runs. Here `keys` is the number of requests.
FLOODS = {
    "queue": Work(sequence(["lpush", "queue", "v" * 100], ["ltrim", "queue", "0", "99999"]), 6_000_000),
    "queue-1kb": Work(sequence(["lpush", "queue", "v" * 1024], ["ltrim", "queue", "0", "9999"]), 1_000_000),
    "stream": Work([*XADD, "v" * 100], 3_000_000),
    "stream-1kb": Work(["xadd", "log", "maxlen", "~", "10000", "*", "body", "v" * 1024], 500_000),
}
IDS = [str(1_000_000 + i * 7919) for i in range(200)]


def pairs(firsts: Iterable[object], seconds: Iterable[object]) -> list[str]:
    return [str(word) for pair in zip(firsts, seconds) for word in pair]


WIDE_MEMORY = {
    "counters": Work(["incrby", f"count:{R}", "1000"], 5_000_000),
    "strings-1kb": Work(["set", f"page:{R}", "v" * 1100], 300_000),
    "strings-20kb": Work(["set", f"page:{R}", "v" * 20_000], 20_000),
    "sessions": Work(["hset", f"session:{R}", "created", "1790000000000", "idle", "1800", "user", "v" * 300], 600_000),
    "carts": Work(["hset", f"cart:{R}", *pairs(IDS, range(1, 21))], 1_000_000),
    "large-hash": Work(["hset", "users", f"user:{R}", VALUE], 4_000_000),
    "expiring-fields": Work(HSETEX, 1_500_000),
    "tags": Work(TAGS, 2_000_000),
    "id-sets": Work(["sadd", f"follows:{R}", *IDS[:50]], 1_000_000),
    "large-set": Work(LIKES, 6_000_000),
    "boards": Work(BOARDS, 500_000),
    "feeds": Work(["zadd", f"feed:{R}", *pairs(range(1_790_000_000_000, 1_800_000_000_000, 977), IDS[:100])], 200_000),
    "boards-of-200": Work(["zadd", f"board:{R}", *pairs(range(200), IDS)], 30_000),
    "id-lists": Work(["lpush", f"timeline:{R}", *IDS[:100]], 500_000),
    "lists-10kb": Work(["rpush", f"log:{R}", *[VALUE] * 300], 30_000),
    "queue": Work(["lpush", "queue", VALUE], 8_000_000),
    "stream": Work(["xadd", "log", "*", "kind", "order", "body", VALUE], 6_000_000),
}
