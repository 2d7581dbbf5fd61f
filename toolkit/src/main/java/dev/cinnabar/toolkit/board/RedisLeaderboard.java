package dev.cinnabar.toolkit.board;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Deduplication;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Arguments;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

final class RedisLeaderboard implements Leaderboard {
    private static final Script WRITE = Script.beside(RedisLeaderboard.class, Deduplication.LUA, "write.lua");
    private static final Script ADD = Script.beside(RedisLeaderboard.class, "add.lua");
    private static final Script READ = Script.beside(RedisLeaderboard.class, "read.lua");
    private static final long MAX_SCORE = (1L << 53) - 1;
    private static final int SERIAL_DIGITS = 16;

    private final Redis redis;
    private final Key root;
    private final boolean firstCome;
    private final @Nullable BoardPeriod period;

    RedisLeaderboard(Redis redis, String name) {
        this(redis.refusingEviction("leaderboards", false), redis.keys("board").key(name), false, null);
    }

    private RedisLeaderboard(Redis redis, Key root, boolean firstCome, @Nullable BoardPeriod period) {
        this.redis = redis.withExpiringKeys(period != null);
        this.root = root;
        this.firstCome = firstCome;
        this.period = period;
    }

    @Override
    public Leaderboard firstComeFirst() {
        return new RedisLeaderboard(redis, root, true, period);
    }

    @Override
    public Leaderboard daily(ZoneId zone, Duration keep) {
        return new RedisLeaderboard(
                redis, root, firstCome, new BoardPeriod(null, zone, Arguments.millis("keep", keep), null));
    }

    @Override
    public Leaderboard weekly(DayOfWeek start, ZoneId zone, Duration keep) {
        return new RedisLeaderboard(
                redis,
                root,
                firstCome,
                new BoardPeriod(requireNonNull(start), zone, Arguments.millis("keep", keep), null));
    }

    @Override
    public Leaderboard on(LocalDate day) {
        if (period == null) {
            throw new IllegalStateException("Only a daily or weekly board has dates");
        }
        return new RedisLeaderboard(
                redis,
                root,
                firstCome,
                new BoardPeriod(period.weekStart(), period.zone(), period.keepMillis(), requireNonNull(day)));
    }

    @Override
    public void set(String member, long score) {
        if (isPlain()) {
            redis.call("ZADD", root, negated(score), Arguments.id("member", member));
        } else {
            write("SET", member, score, null);
        }
    }

    @Override
    public long keepBest(String member, long score) {
        return -write("RAISE", member, score, null);
    }

    @Override
    public long increment(String member, long amount) {
        return -(isPlain()
                ? stored(redis.eval(ADD, root, Arguments.id("member", member), negated(amount)))
                : write("ADD", member, amount, null));
    }

    @Override
    public long increment(String member, long amount, String requestId) {
        return -write("ADD", member, amount, Deduplication.scoped(member, requestId));
    }

    @Override
    public boolean remove(String member) {
        return write("REMOVE", member, 0, null) == 1;
    }

    @Override
    public List<Standing> page(long offset, int count) {
        long last = Arguments.lastOfPage(offset, count);
        if (offset > 0 && !firstCome) {
            return read(offset, last); // A tie may have begun on an earlier page.
        }
        return standings(
                offset,
                offset,
                redis.lagTolerant()
                        .call("ZRANGE", currentKey(), offset, last, "WITHSCORES")
                        .asList());
    }

    @Override
    public List<Standing> around(String member, int distance) {
        Arguments.between("distance", distance, 0, Integer.MAX_VALUE);
        return read(-distance, distance, Arguments.id("member", member));
    }

    @Override
    public long size() {
        return redis.lagTolerant().call("ZCARD", currentKey()).asLong();
    }

    @Override
    public void clear() {
        Key board = currentKey();
        redis.call("UNLINK", board, board.child("serials"));
    }

    /** Whether the board is one sorted set that never expires, so that a write has nothing else to keep in step. */
    private boolean isPlain() {
        return !firstCome && period == null;
    }

    private static long negated(long score) {
        return -Arguments.between("score", score, -MAX_SCORE, MAX_SCORE);
    }

    private long write(String verb, String member, long amount, @Nullable String requestId) {
        Key board = undatedKey();
        long lifetimeMillis = 0;
        if (period != null) {
            Instant now = redis.clock().instant();
            LocalDate day = period.firstDay(now);
            board = board.child(period.role(), day.toString());
            lifetimeMillis = period.millisToLive(day, now);
        }
        List<Key> keys = new ArrayList<>(List.of(board, board.child("serials")));
        if (requestId != null) {
            keys.add(undatedKey()
                    .child(
                            period == null ? "request" : period.role() + "-request",
                            requestId)); // A repeat may come after midnight.
        }
        return stored(redis.withExpiringKeys(period != null || requestId != null)
                .eval(
                        WRITE,
                        keys,
                        firstCome ? 1 : 0,
                        verb,
                        Arguments.id("member", member),
                        negated(amount),
                        lifetimeMillis));
    }

    private static long stored(Reply stored) {
        if (stored.isNil()) {
            throw new IllegalArgumentException("The score would pass " + MAX_SCORE + ", beyond which it is not exact");
        }
        return stored.isInteger() ? stored.asLong() : (long) stored.asDouble();
    }

    private List<Standing> read(long first, long last, String... relativeTo) {
        Key board = currentKey();
        Reply reply = redis.lagTolerant()
                .eval(READ, List.of(board, board.child("serials")), firstCome ? 1 : 0, first, last, relativeTo);
        return standings(
                reply.get(0).asLong(), reply.get(1).asLong(), reply.get(2).asList());
    }

    private List<Standing> standings(long offset, long betterThanFirst, List<Reply> page) {
        long rank = betterThanFirst + 1;
        List<Standing> standings = new ArrayList<>(page.size() / 2);
        for (int at = 0; at < page.size(); at += 2) {
            long score = -(long) page.get(at + 1).asDouble();
            if (at > 0
                    && (firstCome
                            || score != standings.get(standings.size() - 1).score())) {
                rank = offset + standings.size() + 1;
            }
            standings.add(new Standing(page.get(at).asString().substring(firstCome ? SERIAL_DIGITS : 0), score, rank));
        }
        return standings;
    }

    private Key undatedKey() {
        return firstCome ? root.child("first-come") : root;
    }

    private Key currentKey() {
        return period == null
                ? undatedKey()
                : undatedKey()
                        .child(
                                period.role(),
                                period.firstDay(redis.clock().instant()).toString());
    }
}
