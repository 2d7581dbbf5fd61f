package dev.cinnabar.search;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.search.internal.schema.ElementType;
import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A raw client with shorthands for search. Its texts are Unicode, and its arguments can be vectors. */
final class Client implements AutoCloseable {
    final RespClient raw;

    Client(CinnabarServer server) {
        this(server.port());
    }

    Client(int port) {
        raw = new RespClient(port);
    }

    Reply call(Object... words) {
        send(words);
        return raw.read();
    }

    void send(Object... words) {
        raw.send(Arrays.stream(words).map(Client::bytes).toArray());
    }

    /** Runs a command whose words are divided by spaces, followed by more, and fails on an error. */
    Reply ok(String line, Object... more) {
        Reply reply = call(words(line, more));
        assertThat(reply.isError()).as("%s: %s", line, reply).isFalse();
        return reply;
    }

    String run(String line, Object... more) {
        return text(call(words(line, more)).toString());
    }

    /** Returns the keys that a query finds in the index "i", or the error. */
    String find(String query, String options, Object... more) {
        Object[] rest = words("NOCONTENT LIMIT 0 10000 " + options, more);
        Reply reply = call(Stream.concat(Stream.of("FT.SEARCH", "i", query), Arrays.stream(rest))
                .toArray());
        if (reply.isError()) {
            return text(reply.toString());
        }
        assertThat(reply.items().get(0).number()).isEqualTo(reply.items().size() - 1);
        return reply.items().stream().skip(1).map(key -> text(key.text())).collect(Collectors.joining(" "));
    }

    long count(String query) {
        return ok("FT.SEARCH i", query, "LIMIT", 0, 0, "DIALECT", 2)
                .items()
                .get(0)
                .number();
    }

    long usedMemory() {
        return Long.parseLong(ok("INFO memory").text().replaceAll("(?s).*\nused_memory:(\\d+).*", "$1"));
    }

    static Map<String, String> pairs(Reply flat) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (int i = 0; i < flat.items().size(); i += 2) {
            pairs.put(flat.items().get(i).text(), flat.items().get(i + 1).text());
        }
        return pairs;
    }

    static Object[] words(String line, Object... more) {
        return Stream.concat(Arrays.stream(line.strip().split(" +")), Arrays.stream(more))
                .toArray();
    }

    private static String bytes(Object word) {
        byte[] bytes = word instanceof float[] vector
                ? ElementType.encode(vector)
                : word instanceof byte[] given ? given : word.toString().getBytes(UTF_8);
        return new String(bytes, ISO_8859_1);
    }

    private static String text(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    @Override
    public void close() {
        raw.close();
    }
}
