package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.QUICK;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.SortedRange.By;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.KeyAccess;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.LargeSortedSet;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import org.jspecify.annotations.Nullable;

/** Reading, counting, storing and removing ranges of sorted sets. */
public final class SortedRangeCommands implements CommandFamily {
    private static final KeyEvent STORED = KeyEvent.Kind.ZSET.event("zrangestore");

    @Override
    public void define(CommandTable table) {
        table.group("sorted-set", Category.SORTEDSET);
        table.add("zrange", -4, "Returns a range by rank, score or member")
                .usage("<key> <start> <stop> [BYSCORE|BYLEX] [REV] [LIMIT <offset:int> <count:int>] [WITHSCORES]")
                .flags(READONLY, QUICK)
                .key(READS)
                .run((client, args, reply) -> range(client, args, reply, new Query(client, args, 1, null, false)));
        fixedRange(
                table.add("zrevrange", -4, "Returns a range by rank, from the highest")
                        .usage("<key> <start:int> <stop:int> [WITHSCORES]"),
                By.RANK,
                true);
        fixedRange(
                table.add("zrangebyscore", -4, "Returns a range by score")
                        .usage("<key> <min:double> <max:double> [WITHSCORES] [LIMIT <offset:int> <count:int>]"),
                By.SCORE,
                false);
        fixedRange(
                table.add("zrevrangebyscore", -4, "Returns a range by score, from the highest")
                        .usage("<key> <max:double> <min:double> [WITHSCORES] [LIMIT <offset:int> <count:int>]"),
                By.SCORE,
                true);
        fixedRange(
                table.add("zrangebylex", -4, "Returns a range by member")
                        .usage("<key> <min> <max> [LIMIT <offset:int> <count:int>]"),
                By.LEX,
                false);
        fixedRange(
                table.add("zrevrangebylex", -4, "Returns a range by member, from the last")
                        .usage("<key> <max> <min> [LIMIT <offset:int> <count:int>]"),
                By.LEX,
                true);
        table.add("zrangestore", -5, "Stores a range")
                .usage("<destination:key> <source:key> <start> <stop> [BYSCORE|BYLEX] [REV]"
                        + " [LIMIT <offset:int> <count:int>]")
                .flags(WRITE, DENYOOM)
                .key(OVERWRITES)
                .key(2, READS)
                .run(SortedRangeCommands::store);
        count(table.add("zcount", 4, "Counts a range by score").usage("<key> <min:double> <max:double>"), By.SCORE);
        count(table.add("zlexcount", 4, "Counts a range by member").usage("<key> <min> <max>"), By.LEX);
        remove(
                table.add("zremrangebyrank", 4, "Removes a range by rank").usage("<key> <start:int> <stop:int>"),
                By.RANK);
        remove(
                table.add("zremrangebyscore", 4, "Removes a range by score").usage("<key> <min:double> <max:double>"),
                By.SCORE);
        remove(table.add("zremrangebylex", 4, "Removes a range by member").usage("<key> <min> <max>"), By.LEX);
    }

    /** Writes the cursor's next {@code count} members as an array. */
    static void members(Cursor cursor, long count, boolean withScores, Reply reply) {
        if (withScores) {
            reply.pairs(count);
        } else {
            reply.array(count);
        }
        for (long i = 0; i < count && cursor.next(); i++) {
            if (withScores) {
                reply.pair();
            }
            reply.bulk(cursor.member());
            if (withScores) {
                reply.real(cursor.score());
            }
        }
    }

    private static void fixedRange(Command command, By by, boolean reversed) {
        command.flags(Flag.READONLY, Flag.QUICK)
                .key(KeyAccess.READS)
                .run((client, args, reply) -> range(client, args, reply, new Query(client, args, 1, by, reversed)));
    }

    private static void range(Session client, Args args, Reply reply, Query query) {
        SortedSetValue set = SortedSetCommands.read(client, args.at(1));
        Span span = query.in(set);
        if (set == null || span.size() == 0) {
            reply.array(0);
        } else {
            members(
                    set.cursorAt((int) (query.reversed ? span.to() - 1 : span.from()), query.reversed),
                    span.size(),
                    query.withScores,
                    reply);
        }
    }

    private static void store(Session client, Args args, Reply reply) {
        Query query = new Query(client, args, 2, null, false);
        SortedSetValue set = SortedSetCommands.read(client, args.at(2));
        Span span = query.in(set);
        LargeSortedSet result = new LargeSortedSet();
        if (set != null && span.size() > 0) {
            for (Cursor cursor = set.cursorAt((int) span.from(), false);
                    result.size() < span.size() && cursor.next(); ) {
                result.put(cursor.member(), cursor.score());
            }
        }
        SortedSetCommands.store(client, args.at(1), result, STORED, reply);
    }

    private static void count(Command command, By by) {
        command.flags(Flag.READONLY, Flag.FAST).key(KeyAccess.READS).run((client, args, reply) -> {
            SortedRange range = SortedRange.parse(client, false, by, args.at(2), args.at(3), false);
            SortedSetValue set = SortedSetCommands.read(client, args.at(1));
            reply.integer(set == null ? 0 : range.in(set).size());
        });
    }

    private static void remove(Command command, By by) {
        KeyEvent event = KeyEvent.Kind.ZSET.event(command.name());
        command.flags(Flag.WRITE).key(KeyAccess.DELETES).run((client, args, reply) -> {
            SortedRange range = SortedRange.parse(client, true, by, args.at(2), args.at(3), false);
            SortedSetValue set = SortedSetValue.of(client.db().write(args.at(1), ValueType.ZSET));
            Span span = set == null ? Span.EMPTY : range.in(set);
            if (set != null && span.size() > 0) {
                set.removeRange((int) span.from(), (int) span.size());
                set.entry().changed(event, span.size());
            }
            reply.integer(span.size());
        });
    }

    /** {@code key start stop} and the options after them. */
    private static final class Query {
        SortedRange range;
        boolean reversed;
        boolean withScores;
        long offset;
        long limit = -1;

        /** {@code fixed} is null for the commands that take the kind of range and its direction as options. */
        Query(Session client, Args args, int keyIndex, @Nullable By fixed, boolean fixedReversed) {
            By by = fixed;
            reversed = fixedReversed;
            for (int i = keyIndex + 3; i < args.count(); i++) {
                if (keyIndex == 1 && args.is(i, "withscores")) {
                    withScores = true;
                } else if (args.is(i, "limit") && i + 2 < args.count()) {
                    offset = args.longAt(++i);
                    limit = args.longAt(++i);
                } else if (fixed == null && !reversed && args.is(i, "rev")) {
                    reversed = true;
                } else if (by == null && (args.is(i, "byscore") || args.is(i, "bylex"))) {
                    by = args.is(i, "bylex") ? By.LEX : By.SCORE;
                } else {
                    throw Errors.SYNTAX;
                }
            }
            by = by == null ? By.RANK : by;
            if (by == By.RANK && limit != -1) {
                throw Errors.unsupported(
                        "syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
            }
            if (by == By.LEX && withScores) {
                throw Errors.unsupported("syntax error, WITHSCORES not supported in combination with BYLEX");
            }
            offset = by == By.RANK ? 0 : offset;
            range = SortedRange.parse(
                    client, keyIndex == 2, by, args.at(keyIndex + 1), args.at(keyIndex + 2), reversed);
        }

        Span in(@Nullable SortedSetValue set) {
            Span all = set == null ? Span.EMPTY : range.in(set);
            if (offset < 0 || offset >= all.size()) {
                return Span.EMPTY;
            }
            long size = limit < 0 ? all.size() - offset : Math.min(limit, all.size() - offset);
            long from = reversed ? all.to() - offset - size : all.from() + offset;
            return new Span(from, from + size);
        }
    }
}
