package dev.cinnabar.toolkit.counter;

import dev.cinnabar.toolkit.Cinnabar;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;

/** Estimates how many different visitors came on a day or in a range of days, with a standard error of 0.81%. */
public interface UniqueVisitors {
    /** The same as {@link Cinnabar#uniqueVisitors}. */
    static UniqueVisitors of(Cinnabar cinnabar, String name, ZoneId zone, Duration keep) {
        return new RedisUniqueVisitors(cinnabar.internal(), name, zone, keep);
    }

    void visit(String visitor);

    /** A visit on a day that has expired is not counted. */
    void visit(String visitor, LocalDate day);

    long today();

    /** Counts each visitor once over up to 1,000 days, both ends included. */
    long between(LocalDate first, LocalDate last);
}
