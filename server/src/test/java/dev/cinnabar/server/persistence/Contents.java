package dev.cinnabar.server.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.RespClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/** Reads all that a server holds with ordinary commands, so that any two servers can be compared. */
public final class Contents {
    private Contents() {}

    public static Map<String, String> of(int port) {
        Map<String, String> all = new TreeMap<>();
        try (RespClient client = new RespClient(port)) {
            for (int database = 0; database < Writes.DATABASES; database++) {
                client.call("SELECT", database);
                for (String key : client.call("KEYS", "*").texts()) {
                    all.put(database + " " + key, client.call("PEXPIRETIME", key) + " " + value(client, key));
                }
            }
            client.call("FUNCTION", "LIST", "WITHCODE")
                    .items()
                    .forEach(library -> all.put(library.texts().get(1), library.toString()));
        }
        return all;
    }

    /** Names only the keys that differ, since the values are long. */
    public static void assertSame(Map<String, String> actual, Map<String, String> expected, String what) {
        assertThat(actual.keySet()).as(what).isEqualTo(expected.keySet());
        expected.forEach((key, value) -> {
            String found = actual.get(key);
            int at = Math.max(0, Arrays.mismatch(found.toCharArray(), value.toCharArray()) - 60);
            assertThat(found.substring(at, Math.min(found.length(), at + 200)))
                    .as(what + ": " + key)
                    .isEqualTo(value.substring(at, Math.min(value.length(), at + 200)));
        });
    }

    static String info(RespClient client, String field) {
        return client.run("INFO persistence").replaceFirst("(?s).*\n" + field + ":([^\r]*).*", "$1");
    }

    static void awaitInfo(RespClient client, String field, String value) {
        await(field + " is " + value, () -> info(client, field).equals(value));
    }

    public static void await(String what, Callable<Boolean> condition) {
        Awaitility.await(what)
                .atMost(Duration.ofSeconds(60))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .until(condition);
    }

    public static void awaitIdle(RespClient client) {
        awaitInfo(client, "rdb_bgsave_in_progress", "0");
        awaitInfo(client, "aof_rewrite_scheduled", "0");
        awaitInfo(client, "aof_rewrite_in_progress", "0");
    }

    private static Object value(RespClient client, String key) {
        return switch (client.call("TYPE", key).text()) {
            case "string" -> key.equals("visitors") ? client.call("PFCOUNT", key) : client.call("GET", key);
            case "list" -> client.call("LRANGE", key, 0, -1);
            case "set" -> new TreeSet<>(client.call("SMEMBERS", key).texts());
            case "zset" -> client.call("ZRANGE", key, 0, -1, "WITHSCORES");
            case "hash" -> hash(client, key);
            case "stream" -> stream(client, key);
            case "array" -> client.call("ARNEXT", key) + " " + client.call("ARSCAN", key, 0, "18446744073709551614");
            default -> client.call("DUMP", key);
        };
    }

    private static Object hash(RespClient client, String key) {
        List<String> pairs = client.call("HGETALL", key).texts();
        List<Object> request = new ArrayList<>(List.of("HPEXPIRETIME", key, "FIELDS", pairs.size() / 2));
        IntStream.range(0, pairs.size() / 2).forEach(i -> request.add(pairs.get(2 * i)));
        List<String> deadlines = client.call(request.toArray()).texts();
        Map<String, String> fields = new TreeMap<>();
        for (int i = 0; i < deadlines.size(); i++) {
            fields.put(pairs.get(2 * i), pairs.get(2 * i + 1) + "@" + deadlines.get(i));
        }
        return fields;
    }

    private static Object stream(RespClient client, String key) {
        List<Object> parts = new ArrayList<>(List.of(client.call("XRANGE", key, "-", "+")));
        List<String> info = client.call("XINFO", "STREAM", key).texts();
        for (String field : List.of("last-generated-id", "max-deleted-entry-id", "entries-added")) {
            parts.add(info.get(info.indexOf(field) + 1));
        }
        for (RespClient.Reply group : client.call("XINFO", "GROUPS", key).items()) {
            parts.add(group.texts().subList(0, 8));
            for (RespClient.Reply pending : client.call(
                            "XPENDING", key, group.texts().get(1), "-", "+", 100_000)
                    .items()) {
                parts.add(pending.texts().subList(0, 2) + " " + pending.texts().get(3));
            }
        }
        return parts;
    }
}
