package dev.cinnabar.toolkit.internal.connection;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Request;
import dev.cinnabar.toolkit.internal.protocol.RequestWriter;
import dev.cinnabar.toolkit.internal.transport.EventLoop;
import dev.cinnabar.toolkit.internal.transport.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A reader gives up its role outside the multiplexer's lock, at any point of what the event loop does inside it. */
class ReaderRoleTest {
    private static final int CALLS = 200_000;

    /** Answers each write at once, and has the event loop look in all the time. */
    private static final class RestlessTransport implements Transport {
        private static final byte[] OK = "+OK\r\n".getBytes(US_ASCII);

        private final AtomicInteger owed = new AtomicInteger();
        private volatile boolean closed;

        @Override
        public void attach(EventLoop loop, Runnable onReady) {
            loop.execute(() -> {
                onReady.run();
                if (!closed) {
                    attach(loop, onReady);
                }
            });
        }

        @Override
        public boolean write(ByteBuffer bytes) {
            owed.incrementAndGet();
            return true;
        }

        @Override
        public void read(ByteBuffer into) {
            for (int count = owed.getAndSet(0); count > 0; count--) {
                into.put(OK);
            }
        }

        @Override
        public boolean hasBufferedInput() {
            return false;
        }

        @Override
        public boolean poll(long nanos) {
            return false;
        }

        @Override
        public void awaitReadable(long nanos) {}

        @Override
        public void watch(boolean reads, boolean writes) {}

        @Override
        public void close() {
            closed = true;
        }
    }

    /** Varies the time between the reader's last use of the lock and the end of its role. */
    private static final class DawdlingHandler implements Multiplexer.Handler {
        private final Random random = new Random(1);

        @Override
        public void encode(Call call, RequestWriter out) {}

        @Override
        public void answered(Call call, Reply reply) {
            call.succeed(reply);
            for (int spins = random.nextInt(200); spins > 0; spins--) {
                Thread.onSpinWait();
            }
        }

        @Override
        public void closed(List<Call> unanswered, Throwable cause) {
            unanswered.forEach(call -> call.abandon("closed", cause));
        }
    }

    @Test
    void anEventThatComesAsTheReaderLeavesDoesNotStopTheReading() throws IOException {
        EventLoop loop = new EventLoop(Thread::new);
        CallTracker calls = new CallTracker(new Metrics(), loop);
        Multiplexer multiplexer = new Multiplexer(new RestlessTransport(), loop, new DawdlingHandler());
        Request ping = Request.of("PING");
        try {
            multiplexer.start();
            for (int count = 0; count < CALLS; count++) {
                Call call = new Call(calls, ping, null, Call.Route.DIRECT, null, Deployment.PATIENCE.toNanos());
                multiplexer.send(call.attach(), 1);
                call.awaitOutcome();
                assertThat(call).as("call %d", count).isCompleted();
            }
        } finally {
            multiplexer.close(null);
            loop.close();
        }
    }
}
