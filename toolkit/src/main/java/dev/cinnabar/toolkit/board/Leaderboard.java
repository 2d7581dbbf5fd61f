package dev.cinnabar.toolkit.board;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/**
 * Ranks members by score, highest first. Scores are whole numbers, exact up to 2<sup>53</sup> - 1 either side of zero.
 * Equal scores share a rank (1, 1, 3) and are listed by name. Instances are immutable and cheap.
 *
 * <p>A write that would take a score out of the exact range is refused. Each read is one atomic view, from a replica if
 * the client has {@code readFromReplicas(true)}.
 */
public interface Leaderboard {
    /** For the toolkit itself: applications call {@code Cinnabar.leaderboard}. */
    static Leaderboard of(Redis client, String name) {
        return new RedisLeaderboard(client, name);
    }

    /** A separate board, on which whoever reached a score first ranks above the others who have it. */
    Leaderboard firstComeFirst();

    /** A separate board for each day in the zone, which expires {@code keep} after the day ends. */
    Leaderboard daily(ZoneId zone, Duration keep);

    /** A separate board for each week in the zone, which expires {@code keep} after the week ends. */
    Leaderboard weekly(DayOfWeek start, ZoneId zone, Duration keep);

    /** The daily or weekly board that holds this day, instead of the current one. */
    Leaderboard on(LocalDate day);

    void set(String member, long score);

    /** Sets the score unless the member has a higher one, and returns the one that stands. */
    long keepBest(String member, long score);

    /** Adds to the score, which starts at 0, and returns the sum. */
    long increment(String member, long amount);

    /** As {@link #increment(String, long)}. A repeat for this member within an hour only returns the first result. */
    long increment(String member, long amount, String requestId);

    /** Returns whether the member was on the board. */
    boolean remove(String member);

    default List<Standing> top(int count) {
        return page(0, count);
    }

    /** The standings after the first {@code offset}. */
    List<Standing> page(long offset, int count);

    default Optional<Standing> standing(String member) {
        return around(member, 0).stream().findFirst();
    }

    /** The member, with up to {@code distance} neighbours on each side. It is empty if the member is not on the board. */
    List<Standing> around(String member, int distance);

    long size();

    void clear();
}
