package dev.cinnabar.server.simulation;

import dev.cinnabar.testing.RespClient.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What clients do to the primary. No generator names the commands that it tests: each draws from the command table, and
 * where it needs a request with some effect, it tries random ones on the server until one has it. Each returns a line for
 * the seed's history.
 */
final class Workload {
    private static final String PROBE = "p";
    private static final String LOOP = "for i = 2, ARGV[1] + 1 do redis.call(unpack(ARGV, 2)) end";
    private static final int MAX_GROWTH_REQUESTS = 20_000;
    private static final int MAX_GROWTH_KEYS = 1000;
    private static final int MAX_TRIES = 300;

    private record Request(TableCommand command, List<String> words) {}

    private final Random random;
    private final List<TableCommand> commands;
    private final List<TableCommand> keyedWrites;
    private final List<List<String>> samples;
    private final List<String> sampleKeys;
    private final List<String> largeKeys = new ArrayList<>();

    Workload(Reply table, Reply docs, Random random) {
        this.random = random;
        commands = TableCommand.of(table, docs, random);
        keyedWrites = where(commands, command -> command.is("write") && command.firstKey() > 0);
        samples = commands.get(0).requests().keysOfEveryType();
        sampleKeys = samples.stream()
                .map(words -> words.get(1))
                .filter(word -> word.matches("[a-z]+")) // not a subcommand or an option
                .distinct()
                .toList();
    }

    /** Random requests on keys of every type. Most of them fail. */
    String mix(Node node) {
        boolean wipes = random.nextInt(8) == 0;
        List<TableCommand> allowed = where(commands, command -> wipes || !command.writesWithoutKeys());
        List<TableCommand> writes = where(allowed, command -> !command.is("readonly"));
        for (int round = 0; round < 3; round++) {
            node.pipeline(samples);
            List<Request> requests = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                TableCommand command = any(i % 5 == 0 ? allowed : writes);
                requests.add(new Request(command, command.requests().next()));
            }
            run(node, requests);
        }
        return "random requests";
    }

    /** Lets every write loose on its own copy of a value, and gives each result to one command with very many arguments. */
    String pairs(Node node) {
        List<String> names = new ArrayList<>();
        for (int round = 0; round < 4; round++) {
            TableCommand second = any(where(keyedWrites, command -> command.arity() < 0 && command.is("denyoom")));
            List<String> fitting = fittingKeys(node, second);
            if (fitting.isEmpty()) {
                continue;
            }
            String original = any(fitting);
            node.pipeline(keyedWrites.stream()
                    .map(first -> List.of("COPY", original, "after:" + first.name(), "REPLACE"))
                    .toList());
            List<Reply> replies = run(
                    node,
                    keyedWrites.stream()
                            .map(first -> new Request(first, first.on("after:" + first.name())))
                            .toList());
            List<String> extra = IntStream.range(0, 6 * (random.nextBoolean() ? 500 : between(1, 200)))
                    .mapToObj(Integer::toString)
                    .toList();
            List<Request> wide = new ArrayList<>();
            for (int i = 0; i < replies.size(); i++) {
                if (!replies.get(i).isError()) {
                    List<String> words = second.on("after:" + keyedWrites.get(i).name());
                    words.addAll(extra);
                    wide.add(new Request(second, words));
                }
            }
            run(node, wide);
            names.add(second.name() + " of " + extra.size() + " on " + original);
        }
        return "every write, and then " + names;
    }

    /** Makes many keys grow in step, or a few grow large, at times until the heap is full. */
    String grow(Node node) {
        int size = between(40, random.nextInt(4) == 0 ? node.heapBytes() / 50 : 2000);
        long total = (long) (node.heapBytes() * (0.03 + 0.6 * random.nextDouble() * random.nextDouble()));
        int count = (int) Math.min(MAX_GROWTH_REQUESTS, total / size + 1);
        int keys = Math.min(MAX_GROWTH_KEYS, random.nextInt(4) == 0 ? between(1, 5) : count / between(1, 100) + 1);
        List<TableCommand> adding = where(keyedWrites, command -> command.is("denyoom") && !command.is("blocking"));
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            TableCommand command = any(adding);
            List<String> words = command.on(PROBE);
            int at = anyArgument(command, words);
            if (at < 0 || !keepsItsArgument(node, words, at, count > 2 * keys)) {
                continue;
            }
            String prefix = "g" + largeKeys.size() + ":";
            List<List<String>> batch = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                batch.add(with(with(words, at, text(i, size)), command.firstKey(), prefix + i % keys));
                if (i == count - 1 || batch.size() * size > 256 * 1024) {
                    if (node.pipeline(batch).stream().allMatch(Reply::isError)) {
                        break;
                    }
                    batch.clear();
                }
            }
            largeKeys.add(prefix + 0);
            return "%d times %s with %d bytes as word %d, over %d keys"
                    .formatted(count, describe(words), size, at, keys);
        }
        return "no room to grow";
    }

    /** Repeats one write many times within one script or transaction. */
    String repeat(Node node) {
        boolean scripted = random.nextInt(3) > 0;
        int times = scripted && random.nextInt(4) == 0 ? node.heapBytes() / between(100, 160) : between(10, 10_000);
        List<TableCommand> quick = where(keyedWrites, command -> command.is("fast") && !command.is("blocking"));
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            List<String> words = any(quick).on(PROBE);
            node.pipeline(List.of(List.of("DEL", PROBE), words));
            String before = digest(node, PROBE);
            if (node.pipeline(List.of(words)).get(0).isError()
                    || digest(node, PROBE).equals(before)) {
                continue;
            }
            List<List<String>> requests = new ArrayList<>();
            if (scripted) {
                requests.add(new ArrayList<>(List.of("EVAL", LOOP, "0", "" + times)));
                requests.get(0).addAll(words);
            } else {
                requests.add(List.of("MULTI"));
                requests.addAll(Collections.nCopies(times, words));
                requests.add(List.of("EXEC"));
            }
            Reply last = node.pipeline(requests).get(requests.size() - 1);
            node.call("RENAME", PROBE, "repeated");
            return "%d times %s in a %s: %.80s"
                    .formatted(times, describe(words), scripted ? "script" : "transaction", last.text());
        }
        return "no room to repeat a write";
    }

    /** Requests with a huge argument, or with a large count on a large value. */
    String oversize(Node node) {
        List<String> done = new ArrayList<>();
        for (int tries = 0; tries < MAX_TRIES && done.size() < 3; tries++) {
            TableCommand command = any(keyedWrites);
            boolean onLarge = !largeKeys.isEmpty() && random.nextBoolean();
            String key = onLarge ? any(largeKeys) : any(sampleKeys);
            List<String> words = command.on(key);
            int at = anyArgument(command, words);
            if (at < 0
                    || send(node, List.of(new Request(command, words))).get(0).isError()) {
                continue;
            }
            String huge = words.get(at).matches("-?\\d+")
                    ? "" + between(1000, node.heapBytes())
                    : text(tries, between(node.heapBytes() / 100, node.heapBytes() / 2));
            Request request = new Request(command, with(words, at, huge));
            String before = digest(node, key);
            Reply reply = send(node, List.of(request)).get(0);
            if (reply.isError()) {
                assertUnchanged(request, reply, before, digest(node, key));
            }
            done.add(describe(request.words) + (reply.isError() ? " -> %.30s".formatted(reply) : ""));
        }
        return "oversized " + done;
    }

    /** Deletes a part of the keys, which leaves holes and makes room. */
    String thin(Node node) {
        String pattern = "*[" + random.nextInt(5) + "-" + (5 + random.nextInt(5)) + "]";
        node.pipeline(node.call("KEYS", pattern).texts().stream()
                .map(key -> List.of("DEL", key))
                .toList());
        return "delete " + pattern;
    }

    static String describe(List<String> words) {
        return words.stream()
                        .limit(10)
                        .map(word -> word.length() > 30 ? "<" + word.length() + " bytes>" : word)
                        .map(word -> word.isEmpty() ? "''" : word.replaceAll("[^ -~]", "?"))
                        .collect(Collectors.joining(" "))
                + (words.size() > 10 ? " and " + (words.size() - 10) + " more" : "");
    }

    private List<String> fittingKeys(Node node, TableCommand command) {
        node.pipeline(sampleKeys.stream().map(key -> List.of("DEL", key)).toList());
        node.pipeline(samples);
        List<Reply> replies = send(
                node,
                sampleKeys.stream()
                        .map(key -> new Request(command, command.on(key)))
                        .toList());
        return IntStream.range(0, replies.size())
                .filter(i -> !replies.get(i).isError())
                .mapToObj(sampleKeys::get)
                .toList();
    }

    /** Whether the request stores the word at a position and, if it must {@code accumulate}, keeps the earlier ones. */
    private static boolean keepsItsArgument(Node node, List<String> words, int at, boolean accumulate) {
        int size = 1000;
        Reply usage = node.pipeline(List.of(
                        List.of("DEL", PROBE),
                        with(words, at, text(1, size)),
                        with(words, at, text(2, size)),
                        List.of("MEMORY", "USAGE", PROBE)))
                .get(3);
        return usage.type() == ':' && usage.number() >= (accumulate ? 2L : 1L) * size && usage.number() < 20L * size;
    }

    /** Runs requests, and checks that each one that fails leaves its first key as it was. */
    private List<Reply> run(Node node, List<Request> requests) {
        List<Request> watched = new ArrayList<>();
        for (Request request : requests) {
            int at = request.command.firstKey();
            String key = at > 0 && at < request.words.size() ? request.words.get(at) : "";
            var digest = new Request(null, List.of("DEBUG", "DIGEST-VALUE", key));
            // The digest would still show a key that has expired and that the request then clears away.
            watched.addAll(List.of(new Request(null, List.of("EXISTS", key)), digest, request, digest));
        }
        List<Reply> replies = send(node, watched);
        List<Reply> own = new ArrayList<>();
        for (int i = 2; i < replies.size(); i += 4) {
            own.add(replies.get(i));
            if (replies.get(i).isError()) {
                assertUnchanged(
                        watched.get(i),
                        replies.get(i),
                        replies.get(i - 1).toString(),
                        replies.get(i + 1).toString());
            }
        }
        return own;
    }

    /** A command that could block goes into a transaction, where it does not. */
    private static List<Reply> send(Node node, List<Request> requests) {
        List<List<String>> sent = new ArrayList<>();
        List<Integer> places = new ArrayList<>();
        for (Request request : requests) {
            sent.addAll(
                    blocks(request)
                            ? List.of(List.of("MULTI"), request.words, List.of("EXEC"))
                            : List.of(request.words));
            places.add(sent.size() - 1);
        }
        List<Reply> all = node.pipeline(sent);
        List<Reply> replies = new ArrayList<>();
        for (int i = 0; i < requests.size(); i++) {
            Reply reply = all.get(places.get(i));
            replies.add(
                    blocks(requests.get(i)) && !reply.items().isEmpty()
                            ? reply.items().get(0)
                            : reply);
            if (replies.get(i).isError() && replies.get(i).text().contains("internal error")) {
                throw new AssertionError(describe(requests.get(i).words) + " met a bug: " + replies.get(i));
            }
        }
        return replies;
    }

    private static boolean blocks(Request request) {
        return request.command != null && request.command.is("blocking");
    }

    private static void assertUnchanged(Request request, Reply reply, String before, String after) {
        boolean bothRead = !before.startsWith("-") && !after.startsWith("-");
        if (bothRead && !before.equals(after)) {
            throw new AssertionError("a failed command changed its key: " + describe(request.words) + " -> " + reply);
        }
    }

    private static String digest(Node node, String key) {
        return node.pipeline(List.of(List.of("EXISTS", key), List.of("DEBUG", "DIGEST-VALUE", key)))
                .get(1)
                .toString();
    }

    /** The position of a word after the first key, or -1 if there is none. */
    private int anyArgument(TableCommand command, List<String> words) {
        int first = command.firstKey() + 1;
        return first < words.size() ? random.nextInt(first, words.size()) : -1;
    }

    private static List<String> with(List<String> words, int at, String word) {
        List<String> changed = new ArrayList<>(words);
        changed.set(at, word);
        return changed;
    }

    /** It is made of requests, so that a server that loses its place in a stream runs them and is found out. */
    private static String text(int number, int size) {
        String filler = "\r\n*2\r\n$4\r\nINCR\r\n$8\r\ninjected";
        return (number + filler.repeat(size / filler.length() + 1)).substring(0, size);
    }

    /** Each order of magnitude is as likely as any other. */
    private int between(int least, int most) {
        return (int) (least * Math.pow((double) most / least, random.nextDouble()));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<TableCommand> where(List<TableCommand> commands, Predicate<TableCommand> test) {
        return commands.stream().filter(test).toList();
    }
}
