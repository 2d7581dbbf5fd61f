package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.journal.Journal;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import dev.cinnabar.server.internal.storage.value.LargeSortedSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleBinaryOperator;
import org.jspecify.annotations.Nullable;

/** Union, intersection and difference of sorted sets, where a plain set counts as scores of 1. */
public final class SortedAlgebraCommands implements CommandFamily {
    private static final CommandException BAD_WEIGHT = Errors.of("weight value is not a float");

    private enum Operation {
        UNION,
        INTER,
        DIFF
    }

    @Override
    public void define(CommandTable table) {
        table.group("sorted-set", Category.SORTEDSET);
        operation(table, Operation.UNION, "the union of sorted sets");
        operation(table, Operation.INTER, "the intersection of sorted sets");
        operation(table, Operation.DIFF, "the members that only the first sorted set has");
        table.add("zintercard", -3, "Counts the members that all sorted sets have")
                .usage("<numkeys:int> <key> ... [LIMIT <limit:int>]")
                .flags(READONLY)
                .countedKeys(1, READS)
                .run((client, args, reply) -> {
                    List<@Nullable KeyedValue> sources = sources(client, args, 1);
                    reply.integer(SetOperations.intersect(
                            sources, SetOperations.cardinalityLimit(args, 2 + sources.size()), member -> {}));
                });
    }

    private static void operation(CommandTable table, Operation operation, String what) {
        String name = "z" + operation.name().toLowerCase(Locale.ROOT);
        String sources = "<numkeys:int> <key> ..."
                + (operation == Operation.DIFF ? "" : " [WEIGHTS <weight:double> ...] [AGGREGATE (SUM|MIN|MAX|COUNT)]");
        table.add(name, -3, "Returns " + what)
                .usage(sources + " [WITHSCORES]")
                .flags(READONLY)
                .countedKeys(1, READS)
                .run((client, args, reply) -> {
                    Job job = new Job(operation, client, args, 1);
                    LargeSortedSet result = job.run();
                    SortedRangeCommands.members(result.cursorAt(0, false), result.size(), job.withScores, reply);
                });
        KeyEvent stored = KeyEvent.Kind.ZSET.event(name + "store");
        table.add(stored.name(), -4, "Stores " + what)
                .usage("<destination:key> " + sources)
                .flags(WRITE, DENYOOM)
                .key(OVERWRITES)
                .countedKeys(2, READS)
                .run((client, args, reply) -> {
                    Job job = new Job(operation, client, args, 2);
                    LargeSortedSet result = job.run();
                    if (job.counts) {
                        journalForValkey(client, args.at(1), result);
                    }
                    SortedSetCommands.store(client, args.at(1), result, stored, reply);
                });
    }

    /** Valkey lacks AGGREGATE COUNT, so it gets the result. */
    private static void journalForValkey(Session client, Bytes target, LargeSortedSet result) {
        if (!client.engine().mixedReplication().feedsValkey()) {
            client.engine().mixedReplication().unknownToValkey("AGGREGATE COUNT");
            return;
        }
        List<Bytes> words = new ArrayList<>(List.of(target));
        long bytes = 2L * target.length();
        if (result.size() > 0) {
            for (Cursor cursor = result.cursorAt(0, false); cursor.next(); ) {
                Bytes score = Doubles.toBytes(cursor.score());
                Collections.addAll(words, score, cursor.member().copy());
                bytes += score.length() + cursor.member().length() + 2L * Journal.FRAMING_BYTES;
            }
        }
        client.engine().journal().reserve(bytes);
        client.journalAsDeletion(target);
        if (result.size() > 0) {
            client.journalAs("ZADD", words);
        }
    }

    private static List<@Nullable KeyedValue> sources(Session client, Args args, int countIndex) {
        long keys = args.longAt(countIndex);
        if (keys < 1) {
            throw Errors.of("at least 1 input key is needed for '" + args.keyword(0) + "' command");
        }
        if (keys > args.count() - countIndex - 1) {
            throw Errors.SYNTAX;
        }
        return SetOperations.sources(client, args, countIndex + 1, (int) keys, true);
    }

    /** Infinities of opposite sign, and an infinity with a weight of zero, give zero. */
    private static double defined(double score) {
        return Double.isNaN(score) ? 0 : score;
    }

    private record Input(KeyedValue members, double weight) {}

    private static final class Job {
        private final Operation operation;
        private final List<@Nullable KeyedValue> sources;
        private final double[] weights;
        private final LargeSortedSet result = new LargeSortedSet();
        private DoubleBinaryOperator aggregate = (a, b) -> defined(a + b);
        /** Whether every score is taken as 1, so that the sum counts the sources. */
        private boolean counts;

        boolean withScores;

        Job(Operation operation, Session client, Args args, int countIndex) {
            this.operation = operation;
            sources = sources(client, args, countIndex);
            weights = new double[sources.size()];
            Arrays.fill(weights, 1);
            for (int i = countIndex + 1 + weights.length; i < args.count(); i++) {
                if (operation != Operation.DIFF && args.is(i, "weights") && i + weights.length < args.count()) {
                    for (int source = 0; source < weights.length; source++) {
                        weights[source] = Scores.parse(client, args.at(++i), countIndex == 2, BAD_WEIGHT);
                    }
                } else if (operation != Operation.DIFF && args.is(i, "aggregate")) {
                    counts = args.is(++i, "count");
                    aggregate = switch (args.keyword(i)) {
                        case "sum", "count" -> (a, b) -> defined(a + b);
                        case "min" -> (a, b) -> b < a ? b : a;
                        case "max" -> (a, b) -> b > a ? b : a;
                        default -> throw Errors.SYNTAX;
                    };
                } else if (countIndex == 1 && args.is(i, "withscores")) {
                    withScores = true;
                } else {
                    throw Errors.SYNTAX;
                }
            }
        }

        LargeSortedSet run() {
            switch (operation) {
                case UNION -> inputs().forEach(this::unite);
                case INTER -> intersect();
                case DIFF ->
                    SetOperations.subtract(
                            sources, cursor -> result.accumulate(cursor.member(), cursor.score(), aggregate));
            }
            result.sort();
            return result;
        }

        /** Smallest first, because the order of a floating-point sum shows in its result, and this is Valkey's. */
        private List<Input> inputs() {
            List<Input> inputs = new ArrayList<>();
            for (int i = 0; i < weights.length; i++) {
                KeyedValue source = sources.get(i);
                if (source != null) {
                    inputs.add(new Input(source, weights[i]));
                }
            }
            inputs.sort(Comparator.comparingInt(input -> input.members.size()));
            return inputs;
        }

        private double weighted(double score, Input input) {
            return counts ? input.weight : score * input.weight;
        }

        private void unite(Input input) {
            for (Cursor cursor = input.members.cursor(); cursor.next(); ) {
                result.accumulate(cursor.member(), defined(weighted(cursor.score(), input)), aggregate);
            }
        }

        private void intersect() {
            if (sources.contains(null)) {
                return;
            }
            List<Input> inputs = inputs();
            // The cursor filters by the second input only. Looking up the other inputs' scores filters by them anyway.
            List<KeyedValue> second = inputs.size() == 1 ? List.of() : List.of(inputs.get(1).members);
            for (Cursor cursor = inputs.get(0).members.select(second, true); cursor.next(); ) {
                double total = defined(weighted(cursor.score(), inputs.get(0)));
                for (int i = 1; i < inputs.size() && !Double.isNaN(total); i++) {
                    double score = inputs.get(i).members.score(cursor.member());
                    total = Double.isNaN(score)
                            ? score
                            : aggregate.applyAsDouble(total, weighted(score, inputs.get(i)));
                }
                if (!Double.isNaN(total)) {
                    result.accumulate(cursor.member(), total, aggregate);
                }
            }
        }
    }
}
