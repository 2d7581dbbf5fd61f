package dev.cinnabar.toolkit;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.async.Lazy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LazyTest {
    private final Cinnabar cinnabar = Deployment.EMBEDDED.connect();
    private final Redis redis = cinnabar.internal();

    @AfterEach
    void close() {
        cinnabar.close();
    }

    private static Lazy<Integer> step(int value) {
        return Lazy.step(() -> value, () -> CompletableFuture.completedFuture(value));
    }

    private static Lazy<Integer> randomOperation(Random random, int depth, List<String> trace) {
        int id = random.nextInt(1000);
        return switch (depth == 0 ? random.nextInt(3) : 3 + random.nextInt(3)) {
            case 0 -> Lazy.of(id);
            case 1 -> step(id);
            case 2 -> Lazy.failed(new IOException("" + id));
            case 3 ->
                randomOperation(random, depth - 1, trace).then(value -> {
                    trace.add("then " + value);
                    return randomOperation(random, depth - 1, trace);
                });
            case 4 ->
                randomOperation(random, depth - 1, trace).recover(IOException.class, failure -> {
                    trace.add("recover " + failure);
                    return randomOperation(random, depth - 1, trace);
                });
            default ->
                randomOperation(random, depth - 1, trace).andFinally((value, failure) -> {
                    trace.add("finally " + value + failure);
                    return randomOperation(random, depth - 1, trace);
                });
        };
    }

    private static Lazy<List<String>> traced(int seed) {
        List<String> trace = new ArrayList<>();
        return randomOperation(new Random(seed), 5, trace)
                .then(value -> Lazy.of("" + value), failure -> Lazy.of("" + failure))
                .map(outcome -> List.of(trace.toString(), outcome));
    }

    @Test
    void bothRunnersTakeTheSameSteps() {
        for (int seed = 0; seed < 500; seed++) {
            assertThat(redis.start(traced(seed)).join()).isEqualTo(traced(seed).await());
        }
    }

    private static Lazy<Integer> countDown(int from) {
        return from == 0 ? Lazy.of(0) : (from % 100 == 0 ? step(from) : Lazy.of(from)).then(n -> countDown(n - 1));
    }

    @Test
    void aLoopTakesNoStack() {
        assertThat(countDown(200_000).await()).isZero();
        assertThat(redis.start(countDown(200_000)).join()).isZero();
    }

    @Test
    void cancellingEndsAWaitButNotACall() {
        CompletableFuture<Throwable> seen = new CompletableFuture<>();
        redis.start(redis.pause(DAYS.toNanos(1)).andFinally((nothing, failure) -> Lazy.of(seen.complete(failure))))
                .cancel(false);
        assertThat(seen.join()).isInstanceOf(CancellationException.class);

        CompletableFuture<String> reply = new CompletableFuture<>();
        CompletableFuture<String> undone = new CompletableFuture<>();
        redis.start(Redis.lazily(() -> reply), undone::complete).cancel(false);
        reply.complete("taken");
        assertThat(undone.join()).isEqualTo("taken");
    }

    @Test
    void anInterruptEndsAWait() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(redis.pause(DAYS.toNanos(1))::await).isInstanceOf(CancellationException.class);
        assertThatThrownBy(redis.pause(DAYS.toNanos(1))::awaitInterruptibly).isInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void closingFailsAWait() {
        CompletableFuture<Void> waiting = redis.start(redis.pause(DAYS.toNanos(1)));
        cinnabar.close();
        assertThatThrownBy(waiting::join).hasCauseInstanceOf(NotSentException.class);
    }
}
