package dev.cinnabar.toolkit.board;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.toolkit.internal.Arguments;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.Once;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Ranks members by score, highest first. Scores are whole numbers, exact up to 2<sup>53</sup> - 1 either side of zero.
 * Equal scores share a rank (1, 1, 3) and are listed by name. Instances are immutable and cheap.
 */
public final class Leaderboard {
    private static final Script WRITE = Script.beside(Leaderboard.class, Once.LUA, "write.lua");
    private static final Script READ = Script.beside(Leaderboard.class, "read.lua");
    private static final long MAX_SCORE = (1L << 53) - 1;
    private static final int SERIAL_DIGITS = 16;

    private final Redis redis;
    private final Key root;
    private final boolean firstCome;
    private final @Nullable Season season;

    /** Applications call {@code Cinnabar.leaderboard}. */
    public Leaderboard(Redis redis, String name) {
        this(redis, redis.keys("board").key(name), false, null);
    }

    private Leaderboard(Redis redis, Key root, boolean firstCome, @Nullable Season season) {
        this.redis = redis;
        this.root = root;
        this.firstCome = firstCome;
        this.season = season;
    }

    /** A separate board, on which whoever reached a score first ranks above the others who have it. */
    public Leaderboard firstComeFirst() {
        return new Leaderboard(redis, root, true, season);
    }

    /** A separate board for each day in the zone, which expires {@code keep} after the day ends. */
    public Leaderboard daily(ZoneId zone, Duration keep) {
        return new Leaderboard(redis, root, firstCome, new Season(null, zone, Arguments.millis("keep", keep), null));
    }

    /** A separate board for each week in the zone, which expires {@code keep} after the week ends. */
    public Leaderboard weekly(DayOfWeek start, ZoneId zone, Duration keep) {
        return new Leaderboard(
                redis, root, firstCome, new Season(requireNonNull(start), zone, Arguments.millis("keep", keep), null));
    }

    /** The daily or weekly board that holds this day, instead of the current one. */
    public Leaderboard on(LocalDate day) {
        if (season == null) {
            throw new IllegalStateException("Only a daily or weekly board has dates");
        }
        return new Leaderboard(
                redis,
                root,
                firstCome,
                new Season(season.weekStart(), season.zone(), season.keepMillis(), requireNonNull(day)));
    }

    public void set(String member, long score) {
        write("SET", member, score, null);
    }

    /** Sets the score unless the member has a higher one, and returns the one that stands. */
    public long keepBest(String member, long score) {
        return -write("RAISE", member, score, null);
    }

    /** Adds to the score, which starts at 0, and returns the sum. */
    public long increment(String member, long amount) {
        return -write("ADD", member, amount, null);
    }

    /** As {@link #increment(String, long)}. A repeat for this member within an hour only returns the first result. */
    public long increment(String member, long amount, String requestId) {
        return -write("ADD", member, amount, member.length() + ":" + member + ":" + requireNonNull(requestId));
    }

    /** Returns whether the member was on the board. */
    public boolean remove(String member) {
        return write("REMOVE", member, 0, null) == 1;
    }

    public List<Standing> top(int count) {
        return page(0, count);
    }

    /** The standings after the first {@code offset}. */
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

    public Optional<Standing> standing(String member) {
        return around(member, 0).stream().findFirst();
    }

    /** The member, with up to {@code distance} neighbours on each side. It is empty if the member is not on the board. */
    public List<Standing> around(String member, int distance) {
        Arguments.between("distance", distance, 0, Integer.MAX_VALUE);
        return read(-distance, distance, Arguments.id("member", member));
    }

    public long size() {
        return redis.lagTolerant().call("ZCARD", currentKey()).asLong();
    }

    public void clear() {
        Key board = currentKey();
        redis.call("UNLINK", board, board.child("serials"));
    }

    private long write(String verb, String member, long amount, @Nullable String requestId) {
        Arguments.between("score", amount, -MAX_SCORE, MAX_SCORE);
        Key board = undatedKey();
        long lifetimeMillis = 0;
        if (season != null) {
            LocalDate day = season.firstDay();
            board = board.child(season.role(), day.toString());
            lifetimeMillis = season.millisToLive(day);
        }
        List<Key> keys = new ArrayList<>(List.of(board, board.child("serials")));
        if (requestId != null) {
            keys.add(undatedKey()
                    .child(
                            season == null ? "request" : season.role() + "-request",
                            requestId)); // A repeat may come after midnight.
        }
        Reply stored = redis.eval(
                WRITE, keys, firstCome ? 1 : 0, verb, Arguments.id("member", member), -amount, lifetimeMillis);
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
        return season == null
                ? undatedKey()
                : undatedKey().child(season.role(), season.firstDay().toString());
    }
}
