package dev.cinnabar.toolkit.board;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;
import org.jspecify.annotations.Nullable;

/**
 * How a board starts afresh.
 *
 * @param weekStart null for a daily board
 * @param fixedDay null for the period that holds the present
 */
record BoardPeriod(
        @Nullable DayOfWeek weekStart,
        ZoneId zone,
        long keepMillis,
        @Nullable LocalDate fixedDay) {
    LocalDate firstDay(Instant now) {
        LocalDate day = fixedDay != null ? fixedDay : LocalDate.ofInstant(now, zone);
        return weekStart == null ? day : day.with(TemporalAdjusters.previousOrSame(weekStart));
    }

    String role() {
        return weekStart == null ? "day" : "week";
    }

    long millisToLive(LocalDate firstDay, Instant now) {
        Instant end =
                firstDay.plusDays(weekStart == null ? 1 : 7).atStartOfDay(zone).toInstant();
        long millis = end.toEpochMilli() + keepMillis - now.toEpochMilli();
        if (millis <= 0 && fixedDay != null) {
            throw new IllegalArgumentException("The board of " + firstDay + " has expired");
        }
        return Math.max(1, millis);
    }
}
