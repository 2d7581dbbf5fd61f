package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static java.util.Comparator.comparingInt;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.DistinctMembers;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import dev.cinnabar.server.internal.storage.value.LargeTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Intersection, union and difference of sets. A result is complete before it is stored, so it may replace a source. */
public final class SetAlgebraCommands implements CommandFamily {
    private interface Operation {
        /** Yields no member twice. */
        void apply(List<@Nullable KeyedValue> sources, Consumer<Bytes> result);
    }

    @Override
    public void define(CommandTable table) {
        table.group("set", Category.SET);
        operation(
                table,
                "sinter",
                "the members that all sets have",
                (sources, result) -> SetOperations.intersect(sources, Long.MAX_VALUE, result));
        operation(
                table,
                "sdiff",
                "the members that only the first set has",
                (sources, result) -> SetOperations.subtract(sources, cursor -> result.accept(cursor.member())));
        operation(table, "sunion", "the members that any set has", SetAlgebraCommands::unite);
        table.add("sintercard", -3, "Counts the members that all sets have")
                .usage("<numkeys:int> <key> ... [LIMIT <limit:int>]")
                .flags(READONLY)
                .countedKeys(1, READS)
                .run(SetAlgebraCommands::countCommon);
    }

    private static void operation(CommandTable table, String name, String what, Operation operation) {
        table.add(name, -2, "Returns " + what)
                .usage("<key> ...")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(READONLY)
                .keys(1, -1, 1, READS)
                .run((client, args, reply) -> {
                    List<@Nullable KeyedValue> sources =
                            SetOperations.sources(client, args, 1, args.count() - 1, false);
                    long[] count = {0};
                    int deferred = reply.defer();
                    operation.apply(sources, member -> {
                        reply.bulk(member);
                        count[0]++;
                    });
                    reply.finish(deferred, Reply.Aggregate.SET, count[0]);
                });
        KeyEvent stored = KeyEvent.Kind.SET.event(name + "store");
        table.add(stored.name(), -3, "Stores " + what)
                .usage("<destination:key> <key> ...")
                .flags(WRITE, DENYOOM)
                .key(OVERWRITES)
                .keys(2, -1, 1, READS)
                .run((client, args, reply) -> {
                    DistinctMembers result =
                            new DistinctMembers(client.keyspace().limits());
                    operation.apply(SetOperations.sources(client, args, 2, args.count() - 2, false), result::add);
                    reply.integer(result.size());
                    if (result.size() == 0) {
                        client.db().delete(args.at(1));
                    } else {
                        result.store(client.db(), args.at(1)).changed(stored);
                    }
                });
    }

    /** Visits the union. One source is visited as it is, and only the others' members are kept to find duplicates. */
    private static void unite(List<@Nullable KeyedValue> sources, Consumer<Bytes> result) {
        List<KeyedValue> others = new ArrayList<>();
        for (KeyedValue source : sources) {
            if (source != null) {
                others.add(source);
            }
        }
        if (others.isEmpty()) {
            return;
        }
        // Small sets keep their order of arrival.
        KeyedValue base =
                Collections.max(others, comparingInt(set -> set.entry().large() == null ? 0 : set.size()));
        others.remove(base);
        for (Cursor cursor = base.cursor(); cursor.next(); ) {
            result.accept(cursor.member());
        }
        LargeTable seen = others.size() > 1 ? new LargeTable() : null;
        for (KeyedValue other : others) {
            for (Cursor cursor = other.select(List.of(base), false); cursor.next(); ) {
                if (seen == null || seen.add(cursor.member())) {
                    result.accept(cursor.member());
                }
            }
        }
    }

    private static void countCommon(Session client, Args args, Reply reply) {
        long keys = args.longAtLeast(1, 1, Errors.BAD_KEY_COUNT);
        if (keys > args.count() - 2) {
            throw Errors.TOO_MANY_KEYS;
        }
        long limit = SetOperations.cardinalityLimit(args, 2 + (int) keys);
        reply.integer(SetOperations.intersect(
                SetOperations.sources(client, args, 2, (int) keys, false), limit, member -> {}));
    }
}
