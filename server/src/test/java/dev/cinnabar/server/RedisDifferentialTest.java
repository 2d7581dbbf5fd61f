package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Reference;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Redis 8.8's own commands, and the places where it disagrees with Valkey, against the real server. */
class RedisDifferentialTest extends ServerFixture {
    private static final int COMMANDS = Integer.getInteger("differential.commands", 1500);
    private static final String FUTURE = "4000000000";

    @Override
    protected CinnabarServer.Builder builder() {
        return super.builder().option("extended-redis-compatibility", "yes");
    }

    private static Differential differential() {
        return new Differential()
                .against(Peer.REDIS_8_8)
                .pool("key", "a", "b", "c", "d")
                .pool("future", FUTURE, "4100000000");
    }

    @Test
    void conditionsOnStrings() {
        differential()
                .pool("value", "hello", "123", "", "x".repeat(300))
                .pool("digest", "9555e8555c62dcfd", "404A763B3F4C8C9A", "2d06800538d394c2", "not-a-hex-digest")
                .templates("""
                        SET $key $value
                        !SET $key $value IFEQ,$value|IFNE,$value|IFDEQ,$digest|IFDNE,$digest ?GET ?EXAT,$future|KEEPTTL
                        !SET $key $value IFDEQ|IFDNE 12
                        DELEX $key IFEQ,$value|IFNE,$value|IFDEQ,$digest|IFDNE,$digest
                        DELEX|DIGEST|GET|EXPIRETIME $key
                        !MSETEX 1|2|0|x $key $value ?NX|XX ?EXAT,$future|KEEPTTL
                        !GETEX $key EXAT $future|0|x
                        !LPUSH d x
                        """)
                .run(1, COMMANDS);
    }

    @Test
    void boundedIncrements() {
        differential()
                .pool("integer", "0", "1", "-3", "7", "20", "9223372036854775807", "-9223372036854775808")
                .pool("float", "0", "0.5", "-2.25", "8", "inf", "-inf")
                .pool("counter", "a", "b")
                .templates("""
                        !INCREX $counter ?BYINT,$integer ?LBOUND,$integer ?UBOUND,$integer ?SATURATE ?EXAT,$future|PERSIST ?ENX
                        !INCREX $counter ?EXAT,1|EXAT,0|EX,x ?ENX ?ENX|BYINT|BYINT,x|LBOUND,x|UBOUND,1.5
                        !INCREX f BYFLOAT $float ?LBOUND,$float ?UBOUND,$float ?SATURATE ?EXAT,$future|PERSIST
                        !SET $counter $integer|text
                        !SET f $float|text
                        GET|EXPIRETIME|DEL $counter|f
                        """)
                .run(2, COMMANDS);
    }

    @Test
    void bitOperatorsAndCountingAggregates() {
        differential()
                .pool("offset", random -> random.nextInt(random.nextInt(8) == 0 ? 200_000 : 24))
                .pool("small", "0", "1", "2", "-3")
                .pool("set", "x", "y", "z")
                .templates("""
                        !SETBIT $key $offset 1
                        !SETBIT $key $offset 1
                        BITOP DIFF|DIFF1|ANDOR|ONE|AND|OR|XOR|NOT $key $key ?$key ?$key ?$key
                        DIGEST $key
                        BITCOUNT $key ?$small ?$small
                        !ZADD $set $small $key
                        !ZUNION|ZINTER 2 $set $set ?WEIGHTS,$small,$small AGGREGATE COUNT WITHSCORES
                        !ZUNIONSTORE|ZINTERSTORE $set 3 $set $set $set AGGREGATE COUNT
                        """)
                .run(3, COMMANDS);
    }

    @Test
    void expiringFields() {
        differential()
                .pool("field", "f", "g", "h")
                .garbledPercent(20)
                .templates("""
                        HSET $key $field 1 $field 2
                        HEXPIREAT $key $future|0|70368744178 ?NX|XX|GT|LT FIELDS 2 $field $field ?NX|GT
                        HEXPIRETIME|HPEXPIRETIME|HPERSIST|HGETDEL $key FIELDS 2 $field $field
                        HGETEX $key ?EXAT,$future|EXAT,1|PERSIST FIELDS 1 $field ?PERSIST|EXAT,$future
                        HSETEX $key ?FNX|FXX ?EXAT,$future|EXAT,1|KEEPTTL FIELDS 1 $field v ?FNX|KEEPTTL
                        ~~HGETALL $key
                        !SET d text
                        """)
                .run(4, COMMANDS);
    }

    @Test
    void repliesWhereValkeyDisagrees() {
        compareLines(Reply::toString, """
                MULTI; MULTI; WATCH a; SET a 1; EXEC
                MULTI; SAVE; EXEC
                NOSUCH; NOSUCH a b; READONLY; READWRITE; SCAN 0 TYPE nosuch
                GEOADD g 1 1 a; GEOSEARCH g FROMMEMBER b BYRADIUS 1 m; GEOADD g inf 1 a
                GEOSEARCH g FROMMEMBER a ASC WITHDIST COUNT 1
                EVAL redis.call() 0; EVAL redis.call({}) 0; EVAL redis.call('x') 0; EVAL redis.call('get') 0
                EVAL redis.call('multi') 0; EVAL redis.log() 0; EVAL redis.setresp() 0; EVAL error('x') 0
                EVAL redis.acl_check_cmd('x') 0; EVAL redis.acl_check_cmd('get') 0
                EVAL return{redis.REDIS_VERSION,redis.REDIS_VERSION_NUM,redis.SERVER_NAME,redis.VALKEY_VERSION} 0
                EVAL cjson.decode_array_with_array_mt(true)return(cjson.encode(cjson.decode('[[],{},[1]]'))) 0
                EVAL getmetatable(cjson.decode('[]')).x=1 0; EVAL return(cjson.decode_array_with_array_mt(false)) 0
                ACL SETUSER u skip-sanitize-payload; ACL LIST; ACL SETUSER u reset; ACL GETUSER u
                COMMAND GETKEYS ZINTERSTORE d 99 a; CLIENT KILL ID x; CLIENT LIST ID x; CLIENT LIST ID 0
                ZADD z 0x10 a -0X.8 b 0x0p+0 c; ZINCRBY z 0x1p1 a; ZRANGEBYSCORE z -1 0x20 WITHSCORES; ZADD z 0x d
                EVALSHA ffffffffffffffffffffffffffffffffffffffff 0
                COMMAND GETKEYSANDFLAGS DELEX a; COMMAND GETKEYSANDFLAGS DELEX a IFEQ b
                COMMAND GETKEYSANDFLAGS SET a b IFEQ c; COMMAND GETKEYSANDFLAGS SET a b IFDNE c GET
                CONFIG SET notify-keyspace-events VITSmKEcon$a; CONFIG GET notify-keyspace-events
                CONFIG SET notify-keyspace-events 9; CONFIG GET lazyfree-lazy-server-del
                CONFIG SET slowlog-entry-max-argc 1; CONFIG SET slowlog-entry-max-string-len 0
                SET s 12345678; SETRANGE long 1500 x; SADD set a b c; INFO keysizes
                CONFIG SET maxmemory 1; SUBSCRIBE news
                """);
    }

    @Test
    void hotKeysRefusesWhatRedisRefuses() {
        compareLines(Reply::toString, """
                HOTKEYS GET; HOTKEYS STOP; HOTKEYS RESET; HOTKEYS START; HOTKEYS START METRICS 3 CPU NET CPU
                HOTKEYS START METRICS 2 CPU; HOTKEYS START METRICS 2 NET NET; HOTKEYS START METRICS 1 DISK
                HOTKEYS START METRICS 1 CPU COUNT 65; HOTKEYS START METRICS 1 CPU DURATION 0
                HOTKEYS START METRICS 1 CPU SAMPLE 0; HOTKEYS START METRICS 1 CPU SLOTS 1 1
                HOTKEYS START METRICS 1 CPU COUNT; HOTKEYS START METRICS 1 CPU; HOTKEYS START METRICS 1 CPU
                HOTKEYS RESET; HOTKEYS STOP; HOTKEYS STOP; HOTKEYS RESET; HOTKEYS GET
                """);
    }

    @Test
    void newCommandsAreDescribedAsRedisDescribesThem() {
        compareLines(reply -> reply.items().get(0).items().subList(0, 9).toString(), """
                COMMAND INFO delex; COMMAND INFO digest; COMMAND INFO increx; COMMAND INFO hotkeys|start
                COMMAND INFO hotkeys|get; COMMAND INFO multi; COMMAND INFO watch; COMMAND INFO exec
                COMMAND INFO subscribe
                """);
    }

    @Test
    void everyCommandOfRedisIsHereApartFromVectorSetsModulesAndSlotMigration() {
        try (var redis = Peer.REDIS_8_8.start();
                var theirs = redis.connect()) {
            var missing = new ArrayList<>(theirs.call("COMMAND", "LIST").texts());
            missing.removeAll(client.call("COMMAND", "LIST").texts());
            missing.removeIf(name -> name.matches("V[A-Z]+|module.(load|loadex|unload)"));
            assertThat(missing)
                    .containsExactlyInAnyOrder(
                            "cluster|migration", "cluster|slot-stats", "cluster|syncslots", "trimslots");
        }
    }

    @Test
    void startsWithEverySettingThatRedisHas(@TempDir Path folder) throws IOException {
        try (var redis = Peer.REDIS_8_8.start();
                var theirs = redis.connect()) {
            List<String> pairs = theirs.call("CONFIG", "GET", "*").texts();
            var lines = new ArrayList<String>();
            for (int i = 0; i < pairs.size(); i += 2) {
                assertThat(client.call("CONFIG", "GET", pairs.get(i)).items())
                        .as(pairs.get(i))
                        .hasSize(2);
                if (!pairs.get(i + 1).isEmpty() && !pairs.get(i).matches("port|dir|bind")) {
                    lines.add(pairs.get(i) + " "
                            + (pairs.get(i).equals("proc-title-template") ? "{title}" : pairs.get(i + 1)));
                }
            }
            Path file = Files.write(folder.resolve("redis.conf"), lines);
            try (var started = CinnabarServer.builder()
                            .configFile(file)
                            .dir(folder)
                            .start();
                    var admin = new RespClient(started.port())) {
                expect(admin, "PING -> +PONG");
            }
        }
    }

    @Test
    void notificationsOfKeysAndFields() {
        List<String> requests = requests("""
                SET a 1; SET a 2; INCRBYFLOAT a 1; INCREX a EXAT 4000000000; INCREX a PERSIST; INCREX a BYFLOAT 1
                INCREX a UBOUND 0; INCREX a PXAT 1; SET a 1; DELEX a IFEQ 1; SET a 1; EXPIRE a -1
                LPUSH l a; SET l x; SADD s a; SUNIONSTORE l s; SET a 1; RENAME a l; COPY s l REPLACE
                SET a 1; BITOP ONE l a; ZUNIONSTORE l 1 s
                HSET h a 1 b 2 c 3 a 4; HSETNX h d 1; HINCRBY h d 1; HINCRBYFLOAT h d 1; HDEL h d x d
                HEXPIREAT h 4000000000 FIELDS 2 a x; HPERSIST h FIELDS 2 a b; HEXPIRE h 0 FIELDS 2 a a
                HGETEX h EXAT 4000000000 FIELDS 1 b; HGETEX h PERSIST FIELDS 1 b; HGETEX h EX 0 FIELDS 1 b
                HSETEX h EXAT 4000000000 FIELDS 1 d 1; HSETEX h EX 0 FIELDS 2 d 1 e 1; HSETEX n EX 0 FIELDS 1 d 1
                HGETDEL h FIELDS 2 c x
                """);
        try (var server = CinnabarServer.start();
                var writer = new RespClient(server.port())) {
            Reference.compare(Peer.REDIS_8_8, redis -> {
                redis.assertSame(writer, "CONFIG", "SET", "notify-keyspace-events", "AKEnocSTIV");
                redis.assertSame(writer, greeting -> "" + greeting.type(), "HELLO", 3);
                redis.assertSame(writer, "PSUBSCRIBE", "__*");
                for (String request : requests) {
                    compareWithPushes(redis, writer, request);
                }
            });
        }
    }

    /** A client's own notifications follow its reply, and come before the reply to its next request. */
    private static void compareWithPushes(Reference redis, RespClient ours, String request) {
        Object[] words = request.split(" ");
        redis.assertSame(ours, words);
        redis.send("PING");
        Reply next = ours.call("PING");
        while (next.type() == '>') {
            redis.assertPush(next.toString());
            next = ours.read();
        }
        redis.assertNext(next.toString(), Reply::toString);
    }

    private void compareLines(Function<Reply, String> view, String lines) {
        Reference.compare(Peer.REDIS_8_8, redis -> {
            for (String request : requests(lines)) {
                redis.assertSame(client, view, (Object[]) request.split(" "));
            }
        });
    }

    private static List<String> requests(String lines) {
        return List.of(lines.strip().split("; |\n"));
    }
}
