package dev.cinnabar.server.internal.engine;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.base.resp.RespWriter;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Keyspace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** One client's state, and a handler's way to the rest of the server. Only the holder of the engine uses it. */
public final class Session {
    /** The classes of clients that CLIENT LIST and the output limits know. */
    public enum Kind {
        NORMAL,
        PUBSUB,
        REPLICA,
        PRIMARY
    }

    /** Whether replies are sent, as set by CLIENT REPLY. */
    public enum Replies {
        ON,
        OFF,
        /** Off for this command and the next. */
        SKIP_NEXT,
        SKIP
    }

    /** A shorter string is copied faster than it is borrowed. */
    private static final int MIN_BORROWED_BYTES = 8192;

    /**
     * Once a client holds one part in this many of its limit, its replies are copied instead of borrowed, so that one
     * that does not fit can still become an error.
     */
    private static final int BORROWED_PARTS = 16;

    /** A session's objects and socket, without its buffers. */
    private static final int FIXED_BYTES = 1024;

    private final Engine engine;
    private final Keyspace keyspace;
    private final long id;
    private final Link link;
    private final Origin origin;
    private final long createdAt;
    private final RespWriter output = new RespWriter();
    private final RespWriter deferredPushes = new RespWriter();
    private final SessionDetails details = new SessionDetails();
    private final long[] heldBytes = new long[ClientMemory.values().length];
    private int databaseIndex;
    private Kind role = Kind.NORMAL;
    private boolean authenticated;
    private boolean closing;
    /** Kept only under {@code -ea}: the position in the reply up to which the running command has found room. */
    private long roomFoundTo;

    private @Nullable Session caller;

    final RequestParser parser = new RequestParser();
    final Subscriptions subscriptions = new Subscriptions();
    final Transaction transaction = new Transaction();
    Replies replies = Replies.ON;
    boolean touchesKeys = true;
    boolean executing;
    int lastCommand;
    boolean mayBlock = true;
    boolean postponed;
    boolean closed;
    long overSoftLimitSince;
    long journalOffset;
    long streamOffset;

    @Nullable
    ReplicationListener replicationListener;

    @Nullable
    Wait wait;

    @Nullable
    IntConsumer replyListener;

    Session(Engine engine, long id, Link link, Origin origin) {
        this.engine = engine;
        this.keyspace = engine.keyspace();
        this.id = id;
        this.link = link;
        this.origin = origin;
        this.createdAt = keyspace.now();
        this.details.lastActiveAt = createdAt;
        output.onGrowth(engine.sessions().growth);
        output.failCommandsWhile(() -> executing);
        deferredPushes.onGrowth(engine.sessions().growth);
    }

    public Engine engine() {
        return engine;
    }

    public Keyspace keyspace() {
        return keyspace;
    }

    public Database db() {
        return keyspace.database(databaseIndex);
    }

    public int databaseIndex() {
        return databaseIndex;
    }

    public void select(int index) {
        databaseIndex = index;
    }

    /** Makes an internal session run a script's commands for {@code client}, starting in its database. */
    public void actFor(Session client) {
        if (caller != client) {
            caller = client;
        }
        databaseIndex = client.databaseIndex;
        touchesKeys = client.touchesKeys;
    }

    /** The client whose script runs on this session; null if this is not a script's session. */
    public @Nullable Session caller() {
        return caller;
    }

    /** The session whose request made this one run a command: a script's caller, or this one. */
    public Session client() {
        return caller == null ? this : caller;
    }

    /** Where the request came from that made this session run a command. */
    public Origin origin() {
        return client().origin;
    }

    /** Whether the request is the server's own or its primary's, and so is subject to no user's rights and no redirection. */
    public boolean isTrusted() {
        return origin() == Origin.SERVER || client().role == Kind.PRIMARY;
    }

    /** The command of the running request, or else of the last; null if that was unknown. */
    public @Nullable Command lastCommand() {
        return engine.commands().numbered(lastCommand);
    }

    /** See {@link Keyspace#now}. */
    public long now() {
        return keyspace.now();
    }

    /** Whether effects are recorded, so that a {@link #journalAs} is worth preparing. */
    public boolean isJournalled() {
        return engine.journal().isActive();
    }

    /** The journal's offset after this session's last change. */
    public long journalOffset() {
        return journalOffset;
    }

    /** The offset of the replicas' stream after this session's last effect. */
    public long streamOffset() {
        return streamOffset;
    }

    public void setReplicationListener(ReplicationListener listener) {
        replicationListener = listener;
    }

    /** Tells the session's {@link ReplicationListener}, if it has one, why the session is about to be closed. */
    public void replicationFailed(Throwable cause) {
        if (replicationListener != null) {
            replicationListener.failed(cause);
        }
    }

    /** Records this in the journal in place of the running command. */
    public void journalAs(String command, Bytes... arguments) {
        journalAs(command, Arrays.asList(arguments));
    }

    public void journalAs(String command, List<Bytes> arguments) {
        if (isJournalled()) {
            List<Bytes> words = new ArrayList<>(arguments.size() + 1);
            words.add(Bytes.of(command));
            words.addAll(arguments);
            engine.journal().rewrite(databaseIndex, words);
        }
    }

    /** Records a key's deletion in place of the running command, telling real replicas whether to free it lazily. */
    public void journalAsDeletion(Bytes key) {
        if (isJournalled()) {
            journalAs(engine.deletionCommand(), key);
        }
    }

    public long id() {
        return id;
    }

    public Link link() {
        return link;
    }

    public long createdAt() {
        return createdAt;
    }

    public SessionDetails details() {
        return details;
    }

    public Subscriptions subscriptions() {
        return subscriptions;
    }

    public Transaction transaction() {
        return transaction;
    }

    public Kind kind() {
        return role == Kind.NORMAL && subscriptions.isSubscribed() ? Kind.PUBSUB : role;
    }

    public void setRole(Kind newRole) {
        role = newRole;
        engine.sessions().applyOutputLimit(this);
    }

    /** Counts memory that is about to be kept for the client. Throws if clients hold too much, and this one has to go. */
    @SuppressWarnings("EnumOrdinal") // The index lives only in memory.
    public void hold(ClientMemory kind, long bytes) {
        heldBytes[kind.ordinal()] += bytes;
        engine.sessions().grew(bytes);
        if (bytes > 0 && output.isAbandoned()) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    @SuppressWarnings("EnumOrdinal")
    public void letGo(ClientMemory kind) {
        heldBytes[kind.ordinal()] = 0;
    }

    /** The output that the client has yet to receive. */
    public long unsentBytes() {
        return output.size() + link.sharedBytes() + details.withheldBytes;
    }

    /**
     * Throws the OOM error unless the reply so far has fitted, and {@code moreBytes} will. A write calls it before it changes
     * anything, if its reply can be longer than {@link Reply#SHORT_BYTES}. Nobody reads the replies to a primary or to the log.
     */
    public void requireRoom(Reply reply, long moreBytes) {
        if (!hasRoom(reply, moreBytes)) {
            throw Errors.OUT_OF_MEMORY;
        }
    }

    /** As {@link #requireRoom}, for a command that may do less than it was asked. */
    public boolean hasRoom(Reply reply, long moreBytes) {
        boolean found = role == Kind.PRIMARY || reply.hasRoomFor(moreBytes) || repliesAreDropped(reply);
        assert !found || noteRoom(reply.mark() + moreBytes);
        return found;
    }

    /**
     * Whether a transaction's replies have been dropped for their size. It then runs to its end, because its client
     * could not learn which commands were skipped.
     */
    private boolean repliesAreDropped(Reply reply) {
        return reply == output
                && output.isAbandoned()
                && !output.hasOverflowed()
                && engine.dispatcher().isNested();
    }

    private boolean noteRoom(long upTo) {
        roomFoundTo = Math.max(roomFoundTo, upTo);
        return true;
    }

    /** For an {@code assert} after a write: whether its reply from {@code mark} on is short, or within the room it found. */
    boolean foundRoomFor(Reply reply, int mark) {
        long allowed = Math.max(mark + Reply.SHORT_BYTES, roomFoundTo);
        return role == Kind.PRIMARY || reply != output || reply.mark() <= allowed;
    }

    /** For an {@code assert}: exempts the running command's reply from the check of {@link #foundRoomFor}. */
    public boolean skipReplyCheck() {
        return noteRoom(Long.MAX_VALUE);
    }

    /** For an {@code assert} before a command: the room that earlier ones found does not count for it. */
    boolean forgetRoom() {
        roomFoundTo = 0;
        return true;
    }

    /**
     * The client's {@code tot-mem}. Tracking prefixes live in a table that all their followers share, which Valkey does not list
     * under any client either. They still count towards the limits on clients' memory.
     */
    @SuppressWarnings("EnumOrdinal")
    public long listedBytes() {
        return memoryBytes() - heldBytes[ClientMemory.PREFIXES.ordinal()];
    }

    /** The memory that the client's requests, replies and {@link ClientMemory other state} take, and that it is evicted by. */
    public long memoryBytes() {
        long held = 0;
        for (long bytes : heldBytes) { // this runs for every client at every tick
            held += bytes;
        }
        return FIXED_BYTES
                + held
                + link.pendingInputBytes()
                + link.bufferedOutputBytes()
                + unsentBytes()
                + deferredPushes.size()
                + details.name.length()
                + details.libraryName.length()
                + details.libraryVersion.length();
    }

    /** Makes parsing start afresh, after the request that was arriving has been dropped. */
    public void forgetPartialRequest() {
        parser.rewind();
    }

    void dropBuffers() {
        output.abandon();
        deferredPushes.abandon();
        link.dropBuffers();
        closeAfterReply();
    }

    /** The longest string that a command may build. What a primary or the log has accepted is not refused. */
    public long maxStringBytes() {
        return role == Kind.PRIMARY ? Long.MAX_VALUE : engine.sessions().maxBulkBytes();
    }

    public boolean isAuthenticated() {
        return authenticated;
    }

    public void setAuthenticated(boolean value) {
        authenticated = value;
    }

    public Replies replies() {
        return replies;
    }

    public void setReplies(Replies mode) {
        replies = mode;
    }

    public boolean touchesKeys() {
        return touchesKeys;
    }

    public void setTouchesKeys(boolean value) {
        touchesKeys = value;
    }

    /** False inside a transaction or a script, where a blocking command answers as if its time had run out. */
    public boolean mayBlock() {
        return mayBlock;
    }

    public void setMayBlock(boolean value) {
        mayBlock = value;
    }

    /** What the session is blocked on, if it is. */
    public @Nullable Wait currentWait() {
        return wait;
    }

    public boolean isPostponed() {
        return postponed;
    }

    public boolean isExecuting() {
        return executing;
    }

    public boolean takesRequests() {
        return wait == null && !postponed && !closing && !output.isAbandoned();
    }

    public RespWriter output() {
        return output;
    }

    public boolean resp3() {
        return output.resp3();
    }

    public void setResp3(boolean on) {
        output.resp3(on);
        deferredPushes.resp3(on);
    }

    /**
     * Where to write a message that the client did not ask for. It is sent even if replies are off, and while the client's
     * own command runs it waits until that has replied.
     */
    public RespWriter push() {
        link.needsFlush();
        return executing ? deferredPushes : output;
    }

    /** As {@code push().bulk(message)}, but without a copy where that is possible. */
    void pushShared(SharedMessage message) {
        if (executing || !link.sharesMessages()) {
            push().bulk(message.bytes());
        } else {
            output.bulkFrom(message.length(), () -> link.sendShared(message, output.mark()));
        }
    }

    /**
     * As {@code reply.bulk(string.value())}, but a large string is sent from the store where that is possible. It must be the whole
     * reply, because it cannot be rolled back.
     */
    public void replyWith(Entry string, Reply reply) {
        if (string.length() >= MIN_BORROWED_BYTES && mayBorrow(string.length(), reply)) {
            engine.sessions().grew(string.length());
            output.bulkFrom(
                    string.length(),
                    () -> link.sendShared(new BorrowedValue(engine.sessions(), string), output.mark()));
        } else {
            reply.bulk(string.array(), string.offset(), string.length());
        }
    }

    private boolean mayBorrow(int bytes, Reply reply) {
        return maySendShared(reply)
                && unsentBytes() + bytes <= engine.sessions().maxClientBytes() / BORROWED_PARTS;
    }

    /** Whether a reply goes to the connection as it is written, and so may hold {@link SharedBytes}. */
    boolean maySendShared(Reply reply) {
        return reply == output
                && !engine.dispatcher().isNested()
                && replies == Replies.ON
                && replyListener == null
                && role != Kind.PRIMARY
                && link.sharesMessages()
                && !output.isAbandoned();
    }

    void releasePushes() {
        if (deferredPushes.size() > 0) {
            output.raw(deferredPushes.contents());
            deferredPushes.consume(deferredPushes.size());
        }
    }

    boolean hasLostOutput() {
        return output.isAbandoned() || deferredPushes.isAbandoned();
    }

    void trimBuffers() {
        output.trim();
        deferredPushes.trim();
    }

    /** Tells {@code listener} where the current request's reply starts in the output, once it has been written. */
    public void onNextReply(IntConsumer listener) {
        replyListener = listener;
    }

    /** Takes no more requests, and closes once the output is sent. */
    public void closeAfterReply() {
        closing = true;
        link.needsFlush();
    }

    public boolean isClosing() {
        return closing;
    }

    public boolean isClosed() {
        return closed;
    }
}
