package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Seeded writes of every type, whose effect depends on neither the time nor chance. */
public final class Writes {
    static final int DATABASES = 3;

    private static final long FAR_FUTURE = 4_000_000_000_000L;
    private static final String SCRIPT =
            "redis.call('INCRBY', KEYS[1], ARGV[1]) return redis.call('RPUSH', KEYS[2], ARGV[1])";
    private static final List<String> COMMON = List.of(
            "SET $string $value",
            "SET $string $value PXAT $time",
            "APPEND $string $value",
            "SETRANGE $string $small $value",
            "INCRBY $counter $small",
            "SETBIT $string $small 1",
            "PFADD visitors $member $member",
            "RPUSH $list $value $value",
            "LPUSH $list *$value",
            "RPOP $list $small",
            "LSET $list 3 $value",
            "LREM $list 0 $small",
            "LMOVE $list $list LEFT RIGHT",
            "SADD $set $member",
            "SADD $set *$member",
            "SADD integers $number $number",
            "SREM $set *$member",
            "SMOVE $set $set $member",
            "HSET $hash $member $value",
            "HSET $hash *$member,$value",
            "HINCRBY $hash $member 3",
            "HDEL $hash *$member",
            "ZADD $zset $score $member",
            "ZADD $zset *$score,$member",
            "ZREM $zset *$member",
            "ZPOPMIN $zset 3",
            "ZREMRANGEBYRANK $zset 5 $small",
            "GEOADD places 13.$small 38.$small $member",
            "XADD $stream $id $member $value",
            "XADD $stream $id a 1 b $number",
            "XGROUP CREATE $stream g$tiny 0 MKSTREAM",
            "XREADGROUP GROUP g$tiny c$tiny COUNT 2 STREAMS $stream >",
            "XTRIM $stream MAXLEN 15$small",
            "XDEL $stream $oldId",
            "PEXPIREAT $any $time",
            "PERSIST $any");
    private static final List<String> RARE = List.of(
            "DEL $any",
            "RENAME $set $set",
            "RENAME $hash $hash",
            "RENAME $list $list",
            "RENAME $stream $stream",
            "COPY $zset $zset REPLACE",
            "COPY $list $list REPLACE",
            "MOVE $any $tiny",
            "SUNIONSTORE $set $set $set",
            "ZUNIONSTORE $zset 2 $zset $zset",
            "SWAPDB $tiny $tiny",
            "SET $string $long");
    private static final List<String> KINDS = List.of("string", "list", "set", "hash", "zset", "stream");

    private final Random random;
    private final List<String> common = new ArrayList<>(COMMON);
    private long lastId;

    public Writes(long seed) {
        random = new Random(seed);
    }

    /** Adds what Redis and Valkey store differently, and what only a module gives them. */
    public Writes withFieldExpiry() {
        common.add("HPEXPIREAT $hash $time FIELDS 2 $member $member");
        return this;
    }

    Writes withBloomFilters() {
        common.add("BF.INSERT filter$tiny CAPACITY 8 SEED " + "s".repeat(32) + " ITEMS $member $member");
        return this;
    }

    /** One request, or a transaction, after the SELECT that it needs. */
    List<List<String>> next() {
        List<List<String>> unit = new ArrayList<>();
        unit.add(List.of("SELECT", random.nextInt(4) == 0 ? word("tiny") : "0"));
        int choice = random.nextInt(1000);
        if (choice < 100) {
            unit.add(List.of("MULTI"));
            IntStream.range(0, 2 + random.nextInt(4)).forEach(i -> unit.add(command(common)));
            unit.add(List.of("EXEC"));
        } else if (choice < 150) {
            unit.add(List.of("EVAL", SCRIPT, "2", word("counter"), word("list"), word("small")));
        } else if (choice < 155) {
            String name = "library" + word("tiny");
            String code = "redis.register_function('" + name + "', function() return " + word("small") + " end)";
            unit.add(List.of("FUNCTION", "LOAD", "REPLACE", "#!lua name=" + name + "\n" + code));
        } else if (choice < 157) {
            unit.add(List.of("FLUSHDB"));
        } else {
            unit.add(command(choice < 230 ? RARE : common));
        }
        return unit;
    }

    public void applyTo(RespClient client, int units) {
        for (int done = 0; done < units; done += 50) {
            List<List<String>> batch = new ArrayList<>();
            IntStream.range(0, Math.min(50, units - done)).forEach(i -> batch.addAll(next()));
            apply(client, batch);
        }
    }

    static void apply(RespClient client, List<List<String>> unit) {
        unit.forEach(command -> client.send(command.toArray()));
        unit.forEach(command -> assertThat(client.read().toString())
                .doesNotContain("internal error")
                .doesNotContain("unknown command")
                .doesNotContain("MISCONF"));
    }

    /** In a template {@code $name} is a random word of a kind, and {@code *a,b} is many of {@code a b}. */
    private List<String> command(List<String> templates) {
        List<String> words = new ArrayList<>();
        for (String part : templates.get(random.nextInt(templates.size())).split(" ", -1)) {
            int repeats = part.startsWith("*") ? 1 + random.nextInt(random.nextInt(8) == 0 ? 700 : 20) : 1;
            for (int i = 0; i < repeats; i++) {
                for (String piece : part.replace("*", "").split(",", -1)) {
                    int at = piece.indexOf('$');
                    words.add(at < 0 ? piece : piece.substring(0, at) + word(piece.substring(at + 1)));
                }
            }
        }
        return words;
    }

    private String word(String kind) {
        return switch (kind) {
            case "tiny" -> "" + random.nextInt(DATABASES);
            case "small" -> "" + random.nextInt(40);
            case "number" -> "" + (random.nextLong() >> random.nextInt(64));
            case "score" -> random.nextInt(50) == 0 ? "-inf" : "" + random.nextInt(2000) / 8.0;
            case "time" -> "" + (FAR_FUTURE + random.nextInt(1000));
            case "id" -> ++lastId + "-" + random.nextInt(3);
            case "oldId" -> random.nextLong(lastId + 1) + "-0";
            case "member" -> "m" + random.nextInt(random.nextBoolean() ? 20 : 5000);
            case "long" -> word("value").repeat(2000) + "!";
            case "any" -> word(KINDS.get(random.nextInt(KINDS.size())));
            case "value" ->
                switch (random.nextInt(6)) {
                    case 0 -> word("small");
                    case 1 -> word("number");
                    case 2 -> "\0\r\n\u00ff".repeat(random.nextInt(4));
                    default -> Long.toHexString(random.nextLong()).repeat(random.nextInt(30) == 0 ? 20 : 2);
                };
            default -> kind + random.nextInt(4);
        };
    }
}
