package dev.cinnabar.spring.internal.guard;

import dev.cinnabar.spring.internal.HttpRequests;
import dev.cinnabar.toolkit.limit.Decision;
import java.time.Duration;

/** Tells an HTTP client where it stands. Of a request's limits, the one with the fewest calls left is shown. */
final class RateHeaders {
    static final String PREFIX = "X-RateLimit-";
    private static final String REMAINING = PREFIX + "Remaining";

    private RateHeaders() {}

    /** It does nothing for a decision that was made without Redis. */
    static void add(HttpRequests.Headers response, long limit, Duration window, Decision decision) {
        String shown = response.getter().apply(REMAINING);
        if (decision.degraded()
                || (decision.allowed()
                        && shown != null
                        && shown.matches("\\d{1,18}")
                        && Long.parseLong(shown) <= decision.remaining())) {
            return;
        }
        Duration reset = decision.allowed() ? window : decision.retryAfter();
        response.setter().accept(PREFIX + "Limit", Long.toString(limit));
        response.setter().accept(REMAINING, Long.toString(decision.remaining()));
        response.setter().accept(PREFIX + "Reset", Long.toString(Math.max(1, (reset.toMillis() + 999) / 1000)));
    }
}
