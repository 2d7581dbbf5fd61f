package dev.cinnabar.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.base.Registration;
import dev.cinnabar.toolkit.internal.key.Key;
import dev.cinnabar.toolkit.internal.metrics.Metrics;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.Script;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance's thread, which reads while it holds the lease. Invalidations can be repeated without harm, so two readers
 * for a moment or a position that is behind cost only work. A position is saved once all before it was invalidated twice.
 */
final class Candidate implements BinlogInvalidator {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogInvalidator.class);
    private static final Script LEAD = Script.beside(Candidate.class, "lead.lua");
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);
    private static final long LONGEST_COMMIT_NANOS = SECONDS.toNanos(60);
    private static final int MAX_TRIES_OF_A_POSITION = 3;

    private final Redis redis;
    private final Source source;
    private final List<Mapping> mappings;
    private final Duration lease;
    private final Duration repeatAfter;
    private final List<Key> keys;
    private final String id;
    private final String group;
    private final LongAdder gaps = new LongAdder();
    private final Metrics metrics;
    private final LongAdder gapMeter;
    private final LongAdder eventMeter;
    private final Thread thread = new Thread(this::run, "cinnabar-binlog");
    private final CountDownLatch closing = new CountDownLatch(1);
    private Registration registration = () -> {};
    private volatile boolean reading;

    /** When the transaction that is being applied committed, or 0 if the reader has caught up. */
    private volatile long behindSinceMillis;

    // Only the reader's thread uses these.
    private @Nullable String reached;
    private int failures;
    private String brokeOffAfter = "";
    private int breaks;

    private record Repeat<C>(ChangeLog.Batch<C> batch, long dueNanos) {}

    Candidate(Redis redis, Source source, List<Mapping> mappings, Duration lease, Duration repeatAfter) {
        this.redis = redis;
        this.source = source;
        this.mappings = mappings;
        this.lease = lease;
        this.repeatAfter = repeatAfter;
        id = redis.newRequestId();
        // Instances with other mappings, as during a rolling release, need a reader of their own.
        String work =
                source + " " + mappings.stream().map(Mapping::toString).sorted().toList();
        group = UUID.nameUUIDFromBytes(work.getBytes(UTF_8)).toString();
        Key key = redis.keys("binlog").key(group);
        keys = List.of(key.child("leader"), key.child("position"));
        metrics = redis.metrics().scope();
        gapMeter = metrics.counter("binlog.gaps", "group", group);
        eventMeter = metrics.counter("binlog.events", "group", group);
    }

    Candidate start() {
        metrics.gauge("binlog.reading", () -> reading ? 1 : 0, "group", group);
        metrics.gauge("binlog.lag.seconds", this::lagSeconds, "group", group);
        registration = redis.onClose(this);
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    /** How far the reader is behind the database; NaN on an instance that is not the reader. */
    private double lagSeconds() {
        long since = behindSinceMillis;
        if (!reading) {
            return Double.NaN;
        }
        return since == 0 ? 0 : Math.max(0, System.currentTimeMillis() - since) / 1000.0;
    }

    @Override
    public boolean isReading() {
        return reading;
    }

    @Override
    public long gaps() {
        return gaps.sum();
    }

    private void run() {
        try {
            do {
                takeTurn();
            } while (!closing.await(
                    Math.min(LONGEST_PAUSE.toMillis(), POLL.toMillis() << Math.min(failures + 2, 10)), MILLISECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void takeTurn() throws InterruptedException {
        reached = null;
        boolean led = false;
        try {
            Reply saved = lead(lease);
            led = !saved.isNil();
            if (led) {
                readFrom(saved.asString());
            }
            failures = 0;
        } catch (SQLException | IOException | RuntimeException | Error e) {
            if (failures++ == 0) {
                LOG.warn("Reading the log of {} failed, and is being retried", source, e);
            }
        } finally {
            reading = false;
            if (led) {
                resign();
            }
        }
    }

    private Reply lead(Duration term) {
        return redis.eval(LEAD, keys, id, term.toMillis(), reached == null ? List.of() : reached);
    }

    /** Gives up the lease, so that another instance can try: it may reach the database when this one cannot. */
    private void resign() {
        try {
            lead(Duration.ZERO);
        } catch (CinnabarException e) {
            LOG.debug("The binlog's lease is left to run out", e);
        }
    }

    private void readFrom(String saved) throws SQLException, IOException, InterruptedException {
        try {
            if (saved.isEmpty()) {
                throw new GapException("there is no saved position");
            }
            resume(saved);
        } catch (GapException gap) {
            reading = false;
            try (ChangeLog<?> log = source.open(mappings, null)) {
                read(log, gap);
            }
        }
    }

    /** If reading breaks off again and again before it gets anywhere, an event is to blame, and is skipped as a gap. */
    private void resume(String saved) throws SQLException, IOException, InterruptedException {
        if (!saved.equals(brokeOffAfter)) {
            brokeOffAfter = saved;
            breaks = 0;
        } else if (breaks >= MAX_TRIES_OF_A_POSITION) {
            throw new GapException("reading keeps breaking off after " + saved);
        }
        try (ChangeLog<?> log = source.open(mappings, saved)) {
            try {
                read(log, null);
            } catch (IOException | Error e) {
                breaks += log.isConnected() ? 1 : 0;
                throw e;
            }
        }
    }

    /** After a gap, the caches are cleared once the log is connected: a change before that moment would be missed too. */
    private <C> void read(ChangeLog<C> log, @Nullable GapException gap)
            throws SQLException, IOException, InterruptedException {
        Deque<Repeat<C>> repeats = new ArrayDeque<>();
        long renewedNanos = System.nanoTime() - lease.toNanos();
        while (closing.getCount() > 0) {
            long committedBefore = log.committedAtMillis();
            ChangeLog.Batch<C> batch = log.next(POLL);
            if (batch.events() == 0) {
                behindSinceMillis = 0;
            } else if (log.committedAtMillis() != committedBefore) {
                behindSinceMillis = log.committedAtMillis();
            } else if (behindSinceMillis == 0 && batch.changes().size() > 0) {
                // The commit is yet to be read, or is in the same second as the one before.
                behindSinceMillis = System.currentTimeMillis();
            }
            boolean connected = log.isConnected();
            eventMeter.add(batch.events());
            if (gap != null && connected && !reading) {
                LOG.warn(
                        "Changes at {} may have been missed, so the mapped caches are cleared: {}",
                        source,
                        gap.getMessage());
                gaps.increment();
                gapMeter.increment();
                breaks = 0;
                batch.changes().clearAll(mappings);
            }
            if (batch.changes().size() > 0) {
                batch.changes().apply();
                repeats.add(new Repeat<>(batch, System.nanoTime() + repeatAfter.toNanos()));
            }
            reading = connected;
            repeatDue(log, repeats);
            if (connected && repeats.isEmpty()) {
                reached = batch.resumeAt();
            }
            if (System.nanoTime() - renewedNanos > Math.min(lease.toNanos() / 3, SECONDS.toNanos(1))) {
                renewedNanos = System.nanoTime();
                if (lead(lease).isNil()) {
                    return;
                }
                failures = connected ? 0 : failures;
            }
        }
    }

    /** The server sends a change before its commit is visible, so a loader may have cached the old row once more. */
    private <C> void repeatDue(ChangeLog<C> log, Deque<Repeat<C>> repeats) throws SQLException, InterruptedException {
        long now = System.nanoTime();
        List<C> due = new ArrayList<>();
        int overdue = 0;
        int size = 0;
        for (Repeat<C> next : repeats) {
            if (now - next.dueNanos < 0 || size >= 2 * ChangeLog.BATCH_SIZE) {
                break;
            }
            due.add(next.batch.commits());
            overdue += now - next.dueNanos >= LONGEST_COMMIT_NANOS ? 1 : 0;
            size += next.batch.changes().size();
        }
        int count = due.isEmpty() ? 0 : Math.max(overdue, log.countVisible(due));
        if (count > 0) {
            Changes changes = new Changes();
            String resumeAt = reached;
            for (int index = 0; index < count; index++) {
                ChangeLog.Batch<C> batch = repeats.remove().batch;
                changes.addAll(batch.changes());
                resumeAt = batch.resumeAt();
            }
            changes.apply();
            reached = resumeAt;
        }
    }

    @Override
    public void close() {
        registration.cancel();
        metrics.close();
        closing.countDown();
        try {
            thread.join(LONGEST_PAUSE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
