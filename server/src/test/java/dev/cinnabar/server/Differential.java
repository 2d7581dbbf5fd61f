package dev.cinnabar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Peer;
import dev.cinnabar.testing.Reference;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.testing.RespClient.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Sends seeded random commands to this server and to a real one, and compares every reply, under RESP2 and RESP3.
 * Where the real one is missing, its {@linkplain dev.cinnabar.testing.Recording recording} takes its place.
 *
 * <p>Commands come from templates such as {@code ZADD $key ?NX|XX +$score,$member}. In a template's words:
 *
 * <ul>
 *   <li>{@code $name} is a value from a {@link #pool};
 *   <li>{@code a|b} is one of the alternatives, and {@code a,b} is both, as two arguments;
 *   <li>a leading {@code ?} makes the word optional, and a leading {@code +} repeats it, now and then many times.
 * </ul>
 *
 * A template that starts with {@code ~} has a reply in any order, and one that starts with {@code ~~} pairs in any order.
 * After that, {@code !} keeps it from being garbled.
 */
public final class Differential {
    private static final List<String> NONSENSE = List.of("", "x", "-1", "0", "1.5", "nan", "99999999999999999999");

    private final Map<String, Function<Random, Object>> pools = new HashMap<>();
    private final List<String> templates = new ArrayList<>();
    private final List<String[]> options = new ArrayList<>();
    private int garbledPercent = 4;
    private Peer peer = Peer.VALKEY;

    /** The default is Valkey. Our server is set to present itself as the same make. */
    public Differential against(Peer real) {
        peer = real;
        return this;
    }

    public Differential pool(String name, Function<Random, Object> values) {
        pools.put(name, values);
        return this;
    }

    public Differential pool(String name, String... values) {
        return pool(name, random -> values[random.nextInt(values.length)]);
    }

    /** One template to a line. Repeat a line to make it more frequent. */
    public Differential templates(String lines) {
        lines.lines().map(String::strip).filter(line -> !line.isEmpty()).forEach(templates::add);
        return this;
    }

    /** Sets an option on both servers. */
    public Differential option(String name, String value) {
        options.add(new String[] {name, value});
        return this;
    }

    /** How often an argument is dropped or replaced with nonsense, to compare errors too. */
    public Differential garbledPercent(int percent) {
        garbledPercent = percent;
        return this;
    }

    /** Runs {@code commands} commands under each protocol. The property {@code differential.seed} changes the seed. */
    public void run(long seed, int commands) {
        long actualSeed = Long.getLong("differential.seed", seed);
        try (var server = CinnabarServer.builder()
                        .option("extended-redis-compatibility", peer == Peer.VALKEY ? "no" : "yes")
                        .start();
                var ours = new RespClient(server.port())) {
            Reference.compare(peer, theirs -> compare(theirs, ours, actualSeed, commands));
        }
    }

    private void compare(Reference theirs, RespClient ours, long seed, int commands) {
        for (String[] option : options) {
            theirs.send("CONFIG", "SET", option[0], option[1]);
            theirs.assertNext("+OK", Reply::toString);
            assertThat(ours.call("CONFIG", "SET", option[0], option[1])).hasToString("+OK");
        }
        var random = new Random(seed);
        for (int protocol = 2; protocol <= 3; protocol++) {
            theirs.assertSame(ours, greeting -> "" + greeting.type(), "HELLO", protocol);
            for (int step = 0; step < commands; step += 50) {
                try {
                    compareBatch(random, theirs, ours);
                } catch (AssertionError e) {
                    throw new AssertionError(
                            "seed %d, RESP%d, near step %d: %s".formatted(seed, protocol, step, e.getMessage()));
                }
            }
        }
    }

    private void compareBatch(Random random, Reference theirs, RespClient ours) {
        var chosen = Stream.generate(() -> templates.get(random.nextInt(templates.size())))
                .limit(50)
                .toList();
        var batch = chosen.stream().map(template -> expand(template, random)).toList();
        for (var words : batch) {
            theirs.send(words.toArray());
            ours.send(words.toArray());
        }
        for (int i = 0; i < batch.size(); i++) {
            int group = chosen.get(i).lastIndexOf('~') + 1;
            theirs.assertNext(canonical(ours.read(), group), reply -> canonical(reply, group));
        }
    }

    private List<String> expand(String template, Random random) {
        List<String> words = new ArrayList<>();
        for (String token : template.replaceFirst("^~*!?", "").split(" +", -1)) {
            int times = token.startsWith("?") ? random.nextInt(2) : 1;
            boolean repeats = token.startsWith("+") && token.contains("$");
            if (repeats) {
                times = 1 + random.nextInt(random.nextInt(12) == 0 ? 150 : 3);
            }
            String[] alternatives =
                    token.substring(token.startsWith("?") || repeats ? 1 : 0).split("\\|", -1);
            for (; times > 0; times--) {
                for (String word : alternatives[random.nextInt(alternatives.length)].split(",", -1)) {
                    words.add(
                            word.length() > 1 && word.startsWith("$")
                                    ? pools.get(word.substring(1)).apply(random).toString()
                                    : word);
                }
            }
        }
        if (words.size() > 1 && !template.matches("~*!.*") && random.nextInt(100) < garbledPercent) {
            int at = 1 + random.nextInt(words.size() - 1);
            if (random.nextBoolean()) {
                words.remove(at);
            } else {
                words.set(at, NONSENSE.get(random.nextInt(NONSENSE.size())));
            }
        }
        return words;
    }

    private static String canonical(Reply reply, int group) {
        if (group == 0 || reply.items().isEmpty()) {
            return reply.toString();
        }
        List<String> groups = new ArrayList<>();
        for (int i = 0; i < reply.items().size(); i += group) {
            groups.add(reply.items()
                    .subList(i, Math.min(i + group, reply.items().size()))
                    .toString());
        }
        Collections.sort(groups);
        return reply.type() + groups.toString();
    }
}
