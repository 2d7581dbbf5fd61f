package dev.cinnabar.server.internal.feature.replication;

import dev.cinnabar.server.internal.base.config.Address;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.engine.Session;
import org.jspecify.annotations.Nullable;

/** A replica's link to its primary: a {@link Handshake}, then a {@link ReplicationStream}, and the same again whenever it breaks. */
final class PrimaryLink {
    private static final int MAX_RESYNC_DELAY_SECONDS = 60;

    private final Replication replication;
    private final Engine engine;
    private final Address address;
    private @Nullable Handshake handshake;
    private @Nullable ReplicationStream feed;
    private int ticksUntilRetry;
    private int retryTicks = 1;
    private int resyncDelaySeconds = 1;
    private int upSeconds;
    private int quietSeconds;
    private long bytesSeen;
    private long downSeconds = -1;
    private String lastFailure = "";

    PrimaryLink(Replication replication, Address address) {
        this.replication = replication;
        this.engine = replication.engine;
        this.address = address;
    }

    Address address() {
        return address;
    }

    boolean isUp() {
        return feed != null;
    }

    /** As ROLE names it. */
    String phase() {
        return feed != null ? "connected" : handshake == null ? "connect" : handshake.phase();
    }

    void connect() {
        quietSeconds = 0;
        handshake = new Handshake(replication, this);
        handshake.begin();
    }

    void close() {
        ReplicationStream open = feed;
        feed = null;
        if (open != null) {
            engine.sessions().close(open.session);
        }
        if (handshake != null) {
            handshake.close();
            handshake = null;
        }
    }

    /** The data matches the primary's stream at the history's end, and {@code session} brings what follows. */
    void established(Session session) {
        handshake = null;
        feed = new ReplicationStream(replication, this, session);
        retryTicks = 1;
        quietSeconds = 0;
        lastFailure = "";
        engine.log().notice("In sync with the primary " + address);
        acknowledge();
    }

    /** Tries again later, sooner after the first few failures, and logs a reason only when it is a new one. */
    void failed(String reason) {
        downSeconds = isUp() ? 0 : downSeconds;
        close();
        ticksUntilRetry = retryTicks;
        retryTicks = Math.min(retryTicks * 2, Scheduler.TICKS_PER_SECOND);
        if (!reason.equals(lastFailure)) {
            lastFailure = reason;
            engine.log().warning("No link with the primary " + address + ": " + reason);
        }
        if (replication.failover.isHandingOver()) {
            replication.failover.abort("the replica did not take over");
        }
    }

    /** As {@link #failed}, when the next attempt costs the primary a snapshot and may well fail in the same way. */
    void failedToApply(String reason) {
        failed(reason);
        ticksUntilRetry = resyncDelaySeconds * Scheduler.TICKS_PER_SECOND;
        resyncDelaySeconds = Math.min(resyncDelaySeconds * 2, MAX_RESYNC_DELAY_SECONDS);
    }

    void sessionHasClosed(Session session) {
        if (feed != null && feed.session.equals(session)) {
            failed("the connection was closed");
        }
    }

    void acknowledge() {
        if (feed != null) {
            feed.acknowledge();
        }
    }

    void logHasSynced() {
        if (feed != null) {
            feed.logHasSynced();
        }
    }

    void everyTick() {
        if (feed == null && handshake == null && --ticksUntilRetry <= 0) {
            connect();
        }
    }

    void everySecond() {
        downSeconds += downSeconds >= 0 ? 1 : 0;
        upSeconds = isUp() ? upSeconds + 1 : 0;
        resyncDelaySeconds = upSeconds > MAX_RESYNC_DELAY_SECONDS ? 1 : resyncDelaySeconds;
        long bytes = feed != null
                ? feed.session.details().bytesIn
                : handshake != null ? handshake.progress() : bytesSeen + 1;
        quietSeconds = bytes == bytesSeen ? quietSeconds + 1 : 0;
        bytesSeen = bytes;
        if (quietSeconds > replication.settings.timeoutSeconds.get()) {
            failed("it has been silent for longer than repl-timeout");
        } else if (handshake != null) {
            handshake.everySecond();
        } else {
            acknowledge();
        }
    }

    void describe(Info.Fields fields) {
        SnapshotDownload download = handshake == null ? null : handshake.download();
        long offset = replication.history.offset();
        fields.add("master_host", address.host());
        fields.add("master_port", address.port());
        fields.add("master_link_status", isUp() ? "up" : "down");
        fields.add("master_last_io_seconds_ago", isUp() ? quietSeconds : -1);
        fields.add("master_sync_in_progress", download == null ? 0 : 1);
        fields.add("slave_read_repl_offset", offset + (feed == null ? 0 : feed.unappliedBytes()));
        fields.add("slave_repl_offset", offset);
        if (download != null) {
            download.describe(fields);
            fields.add("master_sync_last_io_seconds_ago", quietSeconds);
        }
        if (!isUp()) {
            fields.add("master_link_down_since_seconds", downSeconds);
            if (!lastFailure.isEmpty()) {
                fields.add("master_link_down_reason", lastFailure.replaceAll("\\s+", " "));
            }
        }
        String incomplete = replication.incompleteReason();
        if (incomplete != null) {
            fields.add("replica_incomplete_reason", incomplete);
        }
        // Sentinel never promotes a replica whose priority is 0.
        fields.add("slave_priority", replication.withholdsData() ? 0 : replication.settings.priority.get());
        fields.add("slave_read_only", replication.settings.readOnly.get() ? 1 : 0);
        fields.add("replica_announced", replication.settings.announced.get() ? 1 : 0);
    }
}
