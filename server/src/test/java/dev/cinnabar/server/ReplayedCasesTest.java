package dev.cinnabar.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.persistence.Contents;
import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Polling;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays the conversations in {@code cases.txt}, whose first lines give the notation. Valkey is the control. */
class ReplayedCasesTest {
    private static final Pattern STEP = Pattern.compile("(\\d?)(>raw|>close|>|<~|<\\?|<|sleep|blocked) ?(.*)");
    private static final Pattern WORD = Pattern.compile("\"((?:\\\\.|[^\"\\\\])*)\"|'([^']*)'|(\\S+)");
    private static final Pattern ESCAPE = Pattern.compile("\\\\x(..)|\\\\.");

    static Stream<Named<List<String>>> cases() throws IOException {
        try (var file = ReplayedCasesTest.class.getResourceAsStream("cases.txt")) {
            return Stream.of(new String(file.readAllBytes(), ISO_8859_1).split("(?m)^# ", -1))
                    .skip(1)
                    .map(text -> text.lines()
                            .filter(line -> !line.isBlank() && !line.startsWith("##"))
                            .toList())
                    .map(lines -> Named.of(lines.get(0), lines.subList(1, lines.size())));
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void theRepliesAreAsWritten(List<String> steps) throws InterruptedException {
        try (var server = CinnabarServer.builder()
                .option("extended-redis-compatibility", "no")
                .start()) {
            replay(steps, server.port(), "Cinnabar");
        }
        if (Peer.VALKEY.isAvailable()) {
            try (var valkey = Peer.VALKEY.start()) {
                replay(steps, valkey.port(), "Valkey");
            }
        }
    }

    private static void replay(List<String> steps, int port, String server) throws InterruptedException {
        Map<String, RespClient> clients = new HashMap<>();
        try {
            for (int i = 0; i < steps.size(); i++) {
                Matcher step = STEP.matcher(steps.get(i));
                assertThat(step.matches()).as(steps.get(i)).isTrue();
                String text = step.group(3);
                String place = server + ", after " + steps.get(Math.max(0, i - 1));
                RespClient client = clients.computeIfAbsent(step.group(1), unused -> new RespClient(port));
                switch (step.group(2)) {
                    case ">" -> client.send(words(text).toArray());
                    case ">raw" -> client.sendRaw(String.join("", words(text)));
                    case ">close" -> client.close();
                    case "sleep" -> Thread.sleep(Long.parseLong(text));
                    case "blocked" ->
                        Contents.await(
                                text + " blocked clients",
                                () -> Polling.call(port, "INFO", "clients")
                                        .text()
                                        .contains("\nblocked_clients:" + text + "\r"));
                    case "<?" ->
                        assertThat(show(client.read(), false))
                                .as(place)
                                .matches(Arrays.stream(text.split("\\.\\.\\.", -1))
                                        .map(Pattern::quote)
                                        .collect(joining(".*")));
                    default ->
                        assertThat(show(client.read(), step.group(2).equals("<~")))
                                .as(place)
                                .isEqualTo(text);
                }
            }
        } finally {
            clients.values().forEach(RespClient::close);
        }
    }

    private static List<String> words(String text) {
        return WORD.matcher(text)
                .results()
                .map(word -> word.group(1) != null
                        ? unescape(word.group(1))
                        : word.group(2) != null ? word.group(2) : word.group())
                .toList();
    }

    private static String unescape(String text) {
        return ESCAPE.matcher(text)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group().translateEscapes()
                                : Character.toString(Integer.parseInt(escape.group(1), 16))));
    }

    private static String show(Reply reply, boolean sorted) {
        List<String> items =
                reply.items().stream().map(item -> show(item, false)).toList();
        return switch (reply.type()) {
            case '_' -> reply.isResp3Null() ? "null" : reply.text().equals("nil") ? "nil-bulk" : reply.text();
            case '$' -> '"' + escape(reply.text()) + '"';
            case ',' -> "double(" + reply.text() + ")";
            case '*' -> (sorted ? items.stream().sorted().toList() : items).toString();
            case '~' -> "~" + items.stream().sorted().toList();
            case '>' -> ">" + items;
            case '%' ->
                IntStream.range(0, items.size() / 2)
                        .mapToObj(pair -> items.get(2 * pair) + ": " + items.get(2 * pair + 1))
                        .sorted()
                        .collect(joining(", ", "%{", "}"));
            default -> reply.type() + escape(reply.text()).replaceFirst(" $", "\\\\x20");
        };
    }

    private static String escape(String bytes) {
        return bytes.chars()
                .mapToObj(c -> switch (c) {
                    case '\r' -> "\\r";
                    case '\n' -> "\\n";
                    case '"', '\\' -> "\\" + (char) c;
                    default -> c < ' ' || c > '~' ? "\\x%02x".formatted(c) : Character.toString(c);
                })
                .collect(joining());
    }
}
