package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.MemoryBudget.Share;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The connected clients, and the limits on them. */
public final class Sessions {
    final LongConsumer growth = this::grew;

    private final Engine engine;
    private final Map<Long, Session> open = new LinkedHashMap<>();
    private final List<Consumer<Session>> resetListeners = new ArrayList<>();
    private final List<Consumer<Session>> closeListeners = new ArrayList<>();
    private final List<Session> evicted = new ArrayList<>();
    private final Setting<Integer> maxClients;
    private final Setting<Integer> idleSeconds;
    private final Setting<Long> maxQueryBytes;
    private final Setting<Long> maxBulkBytes;
    private final OutputLimits outputLimits;
    private final long maxClientBytes;
    private LongConsumer growthListener = bytes -> {};
    private long lastId;
    long sharedBytes;
    /** What the {@link OversizeReply}s that are still to be sent keep alive. */
    long oversizeBytes;

    Sessions(Engine engine, Config config) {
        this.engine = engine;
        maxClientBytes = engine.memory().budget().size(Share.CLIENTS) / 32 * 31;
        maxClients = config.shared().maxClients;
        idleSeconds = config.integer("timeout", 0, 0, Integer.MAX_VALUE);
        maxQueryBytes = config.memory("client-query-buffer-limit", 1L << 30, 1 << 20, Long.MAX_VALUE);
        maxBulkBytes = config.memory("proto-max-bulk-len", 512L << 20, 1 << 20, Long.MAX_VALUE);
        outputLimits = new OutputLimits(config, () -> open.values().forEach(this::applyOutputLimit));
    }

    public Session open(Link link, Origin origin) {
        Session session = new Session(engine, ++lastId, link, origin);
        open.put(session.id(), session);
        engine.authentication().admit(session);
        applyOutputLimit(session);
        return session;
    }

    /** A session that is not listed and never blocks, for running commands on the server's own behalf. */
    public Session internal() {
        Session session = new Session(engine, 0, Link.NONE, Origin.SERVER);
        session.setAuthenticated(true);
        session.setMayBlock(false);
        return session;
    }

    /** Closes a session now, dropping its unsent output. */
    public void close(Session session) {
        if (!session.closed) {
            session.closed = true;
            open.remove(session.id());
            engine.waits().cancel(session);
            release(session);
            closeListeners.forEach(listener -> listener.accept(session));
            session.output().abandon();
            session.closeAfterReply();
        }
    }

    /** As {@link #close}, but safe in the middle of any command: the buffers go now, the rest at {@link #closeEvicted}. */
    public void evict(Session session) {
        session.dropBuffers();
        evicted.add(session);
    }

    /** Call this between requests. */
    public void closeEvicted() {
        while (!evicted.isEmpty()) {
            close(evicted.remove(evicted.size() - 1));
        }
    }

    /** Ends what a session has set up: its transaction, its subscriptions, and whatever features have attached. */
    public void release(Session session) {
        engine.watches().discardTransaction(session);
        engine.pubSub().unsubscribeAll(session);
        resetListeners.forEach(listener -> listener.accept(session));
    }

    /** Runs {@code listener} when a session is reset, and when it closes. */
    public void onRelease(Consumer<Session> listener) {
        resetListeners.add(listener);
    }

    public void onClose(Consumer<Session> listener) {
        closeListeners.add(listener);
    }

    /** Sets the listener that {@link #grew} calls. It may {@link #evict} any session. */
    public void onGrowth(LongConsumer listener) {
        growthListener = listener;
    }

    /** Says that a client is about to take more memory. */
    public void grew(long bytes) {
        growthListener.accept(bytes);
    }

    /** A copy, in order of arrival. */
    public List<Session> all() {
        return new ArrayList<>(open.values());
    }

    public @Nullable Session byId(long id) {
        return open.get(id);
    }

    public int count() {
        return open.size();
    }

    public int maxClients() {
        return maxClients.get();
    }

    public long maxQueryBytes() {
        return maxQueryBytes.get();
    }

    /** The longest argument, and the longest string value. */
    public long maxBulkBytes() {
        return maxBulkBytes.get();
    }

    /** The messages that subscribers have yet to receive, each counted once. */
    public long sharedBytes() {
        return sharedBytes;
    }

    /** The most that the heap lets one client hold. It leaves a little of the clients' share to the others. */
    public long maxClientBytes() {
        return maxClientBytes;
    }

    void applyOutputLimit(Session session) {
        long hard = outputLimits.of(session.kind()).hardBytes();
        session.output().limit(hard == 0 ? Long.MAX_VALUE : hard);
        session.output().softLimit(maxClientBytes);
    }

    /** Whether the session's unsent output is over its hard limit, or has been over its soft limit for too long. */
    public boolean exceedsOutputLimit(Session session) {
        OutputLimits.Limit limit = outputLimits.of(session.kind());
        long size = session.unsentBytes();
        if ((session.hasLostOutput() && !session.isClosing())
                || size > maxClientBytes()
                || (limit.hardBytes() > 0 && size >= limit.hardBytes())) {
            return true;
        }
        if (limit.softBytes() == 0 || size < limit.softBytes()) {
            session.overSoftLimitSince = 0;
            return false;
        }
        if (session.overSoftLimitSince == 0) {
            session.overSoftLimitSince = session.now();
        }
        return session.now() - session.overSoftLimitSince > limit.softSeconds() * 1000;
    }

    private static boolean hasReasonToIdle(Session session) {
        return !session.isClosing()
                && (session.kind() != Session.Kind.NORMAL
                        || session.details().marks.contains(ClientFlag.MONITOR)
                        || !session.takesRequests());
    }

    /** Closes idle sessions and shrinks buffers. */
    void everySecond() {
        closeEvicted();
        for (Session session : all()) {
            session.trimBuffers();
            long idleMillis = session.now() - session.details().lastActiveAt;
            if (idleSeconds.get() > 0 && idleMillis > idleSeconds.get() * 1000L && !hasReasonToIdle(session)) {
                close(session);
            } else if (session.unsentBytes() > 0) {
                session.link().needsFlush(); // which checks the soft limit
            }
        }
    }
}
