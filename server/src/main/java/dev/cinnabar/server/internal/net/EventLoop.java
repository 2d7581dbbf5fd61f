package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.resp.BufferPool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** The engine thread's loop: poll, execute, do the server's own work, commit, send replies. */
public final class EventLoop implements Scheduler.Loop {
    /** What is attached to a selection key. */
    public interface Ready {
        void onReady(SelectionKey key, Turn turn);
    }

    private static final int EARLY_OUTPUT_BYTES = 16 * 1024;

    private final Engine engine;
    private final BufferPool buffers = new BufferPool();
    private final Selector selector;
    private final List<Turn> turns = new ArrayList<>();
    private final ArrayDeque<Connection> unflushed = new ArrayDeque<>();
    private final ArrayDeque<Connection> resumed = new ArrayDeque<>();
    private int depth;

    public EventLoop(Engine engine) {
        this.engine = engine;
        try {
            this.selector = Selector.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        engine.scheduler().attach(this);
        engine.scheduler().everySecond(this::trimBuffers);
        engine.lifecycle().onClose(this::close);
    }

    public Selector selector() {
        return selector;
    }

    /** Runs until the server is shut down. */
    public void run() {
        Turn turn = turn();
        long idleNanos = 0;
        depth++;
        while (!engine.lifecycle().isStopping()) {
            try {
                idleNanos = take(turn, idleNanos);
            } catch (OutOfMemoryError e) {
                // The host application may have filled the heap for a moment. The next turn does what this one left.
                engine.log().failure("Error between requests", e);
                idleNanos = 0;
            }
        }
    }

    /** Returns the nanoseconds for which the next turn may wait. */
    private long take(Turn turn, long idleNanos) {
        turn.poll(selector, resumed.isEmpty() ? idleNanos : 0);
        runResumed(turn);
        long ranRequests = System.nanoTime();
        long untilDue = engine.runDue(ranRequests);
        long didOwnWork = System.nanoTime();
        boolean wrote = engine.hasUncommittedWrites();
        engine.commit();
        long committed = wrote ? System.nanoTime() : didOwnWork;
        flush(turn);
        engine.stats().loop.count(turn.wokeAt, ranRequests, didOwnWork, committed, System.nanoTime());
        return untilDue;
    }

    @Override
    public void serveOthers() {
        Turn turn = turn();
        depth++;
        try {
            turn.poll(selector, 0);
            runResumed(turn);
            engine.commit();
            flush(turn);
        } finally {
            depth--;
        }
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    /** Replicas go first, so that a write has normally left for them by the time that its client hears of it. */
    void needsFlush(Connection connection) {
        if (connection.session().kind() == Session.Kind.REPLICA) {
            unflushed.addFirst(connection);
        } else {
            unflushed.add(connection);
        }
    }

    /** Large replies leave while they are still in the CPU's cache, unless writes wait to be committed together. */
    void sendEarlyIfMuch(Connection connection, Turn turn) {
        if (connection.session().output().size() >= EARLY_OUTPUT_BYTES && !engine.hasUncommittedWrites()) {
            engine.commit();
            flush(turn);
        }
    }

    BufferPool buffers() {
        return buffers;
    }

    void resume(Connection connection) {
        resumed.add(connection);
    }

    /** A busy script is still using the buffers of its own turn, so each depth has its own. */
    private Turn turn() {
        if (depth == turns.size()) {
            turns.add(new Turn(engine));
        }
        return turns.get(depth);
    }

    private void runResumed(Turn turn) {
        for (int left = resumed.size(); left > 0 && !resumed.isEmpty(); left--) {
            Connection connection = resumed.remove();
            connection.runPending(turn);
            sendEarlyIfMuch(connection, turn);
        }
    }

    private void flush(Turn turn) {
        while (!unflushed.isEmpty()) {
            unflushed.remove().flush(turn);
        }
    }

    private void trimBuffers() {
        for (SelectionKey key : selector.keys()) {
            if (key.attachment() instanceof Connection connection) {
                connection.everySecond();
            }
        }
        turns.forEach(Turn::releaseBuffers);
        buffers.trim();
    }

    private void close() {
        try (selector) {
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
