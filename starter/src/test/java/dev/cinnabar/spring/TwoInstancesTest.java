package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.spring.Apps.begin;
import static dev.cinnabar.spring.Apps.elsewhere;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.Health;
import dev.cinnabar.toolkit.cache.Cache;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.lock.Locks;
import dev.cinnabar.toolkit.queue.Message;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.PageRequest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Two applications that share a server and a REPEATABLE READ database. Leases are long, so a forgotten one times out the test. */
class TwoInstancesTest {
    private static final AtomicInteger LOADS = new AtomicInteger();
    private static final AtomicInteger IDS = new AtomicInteger();
    private static final List<String> HEARD = new CopyOnWriteArrayList<>();
    private static CinnabarServer server;
    private static FaultProxy proxy;
    private static ConfigurableApplicationContext first;
    private static ConfigurableApplicationContext second;
    private static Shop here;
    private static Shop there;
    private static TransactionTemplate transactions;
    private static JdbcTemplate db;
    private final int id = IDS.incrementAndGet();

    record Item(LocalDate day, List<Long> numbers, Map<String, Instant> times) {}

    static class Shop {
        @Cacheable("prices")
        Integer price(int id) {
            LOADS.incrementAndGet();
            return db.queryForObject("SELECT price FROM items WHERE id = ?", Integer.class, id);
        }

        @Transactional
        @CacheEvict(cacheNames = "prices", key = "#id")
        void evicting(int id, int price) {
            update(id, price);
        }

        @Transactional
        @CachePut(cacheNames = "prices", key = "#id")
        Integer putting(int id, int price) {
            update(id, price);
            return price;
        }

        @CacheEvict(cacheNames = "prices", key = "#id", beforeInvocation = true)
        void evictingFirst(int id, Runnable work) {
            work.run();
        }

        @Cacheable(cacheNames = "words", key = "#id", unless = "#result == 'veto'")
        String word(int id, Supplier<String> loader) {
            return loader.get();
        }

        @Cacheable(cacheNames = "words", key = "#id", sync = true)
        String syncWord(int id, Supplier<String> loader) {
            return loader.get();
        }

        @Cacheable(cacheNames = "words", key = "#id")
        CompletableFuture<String> laterWord(int id, CompletableFuture<String> result) {
            return result;
        }

        @Cacheable(cacheNames = "brief", key = "#id")
        Optional<String> brief(int id, Supplier<String> loader) {
            return Optional.ofNullable(loader.get());
        }

        @Cacheable(cacheNames = "items", key = "#id")
        Set<Item> items(int id, Set<Item> result) {
            return result;
        }

        @Cacheable(cacheNames = "anything", key = "#id")
        Object anything(int id, Object result) {
            return result;
        }

        @Cacheable("pairs")
        String pair(String left, Object right) {
            return left + "|" + right;
        }

        @Transactional
        @Locked(name = "item", key = "#id", lease = "9s", waitFor = "50s")
        void locked(int id, Runnable work) {
            work.run();
        }

        @Locked(name = "item", keys = "#ids")
        void lockedAll(List<Integer> ids, Runnable work) {
            work.run();
        }

        @Idempotent(key = "#request")
        Long once(String request, long result) {
            return result;
        }

        @RateLimited(key = "#user", limitString = "${limit}", window = "1h")
        @RateLimited(limit = 3, window = "1h", kind = RateLimited.Kind.TOKEN_BUCKET)
        void limited(String user) {}

        @Transactional
        @QueueListener(value = "words", batchSize = "10", backoff = "10ms")
        void hear(List<Message<String>> batch) {
            if (batch.get(0).attempt() == 1) {
                throw new IllegalStateException("The first attempt fails");
            }
            HEARD.add(batch.get(0).value() + " " + TransactionSynchronizationManager.isActualTransactionActive());
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.start();
        proxy = new FaultProxy();
        first = application(proxy.portFor(server.port()));
        second = application(server.port());
        here = first.getBean(Shop.class);
        there = second.getBean(Shop.class);
        transactions = first.getBean(TransactionTemplate.class);
        db = first.getBean(JdbcTemplate.class);
        db.execute("CREATE TABLE items (id INT PRIMARY KEY, price INT)");
    }

    private static ConfigurableApplicationContext application(int port) {
        return Apps.start(
                port,
                List.of(Apps.WithDatabase.class, Shop.class),
                "limit=2",
                "spring.datasource.url=jdbc:h2:mem:two",
                "spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ",
                "cinnabar.cache.defaults.load-lease=5m",
                "cinnabar.cache.caches.prices.local-maximum-size=" + (port == server.port() ? 0 : 100),
                "cinnabar.cache.caches.prices.tags='tag' + #key",
                "cinnabar.cache.caches.words.type=java.lang.String",
                "cinnabar.cache.caches.brief.expire-after-write=10ms",
                "cinnabar.cache.caches.brief.stale-if-error=1h");
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
        proxy.close();
        server.close();
    }

    @BeforeEach
    void addRow() {
        db.update("INSERT INTO items VALUES (?, 1)", id);
        LOADS.set(0);
    }

    private static void update(int id, int price) {
        db.update("UPDATE items SET price = ? WHERE id = ?", price, id);
    }

    private static String broken() {
        throw new IllegalStateException("The database is down");
    }

    private List<Integer> pricesSeenByOthers() {
        return elsewhere(() -> List.of(here.price(id), there.price(id)));
    }

    private boolean isLocked(int item) {
        return elsewhere(() -> {
            var hold = second.getBean(Locks.class).lock("item:" + item).tryAcquire();
            hold.ifPresent(it -> it.close());
            return hold.isEmpty();
        });
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void writesWaitForTheCommit(boolean puts, boolean commits) {
        here.price(id);
        transactions.executeWithoutResult(status -> {
            if (puts) {
                here.putting(id, 2);
            } else {
                here.evicting(id, 2);
            }
            assertThat(here.price(id)).isEqualTo(2);
            assertThat(pricesSeenByOthers()).containsOnly(1);
            if (!commits) {
                status.setRollbackOnly();
            }
        });
        assertThat(pricesSeenByOthers()).containsOnly(commits ? 2 : 1);
        assertThat(LOADS).hasValue(puts ? 1 : commits ? 3 : 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theToolkitsViewWaitsForTheCommitToo(boolean byTag) {
        Cache<Integer, Integer> prices =
                first.getBean(CinnabarCacheManager.class).cache("prices", Integer.class);
        here.price(id);
        transactions.executeWithoutResult(status -> {
            update(id, 2);
            assertThat(byTag ? prices.invalidateTag("tag" + id) : prices.invalidateAll(List.of(id)))
                    .isTrue();
            assertThat(prices.getAll(List.of(id), missing -> Map.of(id, 2))).containsValue(2);
            assertThat(pricesSeenByOthers()).containsOnly(1);
            assertThat(LOADS).hasValue(1);
        });
        assertThat(pricesSeenByOthers()).containsOnly(2);
    }

    @Test
    void aLoadOfAnUncommittedRowIsNotShared() {
        transactions.executeWithoutResult(status -> {
            update(id, 2);
            assertThat(here.price(id)).isEqualTo(2);
            assertThat(pricesSeenByOthers()).containsOnly(1);
            status.setRollbackOnly();
        });
        assertThat(pricesSeenByOthers()).containsOnly(1);
    }

    @Test
    void loadsInATransactionAreCachedAtItsCommit() {
        int other = IDS.incrementAndGet();
        db.update("INSERT INTO items VALUES (?, 1)", other);
        transactions.execute(status -> here.price(id) + here.price(other));
        assertThat(there.price(id) + there.price(other)).isEqualTo(2);
        assertThat(LOADS).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOldSnapshotIsReturnedButNotCached(boolean readOnly) {
        TransactionTemplate old = new TransactionTemplate(transactions.getTransactionManager());
        old.setReadOnly(readOnly);
        old.executeWithoutResult(status -> {
            db.queryForList("SELECT * FROM items");
            elsewhere(() -> {
                there.evicting(id, 2);
                return null;
            });
            assertThat(here.price(id)).isEqualTo(1);
        });
        assertThat(pricesSeenByOthers()).containsOnly(2);
    }

    @Test
    void aPutThatASavepointUndidIsNotCachedAndANewTransactionStandsAlone() {
        TransactionTemplate inner = new TransactionTemplate(transactions.getTransactionManager());
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        transactions.executeWithoutResult(outer -> inner.executeWithoutResult(status -> {
            here.putting(id, 2);
            status.setRollbackOnly();
        }));
        assertThat(pricesSeenByOthers()).containsOnly(1);
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        transactions.executeWithoutResult(outer -> {
            inner.execute(status -> here.putting(id, 3));
            outer.setRollbackOnly();
        });
        assertThat(pricesSeenByOthers()).containsOnly(3);
    }

    @Test
    void anEvictionThatFailsAtTheCommitIsReportedAndRetried() {
        there.price(id);
        var prices = first.getBean(CinnabarCacheManager.class).cache("prices", Integer.class);
        transactions.executeWithoutResult(status -> {
            here.evicting(id, 2);
            proxy.refuse();
            await().atMost(PATIENCE)
                    .until(() -> first.getBean(Cinnabar.class).health().status() == Health.Status.DOWN);
        });
        assertThat(prices.stats().failedInvalidations()).isPositive();
        assertThat(here.price(id)).isEqualTo(2);
        proxy.restore();
        await().atMost(PATIENCE)
                .until(() -> there.price(id) == 2 && prices.stats().pendingInvalidations() == 0);
    }

    @Test
    void anEvictionBeforeTheMethodIsRepeatedAfterIt() {
        here.evictingFirst(id, () -> {
            there.price(id);
            update(id, 2);
        });
        assertThat(pricesSeenByOthers()).containsOnly(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHerdLoadsOnce(boolean sync) {
        CountDownLatch arrived = new CountDownLatch(20);
        Supplier<String> loader = () -> {
            await().atMost(PATIENCE).until(() -> arrived.getCount() == 0);
            return "load " + LOADS.incrementAndGet();
        };
        var reads = IntStream.range(0, 20)
                .mapToObj(reader -> begin(() -> {
                    Shop shop = reader % 2 == 0 ? here : there;
                    arrived.countDown();
                    return sync ? shop.syncWord(id, loader) : shop.word(id, loader);
                }))
                .toList();
        assertThat(reads.stream().map(CompletableFuture::join)).containsOnly("load 1");
    }

    @Test
    void aFailureOrAVetoFreesTheLease() {
        assertThatThrownBy(() -> here.word(id, TwoInstancesTest::broken)).hasMessage("The database is down");
        assertThatThrownBy(() -> elsewhere(() -> there.syncWord(id, TwoInstancesTest::broken)))
                .hasRootCauseMessage("The database is down");
        assertThat(elsewhere(() -> here.word(id, () -> "veto"))).isEqualTo("veto");
        assertThat(elsewhere(() -> there.word(id, () -> "tea"))).isEqualTo("tea");
    }

    @Test
    void anEvictionDuringALoadWins() {
        var words = second.getBean(CacheManager.class).getCache("words");
        here.word(id, () -> {
            words.evict(id);
            return "old";
        });
        assertThat(there.word(id, () -> "new")).isEqualTo("new");
    }

    @Test
    void futuresAndAbsenceAreCachedAndCanBeReadByHand() {
        int absent = IDS.incrementAndGet();
        here.laterWord(id, CompletableFuture.completedFuture("tea")).join();
        here.word(absent, () -> null);
        var words = second.getBean(CacheManager.class).getCache("words");
        assertThat(there.laterWord(id, null).join()).isEqualTo("tea");
        assertThat(words.get(id).get()).isEqualTo("tea");
        assertThat(words.putIfAbsent(id, "coffee").get()).isEqualTo("tea");
        assertThat(there.word(absent, () -> "loaded again")).isNull();
    }

    @Test
    void anExpiredValueStandsInForAFailure() {
        here.brief(id, () -> "tea");
        await().atMost(PATIENCE)
                .until(() -> there.brief(id, () -> {
                                    LOADS.incrementAndGet();
                                    return broken();
                                })
                                .equals(Optional.of("tea"))
                        && LOADS.get() > 0);
    }

    @Test
    void valuesKeepTheirTypes() {
        Item item = new Item(LocalDate.of(2026, 1, 2), List.of(1L), Map.of("sold", Instant.EPOCH));
        here.items(id, Set.of(item));
        assertThat(there.items(id, Set.of())).containsExactly(item);
        for (Object value : List.of(item, List.of(item), Map.of("k", item))) {
            int key = IDS.incrementAndGet();
            here.anything(key, value);
            assertThat(there.anything(key, "loaded again")).isEqualTo(value);
        }
    }

    @Test
    void aValueThatCannotBeStoredIsReturnedAndCounted() {
        Object unstorable = List.of(Thread.currentThread());
        assertThat(here.anything(id, unstorable)).isSameAs(unstorable);
        assertThat(there.anything(id, "loaded again")).isEqualTo("loaded again");
        assertThat(first.getBean(CinnabarCacheManager.class)
                        .cache("anything", Object.class)
                        .stats()
                        .unstorableValues())
                .isOne();
    }

    @Test
    void aTagSeesTheKeyAsTheApplicationGaveIt() {
        var prices = first.getBean(CacheManager.class).getCache("prices");
        LocalDate day = LocalDate.of(2026, 1, 2);
        prices.put(day, 1);
        assertThat(prices.get(day)).isNotNull();
        first.getBean(CinnabarCacheManager.class).cache("prices", Integer.class).invalidateTag("tag" + day);
        assertThat(prices.get(day)).isNull();
    }

    @Test
    void differentArgumentsAreDifferentKeys() {
        assertThat(List.of(
                        here.pair("a, b", "c"),
                        here.pair("a", "b, c"),
                        here.pair("a", null),
                        here.pair("a", "null"),
                        here.pair("a", PageRequest.of(0, 5)),
                        here.pair("a", PageRequest.of(1, 5))))
                .hasSize(6);
        assertThat(first.getBean(CinnabarCacheManager.class)
                        .cache("pairs", String.class)
                        .stats()
                        .misses())
                .isEqualTo(6);
    }

    @Test
    void aLockOutlastsItsOwnTransactionAndTheCallers() {
        List<Boolean> lockedAtCommit = new ArrayList<>();
        Runnable watch =
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        lockedAtCommit.add(isLocked(id));
                    }
                });
        here.locked(id, watch);
        transactions.executeWithoutResult(status -> here.locked(id, watch));
        here.lockedAll(List.of(-id, id), () -> lockedAtCommit.add(isLocked(id) && isLocked(-id)));
        assertThat(lockedAtCommit).containsExactly(true, true, true);
        await().atMost(PATIENCE).until(() -> !isLocked(id));
    }

    @Test
    void aLostLockRollsItsTransactionBack() {
        assertThatThrownBy(() -> here.locked(id, () -> {
                    update(id, 2);
                    var hold = first.getBean(Locks.class)
                            .lock("item:" + id)
                            .currentHold()
                            .orElseThrow();
                    second.getBean(TypedRedis.class).delete("cinnabar:lock:{item:" + id + "}");
                    await().atMost(PATIENCE).until(() -> !hold.isHeld());
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(here.price(id)).isOne();
    }

    @Test
    void aResultIsRememberedUnlessItsTransactionRollsBack() {
        transactions.executeWithoutResult(status -> {
            here.once("request", 1);
            status.setRollbackOnly();
        });
        assertThat(List.of(here.once("request", 2), there.once("request", 3))).containsOnly(2L);
        assertThatThrownBy(() -> here.once(null, 4))
                .hasMessageContaining("#request")
                .hasMessageContaining("is null");
    }

    @Test
    void everyLimitOfAMethodApplies() {
        here.limited("ann");
        there.limited("ann");
        assertThatThrownBy(() -> here.limited("ann")).isInstanceOf(RateLimitExceededException.class);
        here.limited("bob");
        assertThatThrownBy(() -> there.limited("bob")).hasMessageContaining("limited#2");
    }

    @Test
    void aListenerIsRetriedAndGetsItsTransaction() {
        second.getBean(Cinnabar.class).queue("words", String.class).send("tea");
        await().atMost(PATIENCE).until(() -> HEARD.contains("tea true"));
    }
}
