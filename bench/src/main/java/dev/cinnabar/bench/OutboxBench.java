package dev.cinnabar.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.cinnabar.spring.internal.outbox.JdbcOutbox;
import dev.cinnabar.spring.internal.outbox.TransactionalSends;
import dev.cinnabar.testing.PostgresProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.MessageQueue;
import org.redisson.api.RQueue;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A PostgreSQL transaction that writes a row and sends a message. Only the outbox's message survives a crash after the commit. */
public final class OutboxBench {
    static final String NO_MESSAGE = "No message";

    private OutboxBench() {}

    public static void main(String[] args) {
        try (PostgresProcess postgres = new PostgresProcess();
                HikariDataSource pool = new HikariDataSource();
                Arena arena = new Arena()) {
            pool.setJdbcUrl(postgres.jdbcUrl());
            pool.setUsername("postgres");
            JdbcTemplate db = new JdbcTemplate(pool);
            db.execute("CREATE TABLE orders (number BIGINT)");
            TransactionTemplate transactions = new TransactionTemplate(new DataSourceTransactionManager(pool));

            Cinnabar plain = arena.cinnabar();
            new TransactionalSends.Installer().postProcessAfterInitialization(plain, "cinnabar");
            MessageQueue<Long> afterCommit = plain.queue("after-commit", Long.class);
            Cinnabar durable = arena.cinnabar();
            JdbcOutbox outbox = new JdbcOutbox(durable, pool, "outbox", false);
            outbox.start();
            arena.onClose(outbox::stop);
            MessageQueue<Long> stored = durable.queue("stored", Long.class);
            RQueue<Long> redisson = arena.redisson().getQueue("redisson");

            Orders orders = (number, send) -> transactions.executeWithoutResult(status -> {
                db.update("INSERT INTO orders VALUES (?)", number);
                send.run();
            });
            new Race("A transaction with one message")
                    .add("Cinnabar", (thread, count) -> orders.place(count, () -> afterCommit.send(count)))
                    .add("Cinnabar with its outbox", (thread, count) -> orders.place(count, () -> stored.send(count)))
                    .add(
                            "Redisson after the commit",
                            (thread, count) -> orders.place(count, () -> onCommit(() -> redisson.add(count))))
                    .add(NO_MESSAGE, (thread, count) -> orders.place(count, () -> {}))
                    .run(1, 8);
        }
    }

    private interface Orders {
        void place(long number, Runnable send);
    }

    private static void onCommit(Runnable action) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                action.run();
            }
        });
    }
}
