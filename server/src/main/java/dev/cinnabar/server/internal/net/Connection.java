package dev.cinnabar.server.internal.net;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.config.Log;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.RequestParser;
import dev.cinnabar.server.internal.base.resp.RequestSkipper;
import dev.cinnabar.server.internal.engine.ClientFlag;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Link;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.SharedBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of a client's connection: keeps input until it can run, applies the limits, and counts. Its {@link Wire} moves the
 * bytes. Only the thread that holds the engine uses it.
 */
final class Connection implements Link {
    private static final byte[] NOTHING = {};
    private static final int MAX_QUERY_BYTES_BEFORE_AUTH = 1 << 20;
    /** So that one client with much to send or receive does not starve the others. */
    private static final int TRANSFERS_PER_TURN = 16;

    private static final int HANDSHAKE_SECONDS = 30;

    private final Engine engine;
    private final Turns turns;
    private final WorkQueue queue;
    private final Wire wire;
    private final Addresses addresses;
    private final Session session;
    private final OutputQueue outputQueue;

    private byte[] pending = NOTHING;
    private int pendingStart;
    private int pendingEnd;
    /** Set while a request that did not fit in memory goes by. */
    private @Nullable RequestSkipper skipper;

    private boolean pendingWasUsed;
    private boolean flushQueued;
    private boolean resumeQueued;
    private boolean running;
    private int outputHolds;
    private @Nullable Runnable refill;
    private int handshakeSeconds;
    private boolean closed;

    Connection(Turns turns, WorkQueue queue, Wire wire, Addresses addresses) {
        this.engine = turns.engine;
        this.turns = turns;
        this.queue = queue;
        this.wire = wire;
        this.addresses = addresses;
        this.session = engine.sessions().open(this, addresses.origin());
        session.output().borrowFrom(turns.buffers);
        outputQueue = new OutputQueue(session.output());
    }

    Session session() {
        return session;
    }

    boolean isEstablished() {
        return wire.isEstablished();
    }

    /** Whether to read more. Pending requests run first, so that the end of the stream is not seen before them. */
    boolean takesInput() {
        return !running && !resumeQueued && wantsInput();
    }

    /** Takes what the wire has, and runs it. */
    void read(Turn turn) {
        try {
            receive(turn, wire.read(turn));
        } catch (IOException e) {
            failed(e);
        } catch (OutOfMemoryError e) {
            engine.sessions().close(session);
            throw e;
        }
    }

    /** Runs input, as {@link Wire#read} returns it. */
    void receive(Turn turn, @Nullable ByteBuffer received) {
        try {
            if (received == null) {
                endOfStream();
            } else {
                take(turn, received);
            }
        } catch (IOException e) {
            failed(e);
        } catch (OutOfMemoryError e) {
            // Some bytes may have been read and lost, so the start of the next request can no longer be found.
            engine.sessions().close(session);
            throw e;
        }
        turns.sendEarlyIfMuch(this, turn);
    }

    /** The wire has broken. */
    void failed(Throwable cause) {
        if (!session.isClosed()) {
            engine.log().log(Log.Level.VERBOSE, "Closing " + remoteAddress() + ": " + cause.getMessage());
            engine.sessions().close(session);
        }
    }

    /** A session that is refused still needs input for the TLS handshake, or it could not be sent the error. */
    private boolean wantsInput() {
        return !session.isClosing() || !wire.isEstablished();
    }

    private void take(Turn turn, ByteBuffer received) throws IOException {
        int length = count(received);
        int carried = pendingInputBytes();
        if (length == 0) {
            needsFlush(); // the wire may have an answer of its own
        } else if (skipper != null) {
            skip(turn, received);
        } else if (carried <= Turn.CARRIED_BYTES && length < Turn.TRANSFER_BYTES) {
            received.get(turn.input, carried, length);
            if (carried == 0 && turn.isCrowded() && turn.prefetcher.addLoneRequest(session.db(), turn.input, length)) {
                keep(turn, 0, length);
                resume();
            } else {
                runInSharedBuffer(turn, length);
            }
        } else {
            gather(turn, received);
            if (!firstRequestIsTooLong()) {
                runPending(turn);
            }
        }
        if (pendingInputBytes() + session.transaction().queuedBytes() > maxQueryBytes()) {
            dropForQueryLimit();
        }
    }

    /** A request past the limit is refused even if its last bytes have come with those that passed it. */
    private boolean firstRequestIsTooLong() {
        if (pendingInputBytes() <= maxQueryBytes()) {
            return false;
        }
        try {
            int limit = pendingStart + (int) maxQueryBytes();
            return new RequestParser().parse(pending, pendingStart, limit, new Args()) == RequestParser.INCOMPLETE;
        } catch (CommandException malformed) {
            return false; // running it gives the error
        } catch (OutOfMemoryError e) {
            return true;
        }
    }

    /** Adds to the pending input, and reads on while the wire seems to have more. */
    private void gather(Turn turn, ByteBuffer first) throws IOException {
        ByteBuffer received = first;
        for (int reads = 1; tryToMakeRoom(received.remaining()) || makeRoomBySkipping(turn, received); reads++) {
            int length = received.remaining();
            received.get(pending, pendingEnd, length);
            pendingEnd += length;
            if (length < Turn.TRANSFER_BYTES || reads == TRANSFERS_PER_TURN || pendingInputBytes() > maxQueryBytes()) {
                return;
            }
            received = wire.read(turn);
            if (received == null || count(received) == 0) {
                return;
            }
        }
    }

    /**
     * Refuses the first pending request, for which there is no room. Returns true if it has ended and there is now room for the
     * bytes just received. Otherwise those have been dealt with.
     */
    private boolean makeRoomBySkipping(Turn turn, ByteBuffer received) {
        RequestSkipper started = new RequestSkipper();
        int end = maySkip() ? started.skip(pending, pendingStart, pendingEnd) : RequestSkipper.MALFORMED;
        if (end == RequestSkipper.INCOMPLETE) {
            dropPending();
            session.forgetPartialRequest();
            skipper = started;
            skip(turn, received);
            return false;
        } else if (end == RequestSkipper.MALFORMED || end - pendingStart < pendingEnd - end) {
            return makeRoom(received.remaining()); // which closes the connection, as no one request is to blame
        }
        pendingStart = end;
        session.forgetPartialRequest();
        engine.dispatcher().refuseUnread(session);
        needsFlush();
        return makeRoom(received.remaining());
    }

    /** A primary's requests must all be applied, and replies must keep the order of the requests. */
    private boolean maySkip() {
        return session.kind() != Session.Kind.PRIMARY && session.takesRequests() && pendingInputBytes() > 0;
    }

    private void skip(Turn turn, ByteBuffer received) {
        int length = received.remaining();
        received.get(turn.input, 0, length);
        int end = requireNonNull(skipper).skip(turn.input, 0, length);
        session.details().lastActiveAt = session.now();
        if (end == RequestSkipper.INCOMPLETE) {
            return;
        }
        skipper = null;
        engine.dispatcher().refuseUnread(session);
        needsFlush();
        if (end == RequestSkipper.MALFORMED) {
            session.closeAfterReply();
        } else {
            keep(turn, end, length);
            resume();
        }
    }

    /** Runs the pending input followed by {@code received} bytes, which already stand behind its place in the buffer. */
    private void runInSharedBuffer(Turn turn, int received) {
        int carried = pendingInputBytes();
        System.arraycopy(pending, pendingStart, turn.input, 0, carried);
        pendingStart = 0;
        pendingEnd = 0;
        keep(turn, run(turn, turn.input, 0, carried + received), carried + received);
    }

    private void keep(Turn turn, int from, int to) {
        if (to > from && makeRoom(to - from)) {
            System.arraycopy(turn.input, from, pending, pendingEnd, to - from);
            pendingEnd += to - from;
        }
    }

    private int count(ByteBuffer received) {
        int length = received.remaining();
        if (length > 0) {
            engine.stats().reads++;
            engine.stats().bytesIn += length;
            session.details().bytesIn += length;
        }
        return length;
    }

    /**
     * Handles the end of input. A client that has only stopped sending still gets its replies, but a blocked one must
     * not pop anything more.
     */
    private void endOfStream() {
        if (session.takesRequests()
                && session.kind() == Session.Kind.NORMAL
                && session.output().size() > 0) {
            session.closeAfterReply();
        } else {
            engine.sessions().close(session);
        }
    }

    void runResumed(Turn turn) {
        resumeQueued = false;
        runPending(turn);
        turns.sendEarlyIfMuch(this, turn);
    }

    private void runPending(Turn turn) {
        if (pendingInputBytes() == 0 || running) {
            return;
        }
        if (pendingInputBytes() <= Turn.CARRIED_BYTES) {
            runInSharedBuffer(turn, 0);
        } else {
            turn.usedOtherBuffers = true;
            pendingStart = run(turn, pending, pendingStart, pendingEnd);
            if (pendingInputBytes() == 0 && pending.length > Turn.TRANSFER_BYTES) {
                turns.buffers.give(pending);
                dropPending();
            }
        }
    }

    private int run(Turn turn, byte[] input, int start, int limit) {
        running = true;
        try {
            engine.sessions().closeEvicted();
            return turn.runner.run(session, input, start, limit);
        } catch (RuntimeException | OutOfMemoryError e) {
            session.replicationFailed(e);
            if (e instanceof OutOfMemoryError && session.kind() == Session.Kind.PRIMARY) {
                engine.log().warning("Closing the link to the primary " + remoteAddress() + ": " + e.getMessage());
            } else {
                engine.log().failure("Closing " + remoteAddress() + " after an error outside any command", e);
            }
            engine.sessions().close(session);
            return limit;
        } finally {
            running = false;
            session.details().lastActiveAt = session.now();
            needsFlush();
        }
    }

    private long maxQueryBytes() {
        if (session.kind() == Session.Kind.PRIMARY) {
            return Long.MAX_VALUE;
        }
        return engine.authentication().blocks(session)
                ? MAX_QUERY_BYTES_BEFORE_AUTH
                : engine.sessions().maxQueryBytes();
    }

    private boolean makeRoom(int bytes) {
        boolean made = tryToMakeRoom(bytes);
        if (!made && !session.output().isAbandoned()) {
            dropForQueryLimit();
        }
        return made;
    }

    private boolean tryToMakeRoom(int bytes) {
        if ((long) pendingInputBytes() + bytes > engine.sessions().maxClientBytes()
                && maySkip()
                && !session.details().marks.contains(ClientFlag.NO_EVICT)) {
            return false;
        }
        engine.sessions().grew(bytes);
        if (session.output().isAbandoned()) {
            return false;
        }
        pendingWasUsed = true;
        int size = pendingInputBytes();
        if (size > 0 && bytes <= pending.length - pendingEnd) {
            return true;
        }
        long needed = (long) size + bytes;
        try {
            byte[] target = needed <= pending.length / 2 || (size == 0 && needed <= pending.length)
                    ? pending
                    : largerBuffer(needed);
            System.arraycopy(pending, pendingStart, target, 0, size);
            if (pending != target) {
                pending = target;
            }
            pendingStart = 0;
            pendingEnd = size;
            return true;
        } catch (OutOfMemoryError | ArithmeticException e) {
            session.replicationFailed(e);
            return false;
        }
    }

    private byte[] largerBuffer(long needed) {
        byte[] pooled = needed > Turn.CARRIED_BYTES ? turns.buffers.take(needed) : null;
        return pooled != null
                ? pooled
                : Heap.allocate(Math.toIntExact(Heap.growthFor(needed, needed + Math.min(needed, 256 << 20))));
    }

    private void dropPending() {
        pending = NOTHING;
        pendingStart = 0;
        pendingEnd = 0;
    }

    private void dropForQueryLimit() {
        if (!session.isClosed()) {
            engine.stats().queryLimitDisconnections++;
            engine.log()
                    .warning("Closing " + remoteAddress()
                            + ", whose requests outgrew client-query-buffer-limit or the heap");
            engine.sessions().close(session);
        }
    }

    void flush(Turn turn) {
        flushQueued = false;
        if (running || closed) {
            return; // a running request's reply is half written, and run() asks again
        }
        if (!session.isClosed() && engine.sessions().exceedsOutputLimit(session)) {
            engine.stats().outputLimitDisconnections++;
            engine.log()
                    .warning("Closing " + remoteAddress()
                            + ", whose unread replies outgrew client-output-buffer-limit or the heap");
            engine.sessions().close(session);
        }
        try {
            boolean sending = outputHolds == 0 && wire.isEstablished();
            if (sending) {
                send(turn);
            }
            boolean flushed = session.isClosed() || wire.flush();
            if (session.isClosing() && session.output().size() == 0 && flushed) {
                close();
                turn.releaseBuffers();
                return;
            }
            wire.watch(wantsInput(), (sending && session.output().size() > 0) || (session.isClosing() && !flushed));
        } catch (IOException e) {
            close();
        }
    }

    private void send(Turn turn) throws IOException {
        if (session.output().isAbandoned()) {
            outputQueue.dropMessages();
        }
        boolean full = false;
        for (int writes = 0; hasOutput() && !full && writes < TRANSFERS_PER_TURN; writes++) {
            int sent = wire.write(outputQueue, turn);
            outputQueue.consume(sent);
            engine.stats().writes++;
            engine.stats().bytesOut += sent;
            session.details().bytesOut += sent;
            full = wire.isFull();
            if (full && sent > 0 && session.output().size() > 0) {
                session.details().lastActiveAt = session.now(); // a slow reader is not idle
            }
        }
    }

    private boolean hasOutput() {
        if (refill != null && session.output().size() == 0 && !session.isClosing()) {
            refill.run();
        }
        return session.output().size() > 0;
    }

    /** Takes requests that were read from the socket before it had a session. */
    void unread(Bytes requests) {
        if (makeRoom(requests.length())) {
            pendingEnd = requests.copyTo(pending, pendingEnd);
            resume();
        }
    }

    @Override
    public void feedFrom(Runnable source) {
        refill = source;
    }

    private void close() {
        closed = true;
        engine.sessions().close(session);
        dropBuffers();
        try {
            wire.close();
        } catch (IOException e) {
            engine.log().warning("Error closing " + remoteAddress() + ": " + e.getMessage());
        }
    }

    void everySecond() {
        if (!wire.isEstablished() && ++handshakeSeconds > HANDSHAKE_SECONDS) {
            engine.sessions().close(session);
        }
        if (!pendingWasUsed && pendingInputBytes() == 0 && !running) {
            dropPending();
        }
        pendingWasUsed = false;
    }

    @Override
    public String remoteAddress() {
        return Addresses.format(addresses.remote());
    }

    @Override
    public String localAddress() {
        return Addresses.format(addresses.local());
    }

    @Override
    public boolean isLocal() {
        return addresses.isLocal();
    }

    @Override
    public boolean isUnixSocket() {
        return addresses.isUnixSocket();
    }

    @Override
    public int pendingInputBytes() {
        return pendingEnd - pendingStart;
    }

    @Override
    public int bufferedOutputBytes() {
        return wire.unsentBytes();
    }

    @Override
    public void dropBuffers() {
        outputQueue.dropMessages();
        if (!running) {
            dropPending();
        }
    }

    @Override
    public boolean sharesMessages() {
        return true;
    }

    @Override
    public void sendShared(SharedBytes message, int mark) {
        outputQueue.add(message, mark);
    }

    @Override
    public long sharedBytes() {
        return outputQueue.sharedBytes();
    }

    @Override
    public void needsFlush() {
        if (!flushQueued && !closed) {
            flushQueued = true;
            queue.addUnflushed(this);
            turns.notice(queue);
        }
    }

    @Override
    public void holdOutput(boolean hold) {
        outputHolds += hold ? 1 : -1;
        needsFlush();
    }

    @Override
    public void resume() {
        if (!resumeQueued && (running || pendingInputBytes() > 0)) {
            resumeQueued = true;
            queue.addResumed(this);
            turns.notice(queue);
        }
    }
}
