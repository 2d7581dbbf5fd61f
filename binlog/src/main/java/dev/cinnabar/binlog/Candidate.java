package dev.cinnabar.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.shyiko.mysql.binlog.event.Event;
import dev.cinnabar.toolkit.CinnabarException;
import dev.cinnabar.toolkit.internal.Key;
import dev.cinnabar.toolkit.internal.Redis;
import dev.cinnabar.toolkit.internal.Reply;
import dev.cinnabar.toolkit.internal.Script;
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
    private static final int BATCH = 4000;

    private final Redis redis;
    private final Source source;
    private final List<Mapping> mappings;
    private final Duration lease;
    private final Duration repeatAfter;
    private final List<Key> keys;
    private final String id;
    private final String group;
    private final LongAdder gaps = new LongAdder();
    private final LongAdder gapMeter;
    private final LongAdder eventMeter;
    private final Thread thread = new Thread(this::run, "cinnabar-binlog");
    private final CountDownLatch closing = new CountDownLatch(1);
    private Redis.Registration registration = () -> {};
    private volatile boolean reading;

    // These belong to the thread.
    private @Nullable Position reached;
    private int failures;

    private record Repeat(Changes changes, Commit lastChange, Position resumeAt, long dueNanos) {}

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
        gapMeter = redis.metrics().counter("binlog.gaps", "group", group);
        eventMeter = redis.metrics().counter("binlog.events", "group", group);
    }

    Candidate start() {
        redis.metrics().gauge("binlog.reading", () -> reading ? 1 : 0, "group", group);
        registration = redis.onClose(this);
        thread.setDaemon(true);
        thread.start();
        return this;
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
                readFrom(Position.parse(saved.asString()));
            }
            failures = 0;
        } catch (SQLException | IOException | RuntimeException e) {
            if (failures++ == 0) {
                LOG.warn("Reading the binlog of {} failed, and is being retried", source, e);
            }
        } finally {
            reading = false;
            if (led) {
                resign();
            }
        }
    }

    private Reply lead(Duration term) {
        return redis.eval(LEAD, keys, id, term.toMillis(), reached == null ? List.of() : reached.toString());
    }

    /** Another instance may reach the database where this one cannot. */
    private void resign() {
        try {
            lead(Duration.ZERO);
        } catch (CinnabarException e) {
            LOG.debug("The binlog's lease is left to run out", e);
        }
    }

    private void readFrom(@Nullable Position saved) throws SQLException, IOException, InterruptedException {
        try (Database database = new Database(source)) {
            try {
                if (saved == null || !saved.server().equals(database.head().server())) {
                    throw new Gap(
                            saved == null ? "there is no saved position" : "the saved position is another server's");
                }
                read(database, saved, new Changes());
            } catch (Gap gap) {
                reading = false;
                LOG.warn(
                        "Changes at {} may have been missed, so the mapped caches are cleared: {}",
                        source,
                        gap.getMessage());
                gaps.increment();
                gapMeter.increment();
                Changes everything = new Changes();
                everything.clearAll(mappings);
                read(database, database.head(), everything);
            }
        }
    }

    private void read(Database database, Position start, Changes first)
            throws SQLException, IOException, InterruptedException {
        Interpreter interpreter = new Interpreter(database, mappings, start);
        Deque<Repeat> repeats = new ArrayDeque<>();
        apply(first, interpreter, repeats);
        long renewedNanos = System.nanoTime() - lease.toNanos();
        try (EventStream stream = EventStream.open(source, start)) {
            while (closing.getCount() > 0) {
                Event event = stream.next(POLL);
                boolean heard = event != null;
                for (int count = 1; event != null; count++) {
                    interpreter.accept(event);
                    eventMeter.increment();
                    event = count < BATCH && interpreter.collectedSize() < BATCH ? stream.next(Duration.ZERO) : null;
                }
                apply(interpreter.take(), interpreter, repeats);
                if (heard) {
                    reading = true;
                }
                repeatDue(database, repeats);
                if (repeats.isEmpty()) {
                    reached = interpreter.resumeAt();
                }
                if (System.nanoTime() - renewedNanos > Math.min(lease.toNanos() / 3, SECONDS.toNanos(1))) {
                    renewedNanos = System.nanoTime();
                    if (lead(lease).isNil()) {
                        return;
                    }
                    failures = reading ? 0 : failures;
                }
            }
        }
    }

    private void apply(Changes changes, Interpreter interpreter, Deque<Repeat> repeats) {
        if (changes.size() > 0) {
            changes.apply();
            repeats.add(new Repeat(
                    changes,
                    interpreter.lastChange(),
                    interpreter.resumeAt(),
                    System.nanoTime() + repeatAfter.toNanos()));
        }
    }

    /** The server sends a change before its commit is visible, so a loader may have cached the old row once more. */
    private void repeatDue(Database database, Deque<Repeat> repeats) throws SQLException {
        long now = System.nanoTime();
        List<Repeat> due = new ArrayList<>();
        int size = 0;
        for (Repeat next : repeats) {
            if (now - next.dueNanos < 0 || size >= 2 * BATCH) {
                break;
            }
            due.add(next);
            size += next.changes.size();
        }
        // Commits become visible in order, so one answer covers all before it.
        for (int count = due.size(); count > 0; count /= 2) {
            Repeat last = due.get(count - 1);
            if (now - last.dueNanos >= LONGEST_COMMIT_NANOS || database.shows(last.lastChange)) {
                Changes changes = new Changes();
                due.subList(0, count).forEach(unused -> changes.addAll(repeats.remove().changes));
                changes.apply();
                reached = last.resumeAt;
                return;
            }
        }
    }

    @Override
    public void close() {
        registration.cancel();
        closing.countDown();
        try {
            thread.join(LONGEST_PAUSE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
