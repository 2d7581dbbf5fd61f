package dev.cinnabar.toolkit.internal.base;

import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a fault that repeats with every call from flooding the log. */
public final class RareWarnings {
    private static final long PAUSE_NANOS = Duration.ofMinutes(1).toNanos();

    private final Map<String, Long> loggedNanos = new ConcurrentHashMap<>();

    /** True at most once a minute for each kind. The kinds are remembered, so they must be few. */
    public boolean isDue(String kind) {
        Long now = System.nanoTime();
        Long last = loggedNanos.get(kind);
        return (last == null || now - last >= PAUSE_NANOS) && Objects.equals(loggedNanos.put(kind, now), last);
    }
}
