package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.DELETES;
import static dev.cinnabar.server.internal.engine.KeyAccess.INSPECTS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS_AND_UPDATES;
import static dev.cinnabar.server.internal.engine.KeyAccess.UPDATES;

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
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.LargeSortedSet;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Single members of sorted sets. */
public final class SortedSetCommands implements CommandFamily {
    private static final KeyEvent ADD = KeyEvent.Kind.ZSET.event("zadd");
    private static final KeyEvent INCREMENT = KeyEvent.Kind.ZSET.event("zincr");
    private static final KeyEvent REMOVE = KeyEvent.Kind.ZSET.event("zrem");

    @Override
    public void define(CommandTable table) {
        table.group("sorted-set", Category.SORTEDSET);
        table.add("zadd", -4, "Adds members or changes their scores")
                .usage("<key> [NX|XX] [GT|LT] [CH] [INCR] (<score:double> <member>) ...")
                .flags(WRITE, DENYOOM, FAST)
                .key(UPDATES)
                .scoredMember(3)
                .run((client, args, reply) -> add(client, args, reply, new AddOptions(args, false)));
        table.add("zincrby", 4, "Adds to a member's score")
                .usage("<key> <increment:double> <member>")
                .flags(WRITE, DENYOOM, FAST)
                .key(READS_AND_UPDATES)
                .rankedMember(3)
                .run((client, args, reply) -> add(client, args, reply, new AddOptions(args, true)));
        table.add("zrem", -3, "Removes members")
                .usage("<key> <member> ...")
                .flags(WRITE, FAST)
                .key(DELETES)
                .rankedMember(2)
                .run(MemberHandlers.remove(ValueType.ZSET, REMOVE));
        table.add("zcard", 2, "Counts the members")
                .usage("<key>")
                .flags(READONLY, FAST)
                .key(INSPECTS)
                .run(MemberHandlers.size(ValueType.ZSET));
        table.add("zscore", 3, "Returns a member's score")
                .usage("<key> <member>")
                .flags(READONLY, FAST)
                .key(READS)
                .member(2)
                .run((client, args, reply) -> score(read(client, args.at(1)), args.at(2), reply));
        table.add("zmscore", -3, "Returns several members' scores")
                .usage("<key> <member> ...")
                .flags(READONLY, FAST)
                .key(READS)
                .member(2)
                .run(SortedSetCommands::scores);
        table.add("zrank", -3, "Returns a member's rank from the lowest score")
                .usage("<key> <member> [WITHSCORE]")
                .flags(READONLY, FAST)
                .key(READS)
                .rankedMember(2)
                .run((client, args, reply) -> rank(client, args, reply, false));
        table.add("zrevrank", -3, "Returns a member's rank from the highest score")
                .usage("<key> <member> [WITHSCORE]")
                .flags(READONLY, FAST)
                .key(READS)
                .rankedMember(2)
                .run((client, args, reply) -> rank(client, args, reply, true));
        table.add("zrandmember", -2, "Returns random members")
                .usage("<key> [<count:int> [WITHSCORES]]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run(new RandomMembers(ValueType.ZSET));
    }

    static @Nullable SortedSetValue read(Session client, Bytes key) {
        return SortedSetValue.of(client.db().read(key, ValueType.ZSET));
    }

    /** Replaces {@code key} with a result, or deletes it if the result is empty, and answers with the size. */
    public static void store(Session client, Bytes key, LargeSortedSet result, KeyEvent event, Reply reply) {
        reply.integer(result.size());
        if (result.size() == 0) {
            client.db().delete(key);
        } else {
            SortedSetValue.store(client.db(), key, result).entry().changed(event);
        }
    }

    private static double score(Session client, Args args, int index) {
        return Scores.parse(client, args.at(index), true, Errors.NOT_A_FLOAT);
    }

    private static void add(Session client, Args args, Reply reply, AddOptions options) {
        double firstScore = score(client, args, options.firstScore);
        for (int i = options.firstScore + 2; i < args.count(); i += 2) {
            score(client, args, i); // checks every score before any is stored
        }
        PartialWrites.prevent(client, args, options.firstScore + 2);
        SortedSetValue set = SortedSetValue.of(client.db().write(args.at(1), ValueType.ZSET));
        if (set == null && !options.ifPresent) {
            set = SortedSetValue.create(client.db(), args.at(1));
        }
        int added = 0;
        int changed = 0;
        if (set != null && !options.ifPresent) {
            set.expect((args.count() - options.firstScore) / 2);
        }
        double score = Double.NaN;
        int i = options.firstScore;
        try {
            for (; set != null && i < args.count(); i += 2) {
                score = options.newScore(
                        set, args.at(i + 1), i == options.firstScore ? firstScore : score(client, args, i));
                if (!Double.isNaN(score)) {
                    double previous = set.put(args.at(i + 1), score);
                    added += Double.isNaN(previous) ? 1 : 0;
                    changed += previous != score ? 1 : 0;
                }
            }
        } finally {
            if (set != null) {
                PartialWrites.reportIfStopped(client, args, options.firstScore, i, set.entry(), ADD);
            }
        }
        if (set != null && changed > 0) {
            set.entry().changed(options.increment ? INCREMENT : ADD, changed);
        }
        if (options.increment) {
            scoreOrNil(score, reply);
        } else {
            reply.integer(options.countsChanged ? changed : added);
        }
    }

    private static void score(@Nullable SortedSetValue set, Bytes member, Reply reply) {
        scoreOrNil(set == null ? Double.NaN : set.score(member), reply);
    }

    private static void scoreOrNil(double score, Reply reply) {
        if (Double.isNaN(score)) {
            reply.nil();
        } else {
            reply.real(score);
        }
    }

    private static void scores(Session client, Args args, Reply reply) {
        SortedSetValue set = read(client, args.at(1));
        reply.array(args.count() - 2L);
        for (int i = 2; i < args.count(); i++) {
            score(set, args.at(i), reply);
        }
    }

    private static void rank(Session client, Args args, Reply reply, boolean descending) {
        if (args.count() > 4) {
            throw Errors.wrongArity(descending ? "zrevrank" : "zrank");
        }
        boolean withScore = args.count() == 4;
        if (withScore && !args.is(3, "withscore")) {
            throw Errors.SYNTAX;
        }
        SortedSetValue set = read(client, args.at(1));
        int rank = set == null ? -1 : set.rank(args.at(2));
        if (set != null && rank >= 0) {
            if (withScore) {
                reply.array(2);
            }
            reply.integer(descending ? set.size() - 1L - rank : rank);
            if (withScore) {
                reply.real(set.score(args.at(2)));
            }
        } else if (withScore) {
            reply.nilArray();
        } else {
            reply.nil();
        }
    }

    /** The options of ZADD. */
    private static final class AddOptions {
        boolean ifAbsent;
        boolean ifPresent;
        boolean ifGreater;
        boolean ifLess;
        boolean countsChanged;
        boolean increment;
        int firstScore = 2;

        AddOptions(Args args, boolean incrementing) {
            increment = incrementing;
            while (firstScore < args.count() && takes(args.at(firstScore))) {
                firstScore++;
            }
            int rest = args.count() - firstScore;
            if (rest == 0 || rest % 2 != 0) {
                throw Errors.SYNTAX;
            }
            if (ifAbsent && ifPresent) {
                throw Errors.of("XX and NX options at the same time are not compatible");
            }
            if ((ifAbsent && (ifGreater || ifLess)) || (ifGreater && ifLess)) {
                throw Errors.of("GT, LT, and/or NX options at the same time are not compatible");
            }
            if (increment && rest > 2) {
                throw Errors.of("INCR option supports a single increment-element pair");
            }
        }

        private boolean takes(Bytes word) {
            if (word.length() == 0 || word.at(0) <= '9') {
                return false;
            }
            switch (word.toString().toLowerCase(Locale.ROOT)) {
                case "nx" -> ifAbsent = true;
                case "xx" -> ifPresent = true;
                case "gt" -> ifGreater = true;
                case "lt" -> ifLess = true;
                case "ch" -> countsChanged = true;
                case "incr" -> increment = true;
                default -> {
                    return false;
                }
            }
            return true;
        }

        /** The score that the member should get, or NaN to leave it alone. */
        double newScore(SortedSetValue set, Bytes member, double given) {
            if (!ifAbsent && !ifPresent && !ifGreater && !ifLess && !increment) {
                return given;
            }
            double current = set.score(member);
            if (Double.isNaN(current)) {
                return ifPresent ? Double.NaN : given;
            }
            if (ifAbsent) {
                return Double.NaN;
            }
            double score = increment ? current + given : given;
            if (Double.isNaN(score)) {
                throw Errors.of("resulting score is not a number (NaN)");
            }
            return (ifGreater && score <= current) || (ifLess && score >= current) ? Double.NaN : score;
        }
    }
}
