package dev.cinnabar.toolkit.queue;

import static dev.cinnabar.toolkit.Instance.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Rounds;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.Crowd;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.Instance;
import dev.cinnabar.toolkit.OnStressDeployments;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

class QueueStressTest {
    private static final int MESSAGES = Rounds.of(20_000, 100_000);
    private static final int DELAYED = Rounds.of(1000, 5000);

    /** A message is its number and when it is due. */
    public static final class Recorder implements Instance.Application {
        @Override
        public void run(Cinnabar cinnabar, String role) {
            AtomicInteger count = new AtomicInteger();
            cinnabar.queue("jobs", Codec.string())
                    .worker()
                    .concurrency(4)
                    .maxAttempts(100)
                    .visibilityTimeout(Duration.ofSeconds(1))
                    .start(message -> {
                        String[] parts = message.value().split(" ", 2);
                        if (role.equals("victim") && count.incrementAndGet() > 2000) {
                            System.out.println("stuck " + parts[0]);
                            new CountDownLatch(1).await();
                        }
                        System.out.println((System.currentTimeMillis() < Long.parseLong(parts[1]) ? "early " : "done ")
                                + parts[0]);
                    });
        }
    }

    @OnStressDeployments
    void noMessageIsLostOrEarlyWhileWorkersAreCutOffAndKilled(Deployment deployment) throws IOException {
        String prefix = Deployment.newPrefix();
        try (Instance victim = new Instance(Recorder.class, deployment, prefix, "victim");
                Cinnabar cinnabar = deployment.builder(prefix).connect()) {
            MessageQueue<String> queue = cinnabar.queue("jobs", Codec.string());
            queue.sendAll(IntStream.range(DELAYED, MESSAGES)
                    .mapToObj(number -> number + " 0")
                    .toList());
            eventually().until(() -> !victim.reported("stuck").isEmpty());
            try (Instance first = new Instance(Recorder.class, deployment, prefix, "worker");
                    Instance second = new Instance(Recorder.class, deployment, prefix, "worker")) {
                eventually()
                        .until(() -> !first.reported("done").isEmpty()
                                || !second.reported("done").isEmpty());
                victim.kill();
                Crowd.run(DELAYED, number -> {
                    long delay = number % 1000;
                    return queue.send(
                            "delayed-" + number,
                            number + " " + (System.currentTimeMillis() + delay),
                            Duration.ofMillis(delay));
                });
                eventually().until(queue::size, new MessageQueue.Size(0, 0, 0, 0)::equals);
                BitSet done = new BitSet();
                for (Instance instance : List.of(victim, first, second)) {
                    instance.reported("done").forEach(number -> done.set(Integer.parseInt(number)));
                    assertThat(instance.reported("early")).isEmpty();
                }
                assertThat(done.cardinality()).isEqualTo(MESSAGES);
            }
        }
    }
}
