package dev.cinnabar.server.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.ServerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.params.SetParams;
import redis.clients.jedis.resps.Tuple;

@SuppressWarnings("deprecation") // JedisPool is what existing programs use.
class JedisTest extends ServerFixture {
    private final JedisPool pool = new JedisPool(poolOf(64), server.host(), server.port(), 60_000);
    private final Jedis jedis = pool.getResource();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private static JedisPoolConfig poolOf(int size) {
        var config = new JedisPoolConfig();
        config.setMaxTotal(size);
        return config;
    }

    @AfterEach
    void close() {
        threads.shutdownNow();
        jedis.close();
        pool.close();
    }

    @Test
    void aLockIsFreeOnceItsLeaseHasPassed() {
        var lease = SetParams.setParams().nx().px(30_000);
        assertThat(jedis.set("lock", "first", lease)).isEqualTo("OK");
        assertThat(jedis.set("lock", "second", lease)).isNull();
        clock.advance(Duration.ofSeconds(31));
        assertThat(jedis.set("lock", "second", lease)).isEqualTo("OK");
    }

    @Test
    void aPipelineFillsABoardAndAScanFindsEveryKey() {
        try (var pipeline = jedis.pipelined()) {
            for (int i = 0; i < 5000; i++) {
                pipeline.zincrby("board", i, "player:" + i);
                pipeline.set("user:" + i, "x");
            }
        }
        assertThat(jedis.zrevrangeWithScores("board", 0, 9))
                .hasSize(10)
                .startsWith(new Tuple("player:4999", 4999.0))
                .endsWith(new Tuple("player:4990", 4990.0));

        var keys = new ArrayList<String>();
        String cursor = ScanParams.SCAN_POINTER_START;
        do {
            var page = jedis.scan(cursor, new ScanParams().match("user:*").count(100));
            page.getResult().forEach(jedis::del);
            keys.addAll(page.getResult());
            cursor = page.getCursor();
        } while (!cursor.equals(ScanParams.SCAN_POINTER_START));
        assertThat(keys).hasSize(5000).doesNotHaveDuplicates();
    }

    @Test
    void aWorkerTakesJobsInOrder() throws Exception {
        var taken = threads.submit(() -> {
            try (var worker = pool.getResource()) {
                return Stream.generate(() -> worker.brpop(0, "jobs").get(1))
                        .limit(3)
                        .toList();
            }
        });
        awaitBlockedClients(1);
        List.of("a", "b", "c").forEach(job -> jedis.lpush("jobs", job));
        assertThat(taken.get()).containsExactly("a", "b", "c");
    }

    @Test
    void fiftyBuyersWithWatchNeverOversell() throws Exception {
        jedis.set("stock", "100");
        int sold = 0;
        for (var buyer : threads.invokeAll(Collections.<Callable<Integer>>nCopies(50, this::buyUntilSoldOut))) {
            sold += buyer.get();
        }
        assertThat(sold).isEqualTo(100);
        assertThat(jedis.get("stock")).isEqualTo("0");
    }

    private int buyUntilSoldOut() {
        try (var buyer = pool.getResource()) {
            for (int bought = 0; ; ) {
                buyer.watch("stock");
                int stock = Integer.parseInt(buyer.get("stock"));
                if (stock == 0) {
                    return bought;
                }
                var purchase = buyer.multi();
                purchase.set("stock", "" + (stock - 1));
                bought += purchase.exec() == null ? 0 : 1;
            }
        }
    }
}
