package dev.cinnabar.server.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Blocked sessions. One that waits for keys has its command run again, in order of arrival, after a request that left
 * one of them with the right type. If the command blocks again, the session keeps its place and its deadline.
 */
public final class Waits implements KeyListener {
    private static final int PAUSED_RETRY_MILLIS = 100;

    private final Engine engine;
    private final Map<DatabaseKey, Set<Wait>> byKey = new HashMap<>();
    private final TreeSet<Wait> byDeadline = new TreeSet<>(Waits::compare);
    private final TreeSet<Wait> byRetryTime = new TreeSet<>(Waits::compareRetryTimes);
    private final Set<DatabaseKey> ready = new LinkedHashSet<>();
    private final List<Session> postponed = new ArrayList<>();

    Waits(Engine engine) {
        this.engine = engine;
    }

    /**
     * Blocks on {@code count} keys from {@code retry}'s index {@code first}; on time-out the reply is a nil array. Only
     * for a session that {@link Session#mayBlock}, and in place of a reply.
     */
    public Wait blockOnKeys(Session session, Args retry, int first, int count, ValueType type, long deadline) {
        Wait wait = session.wait;
        if (wait != null) {
            wait.retrying = false;
            return wait;
        }
        session.hold(ClientMemory.WAIT, retry.copyBytes() + (long) ClientMemory.NAME_BYTES * count);
        wait = block(session, deadline, Reply::nilArray);
        wait.retry = retry.copy();
        wait.type = type;
        for (int i = first; i < first + count; i++) {
            DatabaseKey key = new DatabaseKey(session.databaseIndex(), wait.retry.at(i));
            if (byKey.computeIfAbsent(key, unused -> new LinkedHashSet<>()).add(wait)) {
                wait.keys.add(key);
            }
        }
        engine.keyspace().listen(this, true);
        return wait;
    }

    /** Blocks until {@link #answer} is called or the deadline, which may be {@link Table#NEVER}, is reached. */
    public Wait block(Session session, long deadline, Consumer<Reply> onTimeout) {
        Wait wait = new Wait(session, deadline, onTimeout);
        session.wait = wait;
        byDeadline.add(wait);
        return wait;
    }

    /** Blocks the running command until {@link #resume}. Only for a session that {@link Session#mayBlock}, in place of a reply. */
    public Wait park(Session session, Args request) {
        Wait wait = session.wait;
        if (wait != null) {
            wait.retrying = false;
            return wait;
        }
        session.hold(ClientMemory.WAIT, request.copyBytes());
        wait = block(session, Table.NEVER, reply -> reply.error("UNBLOCKED the command was given up"));
        wait.retry = request.copy();
        return wait;
    }

    /** Runs a parked command again, unless its wait has ended. Its handler is to pass it on to {@link Wait#next}. */
    public void resume(Wait wait, Handler next) {
        if (wait.session.wait == wait) {
            wait.next = next;
            wait.retrying = true;
            engine.dispatcher().retry(wait.session, requireNonNull(wait.command), requireNonNull(wait.retry));
            if (wait.retrying && wait.session.wait == wait) {
                finish(wait);
            }
        }
    }

    /** Runs a command that waits for keys again at that time, even if none of them has changed. */
    public void retryAt(Wait wait, long millis) {
        byRetryTime.remove(wait);
        wait.retryAt = millis;
        if (millis != Table.NEVER) {
            byRetryTime.add(wait);
        }
    }

    /** Ends a session's wait with the reply that {@code answer} writes. */
    public void answer(Session session, Consumer<Reply> answer) {
        Wait wait = requireNonNull(session.wait);
        engine.dispatcher().finishBlocked(session, wait.command, answer);
        finish(wait);
    }

    /** Ends a session's wait as if its time had run out. */
    public void timeOut(Session session) {
        answer(session, requireNonNull(session.wait).onTimeout);
    }

    /** For a {@link Gate}: leaves the current request unread until {@link #resumePostponed}. */
    public void postpone(Session session) {
        session.postponed = true;
        postponed.add(session);
    }

    public void resumePostponed() {
        for (Session session : postponed) {
            session.postponed = false;
            session.link().resume();
        }
        postponed.clear();
    }

    public Collection<Wait> all() {
        return byDeadline;
    }

    public int postponedCount() {
        return postponed.size();
    }

    long nextDeadline() {
        if (byDeadline.isEmpty()) {
            return Table.NEVER;
        }
        return Math.min(byDeadline.first().deadline, byRetryTime.isEmpty() ? Table.NEVER : byRetryTime.first().retryAt);
    }

    void expire() {
        while (nextDeadline() <= engine.keyspace().now()) {
            Wait due = byRetryTime.isEmpty() ? null : byRetryTime.first();
            if (due == null || due.retryAt > byDeadline.first().deadline) {
                timeOut(byDeadline.first().session);
            } else if (engine.admission().gate(Gate.Stage.PAUSE) != null) {
                retryAt(due, engine.keyspace().now() + PAUSED_RETRY_MILLIS); // the command would write
            } else {
                retryAt(due, Table.NEVER);
                ready.add(due.keys.get(0));
                serveReadyKeys();
            }
        }
    }

    void cancel(Session session) {
        if (session.postponed) {
            postponed.remove(session);
        }
        if (session.wait != null) {
            finish(session.wait);
        }
    }

    boolean hasReadyKeys() {
        return !ready.isEmpty();
    }

    public void serveReadyKeys() {
        while (!ready.isEmpty()) {
            DatabaseKey key = ready.iterator().next();
            ready.remove(key);
            Set<Wait> waits = byKey.get(key);
            if (waits != null) {
                serve(key, waits).forEach(this::finish);
            }
        }
    }

    private List<Wait> serve(DatabaseKey key, Set<Wait> waits) {
        List<Wait> served = new ArrayList<>();
        for (Wait wait : waits) {
            Entry entry = engine.keyspace().database(key.database()).inspect(key.key());
            if (entry == null && !served.isEmpty() && !wait.wakesOnDeletion) {
                break; // the waiters before this one took everything
            }
            if (wait.wakesOnDeletion || (entry != null && entry.type() == wait.type)) {
                wait.retrying = true;
                engine.dispatcher().retry(wait.session, requireNonNull(wait.command), requireNonNull(wait.retry));
                if (wait.retrying) {
                    served.add(wait);
                }
            }
        }
        return served;
    }

    private void finish(Wait wait) {
        byDeadline.remove(wait);
        byRetryTime.remove(wait);
        for (DatabaseKey key : wait.keys) {
            byKey.computeIfPresent(key, (unused, waits) -> waits.remove(wait) && waits.isEmpty() ? null : waits);
        }
        engine.keyspace().listen(this, !byKey.isEmpty());
        wait.session.wait = null;
        wait.session.letGo(ClientMemory.WAIT);
        wait.session.link().needsFlush();
        wait.session.link().resume();
    }

    @Override
    public void modified(int database, Bytes key) {
        if (byKey.containsKey(new DatabaseKey(database, key))) {
            ready.add(new DatabaseKey(database, key.copy()));
        }
    }

    @Override
    public void replaced(int database, Database before, Database after) {
        byKey.keySet().stream().filter(key -> key.database() == database).forEach(ready::add);
    }

    private static int compareRetryTimes(Wait a, Wait b) {
        return a.retryAt != b.retryAt ? Long.compare(a.retryAt, b.retryAt) : compare(a, b);
    }

    private static int compare(Wait a, Wait b) {
        return a.deadline != b.deadline
                ? Long.compare(a.deadline, b.deadline)
                : Long.compare(a.session.id(), b.session.id());
    }
}
