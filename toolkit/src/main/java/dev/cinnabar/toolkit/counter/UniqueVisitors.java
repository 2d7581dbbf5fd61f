package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.internal.Redis;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;

/** Estimates how many different visitors came on a day or in a range of days, with a standard error of 0.81%. */
public interface UniqueVisitors {
    /** For the toolkit itself: applications call {@code Cinnabar.uniqueVisitors}. */
    static UniqueVisitors of(Redis client, String name, ZoneId zone, Duration keep) {
        return new RedisUniqueVisitors(client, name, zone, keep);
    }

    void visit(String visitor);

    /** A visit on a day that has expired is not counted. */
    void visit(String visitor, LocalDate day);

    long today();

    /** Counts each visitor once over up to 1,000 days, both ends included. */
    long between(LocalDate first, LocalDate last);
}
