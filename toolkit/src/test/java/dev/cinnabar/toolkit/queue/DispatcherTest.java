package dev.cinnabar.toolkit.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.toolkit.queue.Dispatcher.Exchange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** When a worker with one thread goes to the server, on a clock that the test moves. */
class DispatcherTest {
    private static final long TRIP_MICROS = 100;
    private static final long QUICK_JOB_MICROS = 1;
    private static final long SLOW_JOB_MICROS = 10_000;

    private final Deque<Exchange> exchanges = new ArrayDeque<>();
    private long nanos;
    private final Dispatcher dispatcher =
            new Dispatcher(new WorkerSettings(1, 1, 30_000, 10, 1000, 1000, 1000), () -> nanos, exchanges::add);

    private void pass(long micros) {
        nanos += MICROSECONDS.toNanos(micros);
    }

    /** Ends the exchange that is under way with all that the queue had, and handles that. */
    private void bring(int messages, long exchangeMicros, long jobMicros) {
        pass(exchangeMicros);
        List<Delivery> deliveries = Stream.generate(
                        () -> new Delivery("token 1 id".getBytes(UTF_8), new byte[10], nanos))
                .limit(messages)
                .toList();
        dispatcher.answered(exchanges.remove(), deliveries, -1);
        for (int job = 0; job < messages; job++) {
            Delivery delivery = dispatcher.nextBatch().get(0);
            pass(jobMicros);
            dispatcher.finish(
                    List.of(new Disposition(Disposition.Verb.ACK, delivery)), MICROSECONDS.toNanos(jobMicros));
        }
    }

    /** Senders keep sending. Returns how long it takes until an exchange leaves. */
    private long microsUntilExchange() {
        long micros = 0;
        for (dispatcher.wake(); exchanges.isEmpty(); dispatcher.wake()) {
            pass(1);
            micros++;
        }
        return micros;
    }

    /** The first job shows the pace, and the second exchange finds fewer messages than the worker could have cleared. */
    private void outpaceTheSenders(long exchangeMicros, long jobMicros) {
        for (int exchange = 0; exchange < 2; exchange++) {
            assertThat(microsUntilExchange()).isZero();
            bring(1, exchangeMicros, jobMicros);
        }
    }

    private void gatherTwice(int messages, long exchangeMicros) {
        for (int exchange = 0; exchange < 2; exchange++) {
            assertThat(microsUntilExchange()).isPositive();
            bring(messages, exchangeMicros, QUICK_JOB_MICROS);
        }
    }

    /** A sender leaves out its notice to other workers on this answer. */
    @Test
    void wakingTellsOnlyOfMessagesThatAreAskedForAtOnce() {
        assertThat(dispatcher.wake()).isOne();
        assertThat(dispatcher.wake()).as("while a call is under way").isZero();
        dispatcher.answered(
                exchanges.remove(), List.of(new Delivery("token 1 id".getBytes(UTF_8), new byte[10], nanos)), -1);
        assertThat(dispatcher.wake()).as("while its one thread has work").isZero();
    }

    @Test
    void aQuickWorkerLetsMessagesGatherWhileThatBringsBatches() {
        outpaceTheSenders(TRIP_MICROS, QUICK_JOB_MICROS);
        assertThat(microsUntilExchange()).isEqualTo(8 * TRIP_MICROS - QUICK_JOB_MICROS);
        bring(10, TRIP_MICROS, QUICK_JOB_MICROS);
        assertThat(microsUntilExchange()).isEqualTo(8 * TRIP_MICROS - 10 * QUICK_JOB_MICROS);
        assertThat(exchanges.element().dispositions()).hasSize(10);
    }

    @Test
    void gatheringThatBringsTooFewIsGivenUpForAWhile() {
        outpaceTheSenders(TRIP_MICROS, QUICK_JOB_MICROS);
        gatherTwice(1, TRIP_MICROS);
        assertThat(microsUntilExchange()).isPositive();
        for (int message = 0; message < 100; message++) {
            bring(1, TRIP_MICROS, QUICK_JOB_MICROS);
            assertThat(microsUntilExchange()).isZero();
        }
        bring(1, 250_000, QUICK_JOB_MICROS);
        assertThat(microsUntilExchange()).isPositive();
    }

    @Test
    void aDistantServerDelaysAMessageByFiveMillisecondsAtMost() {
        outpaceTheSenders(20_000, QUICK_JOB_MICROS);
        assertThat(microsUntilExchange()).isBetween(1L, 5000L);
    }

    @Test
    void pairsAreWorthGatheringOnlyWhenExchangesAreSlow() {
        outpaceTheSenders(2000, QUICK_JOB_MICROS);
        gatherTwice(2, 2000);
        gatherTwice(2, 2000);
        gatherTwice(2, TRIP_MICROS);
        gatherTwice(2, TRIP_MICROS);
        assertThat(microsUntilExchange()).isZero();
    }

    @Test
    void slowJobsAreTakenOneAtATimeAndAtOnce() {
        outpaceTheSenders(TRIP_MICROS, SLOW_JOB_MICROS);
        assertThat(microsUntilExchange()).isZero();
        assertThat(exchanges.element().wanted()).isOne();
    }
}
