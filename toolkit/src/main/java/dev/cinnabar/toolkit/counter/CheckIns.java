package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;

/** Records on which days each user checked in, at one bit a day. */
public interface CheckIns {
    /** For the toolkit itself: applications call {@code Cinnabar.checkIns}. */
    static CheckIns of(Redis client, String name, ZoneId zone) {
        return new RedisCheckIns(client, name, zone);
    }

    /** Returns true for the user's first check-in today. */
    boolean checkIn(String user);

    boolean checkIn(String user, LocalDate day);

    boolean hasCheckedIn(String user, LocalDate day);

    List<LocalDate> days(String user, YearMonth month);

    /** The days in a row that end today, or yesterday while today is still open. */
    int streak(String user);
}
