package dev.cinnabar.server.internal.feature.tracking;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Command;
import dev.cinnabar.server.internal.engine.CommandObserver;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Flag;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.SessionDetails;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Watches reads and writes while any session has tracking on. As in Valkey, a key is known by its name alone, whatever
 * its database, and is forgotten once its readers have been told.
 */
final class Tracking implements CommandObserver, KeyListener {
    private final Engine engine;
    private final Setting<Long> maxKeys;
    private final Map<Long, Tracker> trackers = new HashMap<>();
    private final TrackingTable readKeys;
    private final BroadcastPrefixes broadcasts = new BroadcastPrefixes();
    /** FLUSHALL replaces every database, but is announced once. */
    private boolean flushAnnounced;

    Tracking(Engine engine) {
        this.engine = engine;
        readKeys = new TrackingTable(engine.memory());
        maxKeys = engine.config()
                .number("tracking-table-max-keys", 1_000_000, 0, Long.MAX_VALUE)
                .onChange(this::shrink);
        engine.sessions().onRelease(this::stop);
        engine.scheduler().beforeReplies(() -> {
            flushAnnounced = false;
            broadcasts.send();
        });
        engine.info().add(Info.Section.CLIENTS, fields -> fields.add("tracking_clients", trackers.size()));
        engine.info().add(Info.Section.STATS, fields -> {
            fields.add("tracking_total_keys", readKeys.keys());
            fields.add("tracking_total_items", readKeys.items());
            fields.add("tracking_total_prefixes", broadcasts.size());
        });
    }

    @Nullable
    Tracker trackerOf(Session session) {
        return session.details().trackingRedirect < 0 ? null : trackers.get(session.id());
    }

    /** Turns tracking on, or changes its options and adds to its prefixes. */
    void start(Session session, TrackingOptions options) {
        Tracker tracker = trackers.computeIfAbsent(session.id(), unused -> new Tracker(session));
        tracker.mode = options.mode();
        tracker.skipsOwnWrites = options.skipsOwnWrites();
        options.prefixes().forEach(prefix -> broadcasts.follow(tracker, prefix));
        apply(session, options.redirect(), options.mode() == Tracker.Mode.BCAST);
    }

    void stop(Session session) {
        Tracker tracker = trackers.remove(session.id());
        if (tracker != null) {
            broadcasts.leave(tracker);
            apply(session, -1, false);
            if (trackers.isEmpty()) {
                readKeys.clear();
            }
        }
    }

    private void apply(Session session, long redirect, boolean broadcast) {
        SessionDetails details = session.details();
        details.trackingRedirect = redirect;
        details.mark(ClientFlag.TRACKING, redirect >= 0);
        details.mark(ClientFlag.BROADCAST, broadcast);
        details.mark(ClientFlag.BROKEN_REDIRECT, false);
        engine.dispatcher().observe(this, !trackers.isEmpty());
        engine.keyspace().listen(this, !trackers.isEmpty());
    }

    @Override
    public void starting(Session session, Command command, Args args) {
        flushAnnounced = false;
        if (engine.dispatcher().currentSession() == null && session.currentWait() == null) {
            nextRequest(session);
        }
    }

    @Override
    public void refused(Session session) {
        nextRequest(session);
    }

    private void nextRequest(Session session) {
        Tracker tracker = trackerOf(session);
        if (tracker != null && !session.transaction().isOpen()) {
            tracker.exceptsCurrent = tracker.exceptsNext;
            tracker.exceptsNext = false;
        }
    }

    /** A script's reads are those of the commands that it calls, not the keys that it declares. */
    @Override
    public void ran(Session session, Command command, Args args, long nanos) {
        Tracker tracker = command.has(Flag.READONLY) ? trackerOf(session.client()) : null;
        if (tracker != null && tracker.remembersReads() && !command.group().equals("scripting")) {
            command.findKeys(args, (index, access) -> readKeys.add(args.at(index), tracker.id, trackers.keySet()));
            shrink();
        }
    }

    @Override
    public void modified(int database, Bytes key) {
        Session writer = engine.dispatcher().currentSession();
        // A key that expires during a command was not written by that client, so NOLOOP does not hide it.
        if (writer != null && skipsOwnWrites(writer) && hasExpired(database, key)) {
            writer = null;
        }
        broadcasts.changed(key, writer);
        invalidate(key, writer);
    }

    private boolean skipsOwnWrites(Session session) {
        Tracker tracker = trackerOf(session);
        return tracker != null && tracker.skipsOwnWrites;
    }

    private boolean hasExpired(int database, Bytes key) {
        Entry entry = engine.keyspace().database(database).inspect(key);
        return entry != null && entry.expiresAt() < engine.keyspace().now();
    }

    @Override
    public void replaced(int database, Database before, Database after) {
        if (!flushAnnounced) {
            flushAnnounced = true;
            trackers.values().forEach(tracker -> tracker.invalidate(null));
            readKeys.clear();
        }
    }

    private void shrink() {
        for (Bytes key = readKeys.surplus(maxKeys.get()); key != null; key = readKeys.surplus(maxKeys.get())) {
            invalidate(key, null);
        }
    }

    private void invalidate(Bytes key, @Nullable Session writer) {
        for (Long id : readKeys.remove(key)) {
            Tracker tracker = trackers.get(id);
            if (tracker != null && tracker.mode != Tracker.Mode.BCAST && tracker.wantsWriteBy(writer)) {
                tracker.invalidate(List.of(key));
            }
        }
    }
}
