package dev.cinnabar.spring;

import static dev.cinnabar.spring.Apps.PATIENCE;
import static dev.cinnabar.spring.Apps.elsewhere;
import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.RespClient;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.idempotent.InDoubtException;
import dev.cinnabar.toolkit.idempotent.InProgressException;
import dev.cinnabar.toolkit.idempotent.KeyReusedException;
import dev.cinnabar.toolkit.lock.LockLostException;
import dev.cinnabar.toolkit.lock.Locks;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.SmartTransactionObject;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Every combination of the annotations, in every kind of caller, with a fault at every step. The table says what happened. */
class IdempotentFaultsTest {
    private static CinnabarServer server;
    private static RespClient admin;
    private static FaultProxy proxy;
    private static ConfigurableApplicationContext app;
    private static Payments payments;
    private static JdbcTemplate db;
    private static TransactionTemplate transactions;
    private static volatile Fault armed = Fault.NONE;

    private final String key = UUID.randomUUID().toString();

    enum Own {
        NONE,
        REQUIRED,
        REQUIRES_NEW,
        NESTED
    }

    enum Caller {
        NONE,
        COMMITS,
        ROLLS_BACK,
        ROLLS_BACK_TO_A_SAVEPOINT
    }

    enum Fault {
        NONE,
        THROWS_BEFORE_THE_WORK,
        THROWS_AFTER_THE_WORK,
        THROWS_A_CHECKED_EXCEPTION,
        SETS_ROLLBACK_ONLY,
        LOCK_IS_DELETED,
        LOCK_IS_KNOWN_LOST,
        CALLBACK_FAILS_BEFORE_THE_COMMIT,
        CALLBACK_FAILS_AFTER_THE_COMMIT,
        COMMIT_IS_REFUSED,
        COMMIT_LOSES_ITS_REPLY,
        CONNECTION_DIES_AT_THE_COMMIT,
        CONNECTION_DIES_AT_THE_ROLLBACK,
        REDIS_REFUSES_AFTER_THE_WORK
    }

    static class Payments {
        @Idempotent(key = "#key", fingerprint = "#lock.length()")
        String none(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(key = "#key")
        @Transactional
        String required(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(key = "#key")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        String requiresNew(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(key = "#key")
        @Transactional(propagation = Propagation.NESTED)
        String nested(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @RateLimited(key = "#key", limit = 1_000_000)
        @Idempotent(key = "#key")
        @Locked(key = "#lock")
        String lockedNone(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @RateLimited(key = "#key", limit = 1_000_000)
        @Idempotent(key = "#key")
        @Locked(key = "#lock")
        @Transactional
        String lockedRequired(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(key = "#key")
        @Locked(key = "#lock")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        String lockedRequiresNew(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }

        @Idempotent(key = "#key")
        @Locked(key = "#lock")
        @Transactional(propagation = Propagation.NESTED)
        String lockedNested(String key, String lock, Callable<String> work) throws Exception {
            return work.call();
        }
    }

    static class FaultyDatabase {
        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:faults;DB_CLOSE_DELAY=-1") {
                @Override
                public Connection getConnection() throws SQLException {
                    return faulty(super.getConnection());
                }
            };
        }

        private static Connection faulty(Connection real) {
            return (Connection) Proxy.newProxyInstance(
                    FaultyDatabase.class.getClassLoader(), new Class<?>[] {Connection.class}, (self, method, args) -> {
                        if (args == null) {
                            strike(real, method.getName());
                        }
                        try {
                            return method.getName().equals("equals") ? self == args[0] : method.invoke(real, args);
                        } catch (InvocationTargetException e) {
                            throw e.getCause();
                        }
                    });
        }

        private static void strike(Connection real, String step) throws SQLException {
            Fault fault = armed;
            boolean atCommit = fault == Fault.COMMIT_IS_REFUSED
                    || fault == Fault.COMMIT_LOSES_ITS_REPLY
                    || fault == Fault.CONNECTION_DIES_AT_THE_COMMIT;
            if (atCommit
                    ? !step.equals("commit")
                    : fault != Fault.CONNECTION_DIES_AT_THE_ROLLBACK || !step.equals("rollback")) {
                return;
            }
            armed = Fault.NONE;
            if (fault == Fault.COMMIT_IS_REFUSED) {
                real.rollback();
                throw new SQLException("Could not serialize access", "40001");
            } else if (atCommit) {
                real.commit();
            }
            if (fault != Fault.COMMIT_LOSES_ITS_REPLY) {
                real.close();
            }
            throw new SQLException("Communications link failure", "08S01");
        }
    }

    @BeforeAll
    static void start() {
        server = CinnabarServer.builder()
                .option("maxmemory", "100mb")
                .option("maxmemory-policy", "volatile-lru")
                .start();
        admin = new RespClient(server.port());
        proxy = new FaultProxy();
        app = Apps.start(
                proxy.portFor(server.port()),
                List.of(FaultyDatabase.class, Apps.WithDatabase.class, Payments.class),
                // A command that one test has had refused stays in the health report for ten heartbeats.
                "cinnabar.heartbeat=200ms",
                "logging.level.dev.cinnabar=off");
        payments = app.getBean(Payments.class);
        db = app.getBean(JdbcTemplate.class);
        transactions = app.getBean(TransactionTemplate.class);
        db.execute("CREATE TABLE charges (request VARCHAR(40))");
    }

    @AfterAll
    static void stop() {
        app.close();
        proxy.close();
        admin.close();
        server.close();
    }

    static List<Arguments> combinations() {
        List<Arguments> all = new ArrayList<>();
        for (boolean locked : List.of(false, true)) {
            for (Own own : Own.values()) {
                for (Caller caller : Caller.values()) {
                    for (Fault fault : Fault.values()) {
                        boolean inTransaction = own != Own.NONE || caller != Caller.NONE;
                        boolean applies = switch (fault) {
                            case NONE, THROWS_BEFORE_THE_WORK, REDIS_REFUSES_AFTER_THE_WORK -> true;
                            case LOCK_IS_DELETED, LOCK_IS_KNOWN_LOST -> locked;
                            case SETS_ROLLBACK_ONLY -> own != Own.NONE;
                            // In a caller's JDBC transaction, only a connection that died shows that a reply was lost.
                            case COMMIT_LOSES_ITS_REPLY ->
                                own == Own.REQUIRES_NEW || (own != Own.NONE && caller == Caller.NONE);
                            default -> inTransaction;
                        };
                        if (applies) {
                            all.add(Arguments.of(locked, own, caller, fault));
                        }
                    }
                }
            }
        }
        return all;
    }

    @ParameterizedTest(name = "locked {0}, own transaction {1}, caller {2}, {3}")
    @MethodSource("combinations")
    void aRepeatRunsOnlyIfNothingTookEffect(boolean locked, Own own, Caller caller, Fault fault) throws Exception {
        List<Throwable> failures = new ArrayList<>();
        Runnable first = () -> failures.add(catchThrowable(() -> pay(locked, own, key + "1", () -> work(fault))));
        failures.add(catchThrowable(() -> inCaller(caller, first)));
        armed = Fault.NONE;
        admin.run("ACL SETUSER default +@all");
        assertThat(failures).noneMatch(AssertionError.class::isInstance);
        if (fault == Fault.NONE || fault == Fault.REDIS_REFUSES_AFTER_THE_WORK) {
            assertThat(failures).containsOnlyNulls();
        }
        boolean tookEffect = charges() == 1;

        String answer;
        try {
            answer = pay(locked, own, key + "2", () -> charge("second"));
        } catch (InDoubtException e) {
            answer = "in doubt";
        }

        boolean hasNoResult = switch (fault) {
            case THROWS_AFTER_THE_WORK,
                    THROWS_A_CHECKED_EXCEPTION,
                    COMMIT_LOSES_ITS_REPLY,
                    CONNECTION_DIES_AT_THE_COMMIT -> true;
            default -> false;
        };
        // The method failed in its caller's transaction, which committed whatever the method may have written.
        boolean committedUnseen = fault == Fault.THROWS_BEFORE_THE_WORK && own == Own.NONE && caller == Caller.COMMITS;
        assertThat(answer)
                .isEqualTo(
                        committedUnseen || (tookEffect && hasNoResult) ? "in doubt" : tookEffect ? "first" : "second");
        assertThat(charges()).isEqualTo(committedUnseen ? 0 : 1);
    }

    private String pay(boolean locked, Own own, String lock, Callable<String> work) throws Exception {
        return switch (own) {
            case NONE -> locked ? payments.lockedNone(key, lock, work) : payments.none(key, lock, work);
            case REQUIRED -> locked ? payments.lockedRequired(key, lock, work) : payments.required(key, lock, work);
            case REQUIRES_NEW ->
                locked ? payments.lockedRequiresNew(key, lock, work) : payments.requiresNew(key, lock, work);
            case NESTED -> locked ? payments.lockedNested(key, lock, work) : payments.nested(key, lock, work);
        };
    }

    private static void inCaller(Caller caller, Runnable call) {
        if (caller == Caller.NONE) {
            call.run();
            return;
        }
        transactions.executeWithoutResult(status -> {
            Object savepoint = caller == Caller.ROLLS_BACK_TO_A_SAVEPOINT ? status.createSavepoint() : null;
            call.run();
            if (savepoint != null) {
                status.rollbackToSavepoint(savepoint);
            } else if (caller == Caller.ROLLS_BACK) {
                status.setRollbackOnly();
            }
        });
    }

    private String work(Fault fault) throws IOException {
        if (fault == Fault.THROWS_BEFORE_THE_WORK) {
            throw new IllegalStateException("Declined");
        }
        charge("first");
        armed = fault;
        switch (fault) {
            case THROWS_AFTER_THE_WORK -> throw new IllegalStateException("Failed");
            case THROWS_A_CHECKED_EXCEPTION -> throw new IOException("Failed");
            case SETS_ROLLBACK_ONLY ->
                TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            case LOCK_IS_DELETED, LOCK_IS_KNOWN_LOST -> loseLock(fault == Fault.LOCK_IS_KNOWN_LOST);
            case REDIS_REFUSES_AFTER_THE_WORK -> admin.run("ACL SETUSER default -@scripting");
            case CALLBACK_FAILS_BEFORE_THE_COMMIT, CALLBACK_FAILS_AFTER_THE_COMMIT ->
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        if (fault == Fault.CALLBACK_FAILS_BEFORE_THE_COMMIT) {
                            afterCommit();
                        }
                    }

                    @Override
                    public void afterCommit() {
                        throw new IllegalStateException("The callback failed");
                    }
                });
            default -> {}
        }
        return "first";
    }

    private void loseLock(boolean noticed) {
        var hold = app.getBean(Locks.class).lock(key + "1").currentHold().orElseThrow();
        assertThat(admin.call("DEL", "cinnabar:lock:{" + key + "1}").number()).isOne();
        if (noticed) {
            assertThatThrownBy(() -> hold.extend(Duration.ofMinutes(1))).isInstanceOf(LockLostException.class);
        }
    }

    private String charge(String result) {
        db.update("INSERT INTO charges VALUES (?)", key);
        return result;
    }

    private int charges() {
        return db.queryForObject("SELECT COUNT(*) FROM charges WHERE request = ?", Integer.class, key);
    }

    private String once(Callable<String> work) {
        try {
            return payments.none(key, "", work);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void onlyItsOwnTransactionSeesAResultBeforeTheCommit() {
        transactions.executeWithoutResult(status -> {
            once(() -> charge("first"));
            assertThat(once(() -> charge("second"))).isEqualTo("first");
            assertThatThrownBy(() -> payments.none(key, "other content", () -> ""))
                    .isInstanceOf(KeyReusedException.class);
            assertThatThrownBy(() -> elsewhere(() -> once(() -> charge("third"))))
                    .hasCauseInstanceOf(InProgressException.class);
        });
        assertThat(charges()).isOne();
    }

    @Test
    void aSavepointInsideTheMethodOrAfterItUndoesNothing() {
        TransactionTemplate nested = new TransactionTemplate(transactions.getTransactionManager());
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        transactions.executeWithoutResult(status -> {
            once(() -> {
                nested.executeWithoutResult(inner -> inner.setRollbackOnly());
                return charge("first");
            });
            nested.executeWithoutResult(inner -> inner.setRollbackOnly());
        });
        assertThat(once(() -> charge("second"))).isEqualTo("first");
    }

    @Test
    void aFailureAfterAServicesCommitLeavesDoubtButOneAfterAReadOrARollbackDoesNot() {
        TransactionTemplate reading = new TransactionTemplate(transactions.getTransactionManager());
        reading.setReadOnly(true);
        assertThatThrownBy(() -> once(() -> {
                    reading.execute(status -> charges());
                    return transactions.execute(status -> {
                        throw new LockLostException(charge("wallet"));
                    });
                }))
                .isInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> once(() -> {
                    transactions.execute(status -> charge("first"));
                    throw new IllegalStateException("Could not build the answer");
                }))
                .hasMessage("Could not build the answer");
        assertThatThrownBy(() -> once(() -> charge("second"))).isInstanceOf(InDoubtException.class);
        assertThat(charges()).isOne();
    }

    /** As JPA's manager does, it writes at the commit, and reports any failure of that as a rollback. */
    @SuppressWarnings("serial")
    private static class OrmManager extends AbstractPlatformTransactionManager implements SmartTransactionObject {
        boolean staleVersion = true;

        @Override
        protected Object doGetTransaction() {
            return this;
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        public void flush() {
            if (staleVersion) {
                throw new IllegalStateException("Stale version");
            }
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            flush();
            throw new IllegalStateException("Unable to commit");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    @Test
    void aCallersOrmTransactionThatFailsLeavesDoubtOnlyAfterItsFlush() {
        OrmManager manager = new OrmManager();
        app.getAutowireCapableBeanFactory().initializeBean(manager, "orm");
        Runnable call = () -> new TransactionTemplate(manager).execute(status -> once(() -> "first"));
        assertThatThrownBy(call::run).hasMessage("Stale version");
        manager.staleVersion = false;
        assertThatThrownBy(call::run).hasMessage("Unable to commit");
        assertThatThrownBy(call::run).isInstanceOf(InDoubtException.class);
    }

    @Test
    void aTransactionWhoseKeyWentToAnotherRollsBack() {
        String record = "cinnabar:idempotent:{" + Payments.class.getName() + ".none|" + key + "}";
        assertThatThrownBy(() -> transactions.executeWithoutResult(status -> {
                    once(() -> charge("first"));
                    assertThat(admin.call("HSET", record, "owner", "another").number())
                            .isZero();
                }))
                .isInstanceOf(InProgressException.class);
        assertThat(charges()).isZero();
    }

    @Test
    void anOutageAtTheRollbackFreesTheKeyForOtherInstancesOnceItEnds() {
        transactions.executeWithoutResult(status -> {
            once(() -> charge("first"));
            proxy.refuse();
            status.setRollbackOnly();
        });
        proxy.restore();
        await().atMost(PATIENCE)
                .until(() ->
                        admin.call("KEYS", "*idempotent:*" + key + "}").items().isEmpty());
        await().atMost(PATIENCE)
                .until(() -> app.getBean(Cinnabar.class).health().problems().isEmpty());
        assertThat(once(() -> charge("second"))).isEqualTo("second");
    }
}
