package dev.cinnabar.search.internal.index;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Remembers how long each form of query took on an index. Handing a query to a worker and back costs tens of microseconds, so
 * one that is known to be quick runs on the engine.
 */
public final class QueryCosts {
    private static final long QUICK_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final int MAX_FORMS = 256;

    private final Map<Integer, Long> nanosByForm = new HashMap<>();

    public boolean isQuick(int form) {
        return nanosByForm.getOrDefault(form, Long.MAX_VALUE) < QUICK_NANOS;
    }

    /** One slow run sends a form to the workers, and it takes several quick ones to bring it back. */
    public void record(int form, long nanos) {
        if (nanosByForm.size() == MAX_FORMS) {
            nanosByForm.clear();
        }
        nanosByForm.merge(form, nanos, (before, now) -> (3 * Math.min(before, 16 * QUICK_NANOS) + now) / 4);
    }
}
