package dev.cinnabar.toolkit.bloom;

import static dev.cinnabar.toolkit.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Deployment;
import dev.cinnabar.toolkit.OnEveryDeployment;
import dev.cinnabar.toolkit.UnavailableException;
import dev.cinnabar.toolkit.internal.key.Key;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BloomFilterTest {
    private static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    @OnEveryDeployment
    void passesWhatItHoldsAndAboutTheAgreedShareOfTheRest(Deployment deployment) {
        try (Cinnabar client = deployment.connect()) {
            BloomFilter filter = client.bloomFilter("ids", 5000).build();
            filter.add("before any rebuild");
            assertThat(filter.isReady()).isFalse();
            assertThat(filter.mightContain("anything")).isTrue();

            assertThat(filter.rebuild(range(0, 4000)::stream)).isTrue();
            filter.addAll(range(4000, 5000));
            assertThat(filter.mightContainAll(range(0, 5000))).isEqualTo(range(0, 5000));
            assertThat(filter.mightContain("42")).isTrue();
            assertThat(filter.mightContainAll(range(5000, 15_000))).hasSizeBetween(60, 140);
        }
    }

    @Test
    void tenMillionIdsTakeTwelveMegabytes() {
        String prefix = Deployment.newPrefix();
        try (Cinnabar client = Deployment.EMBEDDED.builder(prefix).connect()) {
            BloomFilter filter = client.bloomFilter("ids", 10_000_000).build();
            filter.rebuild(range(0, 2000)::stream);
            assertThat(filter.mightContainAll(range(0, 4000))).isEqualTo(range(0, 2000));
            Key key = Key.raw(prefix + "bloom:{ids}");
            assertThat(client.internal().call("STRLEN", key).asLong()).isBetween(11_900_000L, 12_000_000L);
            client.internal().call("DEL", key);
            assertThatThrownBy(client.bloomFilter("huge", 1_000_000_000)::build).hasMessageContaining("512 MB");
        }
    }

    @OnEveryDeployment
    void rebuildsInAnotherSizeUnderTraffic(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar a = deployment.builder(prefix).connect();
                Cinnabar b = deployment.builder(prefix).connect()) {
            BloomFilter user = a.bloomFilter("ids", 100_000).build();
            AtomicLong rows = new AtomicLong(100);
            Supplier<Stream<?>> table = () -> range(0, rows.get()).stream();
            user.rebuild(table);
            AtomicBoolean running = new AtomicBoolean(true);
            CompletableFuture<?> traffic = CompletableFuture.runAsync(() -> {
                while (running.get()) {
                    long id = rows.getAndIncrement();
                    user.add(id);
                    assertThat(user.mightContainAll(List.of(id, id - 1, id / 2)))
                            .hasSize(3);
                }
            });
            for (int round = 1; round <= 5; round++) {
                BloomFilter builder = b.bloomFilter("ids", 50_000L * round)
                        .falsePositiveRate(0.001 / round)
                        .build();
                assertThat(builder.rebuild(() -> {
                            Stream<?> snapshot = table.get();
                            long seen = rows.get();
                            assertThat(user.rebuild(table)).isFalse();
                            eventually().until(() -> rows.get() > seen + 10 || traffic.isDone());
                            return snapshot;
                        }))
                        .isTrue();
                List<Long> added = range(0, rows.get() - 1);
                assertThat(builder.mightContainAll(added)).isEqualTo(added);
            }
            running.set(false);
            traffic.join();
            assertThat(user.mightContainAll(range(-100, 0))).hasSizeLessThan(10);
        }
    }

    @OnEveryDeployment
    void aRebuildThatMayHaveLostIdsIsThrownAway(Deployment deployment) {
        String prefix = Deployment.newPrefix();
        try (Cinnabar client = deployment.builder(prefix).connect()) {
            BloomFilter filter = client.bloomFilter("ids", 100).build();
            Consumer<String> evict = role -> client.internal().call("DEL", Key.raw(prefix + "bloom:{ids}:" + role));
            for (Runnable loss :
                    List.<Runnable>of(filter::suspend, () -> evict.accept("added"), () -> evict.accept("upload"))) {
                assertThat(filter.rebuild(() -> {
                            loss.run();
                            return Stream.of(1);
                        }))
                        .isFalse();
                assertThat(filter.isReady()).isFalse();
            }
            assertThatThrownBy(() -> filter.rebuild(() -> Stream.of(new Object())))
                    .hasMessageContaining("cannot be a key");
            assertThat(filter.rebuild(() -> Stream.of(1))).isTrue();
        }
    }

    @Test
    void withASourceItComesBackAfterLosingItsBitsAndPassesAllWithoutRedis() {
        String prefix = Deployment.newPrefix();
        try (FaultProxy proxy = new FaultProxy();
                Cinnabar client = Deployment.EMBEDDED.builder(prefix, proxy).connect()) {
            BloomFilter filter =
                    client.bloomFilter("ids", 100).source(() -> Stream.of(1, 2)).build();
            eventually().until(filter::isReady);
            client.internal().call("DEL", Key.raw(prefix + "bloom:{ids}"));
            filter.add(2);
            assertThat(filter.mightContain(1)).isTrue();
            eventually().until(() -> !filter.mightContain(3));

            proxy.refuse();
            assertThat(filter.mightContain(3)).isTrue();
            assertThatThrownBy(() -> filter.add(3)).isInstanceOf(UnavailableException.class);
        }
    }
}
