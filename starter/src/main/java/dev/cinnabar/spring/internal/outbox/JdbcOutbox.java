package dev.cinnabar.spring.internal.outbox;

import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.Codec;
import dev.cinnabar.toolkit.NotSentException;
import dev.cinnabar.toolkit.internal.TransactionSupport;
import dev.cinnabar.toolkit.internal.TransactionSupport.Outgoing;
import dev.cinnabar.toolkit.lock.DistributedLock;
import dev.cinnabar.toolkit.lock.Hold;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * Keeps a transaction's messages in its own database, and relays them to Redis. Every instance looks for rows after its own
 * commits, and every second for those that others left. A row is deleted only after its send, and the queue drops a
 * repeat by the message's id. A lock only saves instances from sending the same rows.
 */
public final class JdbcOutbox implements SmartLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcOutbox.class);
    private static final Duration POLL = Duration.ofSeconds(1);
    private static final Duration LEASE = Duration.ofSeconds(3);

    private final Cinnabar cinnabar;
    private final OutboxTable table;
    private final DistributedLock lock;
    private final Semaphore commits = new Semaphore(0);
    private volatile @Nullable Thread relay;

    /** From now on, the client's sends in transactions go through this. */
    public JdbcOutbox(Cinnabar cinnabar, DataSource dataSource, String tableName, boolean jta) {
        this.cinnabar = cinnabar;
        table = new OutboxTable(
                dataSource,
                tableName,
                cinnabar.internal().keys("outbox").key("rows").toString(),
                jta);
        lock = cinnabar.locks().withRenewedLease(LEASE).lock("outbox:" + tableName);
        table.prepare();
        TransactionSupport.Slot.of(cinnabar.internal()).set(new TransactionalSends(this));
    }

    void store(List<Outgoing> messages) {
        table.insert(messages);
    }

    boolean withdraw(String queue, String id) {
        return table.withdraw(queue, id);
    }

    void relaySoon() {
        commits.release();
    }

    private void keepRelaying() {
        boolean failing = false;
        try {
            while (Thread.currentThread().equals(relay)) {
                commits.drainPermits();
                try {
                    relayAll();
                    failing = false;
                    var unused = commits.tryAcquire(POLL.toMillis(), TimeUnit.MILLISECONDS);
                } catch (RuntimeException e) {
                    if (!failing) {
                        LOG.warn("Messages are waiting in the outbox, and will be tried again", e);
                    }
                    failing = true;
                    Thread.sleep(POLL.toMillis() / 4);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void relayAll() throws InterruptedException {
        if (table.pageAfter("0").isEmpty()) {
            return;
        }
        Optional<Hold> turn = lock.tryAcquire(POLL);
        if (turn.isEmpty()) {
            relaySoon();
            return;
        }
        // A queue that refuses a message keeps its later ones back, in order, but holds up no other queue.
        Map<String, CinnabarException> refusals = new HashMap<>();
        try (Hold hold = turn.get()) {
            List<OutboxTable.Row> page = table.pageAfter("0");
            relay(page, refusals);
            while (page.size() == OutboxTable.PAGE && hold.isHeld() && isRunning()) {
                page = table.pageAfter(page.get(page.size() - 1).id());
                relay(page, refusals);
            }
        }
        if (!refusals.isEmpty()) {
            throw refusals.values().iterator().next();
        }
    }

    private void relay(List<OutboxTable.Row> page, Map<String, CinnabarException> refusals) {
        List<String> sent = new ArrayList<>();
        try {
            for (OutboxTable.Row row : page) {
                try {
                    if (!refusals.containsKey(row.message().queue())) {
                        send(row.message());
                        sent.add(row.id());
                    }
                } catch (NotSentException unreachable) {
                    throw unreachable;
                } catch (CinnabarException e) {
                    refusals.put(row.message().queue(), e);
                }
            }
        } finally {
            table.delete(sent);
        }
    }

    private void send(Outgoing message) {
        MessageQueue<byte[]> queue = cinnabar.queue(message.queue(), Codec.bytes())
                .deduplicatingFor(Duration.ofMillis(message.windowMillis()));
        if (message.confirmation().replicas() > 0) {
            queue = queue.confirmedBy(
                    message.confirmation().replicas(), message.confirmation().patience());
        }
        if (message.dueMillis() > 0) {
            queue.send(message.id(), message.payload(), Instant.ofEpochMilli(message.dueMillis()));
        } else {
            queue.send(message.id(), message.payload(), Duration.ofMillis(message.delayMillis()));
        }
    }

    @Override
    public void start() {
        Thread thread = new Thread(this::keepRelaying, "cinnabar-outbox");
        thread.setDaemon(true);
        relay = thread;
        thread.start();
    }

    /** Rows that are left wait for another instance, or for the next start. */
    @Override
    public void stop() {
        Thread thread = relay;
        relay = null;
        relaySoon();
        try {
            if (thread != null) {
                thread.join(LEASE.toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public boolean isRunning() {
        return relay != null;
    }

    /** It stops after the web server and the listeners, whose last transactions still send. */
    @Override
    public int getPhase() {
        return 1;
    }
}
