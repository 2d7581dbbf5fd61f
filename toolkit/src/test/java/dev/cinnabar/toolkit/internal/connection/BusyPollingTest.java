package dev.cinnabar.toolkit.internal.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;

class BusyPollingTest {
    private static final int WAITS = 1_000_000;

    /** Returns how many of the waits began with a poll. */
    private static int polls(BusyPolling polling, IntPredicate finds) {
        int polls = 0;
        for (int wait = 0; wait < WAITS; wait++) {
            if (polling.isDue()) {
                polling.record(finds.test(polls++));
            }
        }
        return polls;
    }

    @Test
    void aDistantServerCostsACallUnderFiftyNanoseconds() {
        assertThat(polls(new BusyPolling(8), poll -> false) * BusyPolling.LIMIT_NANOS / WAITS)
                .isLessThan(50);
    }

    @Test
    void aServerThatIsOnlySometimesQuickIsSeldomPolled() {
        assertThat(polls(new BusyPolling(8), poll -> poll % 4 != 0)).isLessThan(WAITS / 100);
    }

    @Test
    void pollingResumesWhenItSucceedsAgain() {
        BusyPolling polling = new BusyPolling(2);
        polls(polling, poll -> false);
        assertThat(polls(polling, poll -> poll % 1000 != 999)).isGreaterThan(WAITS / 100 * 99);
    }

    @Test
    void theOnlyCoreIsLeftToTheServer() {
        assertThat(polls(new BusyPolling(1), poll -> true)).isZero();
    }
}
