package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Prefetcher;
import dev.cinnabar.server.internal.engine.Scheduler;
import dev.cinnabar.server.internal.engine.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The server thread's loop: poll, execute, do the server's own work, commit, send replies. It holds the engine except while it
 * polls, which is when other threads take their {@link Turns}.
 */
public final class EventLoop implements Scheduler.Loop, WorkQueue.Owner {
    /** What is attached to a selection key. */
    public interface Ready {
        void onReady(SelectionKey key, Turn turn);
    }

    /**
     * The poll time-out while another thread runs a long request. It is short, because the server's own work waits for
     * that request to end.
     */
    private static final long NESTED_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final Selector selector;
    private final Turns turns;
    private final InProcessClients callers;
    private final IoThreads ioThreads;

    public EventLoop(Engine engine) {
        this.engine = engine;
        try {
            this.selector = Selector.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        turns = new Turns(engine, this);
        callers = new InProcessClients(turns);
        ioThreads = new IoThreads(turns);
        engine.scheduler().attach(this);
        engine.scheduler().everySecond(this::trimBuffers);
        engine.lifecycle().onClose(this::close);
    }

    Selector selector() {
        return selector;
    }

    Turns turns() {
        return turns;
    }

    WorkQueue queue() {
        return turns.loopQueue;
    }

    InProcessClients callers() {
        return callers;
    }

    /** Gives an accepted socket a session, and a thread that serves it. */
    Connection adopt(Transport transport) throws IOException {
        IoThread thread = ioThreads.leastBusy();
        return thread == null ? new LoopWire(this, transport).connection() : thread.adopt(transport);
    }

    /** Runs until the server is shut down. */
    public void run() {
        Poll poll = new Poll(selector);
        long idleNanos = 0;
        while (turns.takesRequests()) {
            try {
                idleNanos = take(poll, idleNanos);
            } catch (OutOfMemoryError e) {
                // The host application may have filled the heap for a moment. The next turn does what this one left.
                engine.log().failure("Error between requests", e);
                idleNanos = 0;
            }
        }
        ioThreads.stop();
    }

    /** Returns the nanoseconds for which the next turn may wait. */
    private long take(Poll poll, long idleNanos) {
        long timeoutNanos = turns.leaveAsLoop(idleNanos);
        List<SelectionKey> ready;
        try {
            ready = poll.select(timeoutNanos);
        } finally {
            turns.enterAsLoop();
        }
        turns.rethrowFailure();
        long woke = System.nanoTime();
        Turn turn = turns.begin(ready.size());
        if (!turns.takesRequests()) {
            turns.commitAndFlush(turn); // another thread has shut the server down
            return 0;
        }
        runRequests(ready, turn);
        if (turns.isNested()) {
            turns.commitAndFlush(turn);
            return NESTED_IDLE_NANOS;
        }
        long ranRequests = System.nanoTime();
        long untilDue = engine.runDue(ranRequests);
        long didOwnWork = System.nanoTime();
        boolean wrote = engine.hasUncommittedWrites();
        engine.commit();
        long committed = wrote ? System.nanoTime() : didOwnWork;
        turns.flush(turn);
        engine.stats().loop.count(woke, ranRequests, didOwnWork, committed, System.nanoTime());
        return untilDue;
    }

    private void runRequests(List<SelectionKey> ready, Turn turn) {
        for (int i = 0; i < ready.size(); i++) {
            SelectionKey key = ready.get(i);
            if (key.isValid()) {
                ((Ready) key.attachment()).onReady(key, turn);
            }
            if ((i + 1) % Prefetcher.MAX_REQUESTS == 0) {
                // With thousands ready, each group is answered while its sessions and sockets are still in the CPU's
                // cache.
                turn.prefetcher.prefetch();
                turns.loopQueue.runResumed(turn);
                turns.sendEarly(turn);
            }
        }
        callers.serveHandedOver(turn);
        turn.prefetcher.prefetch();
        turns.loopQueue.runResumed(turn);
        turns.callerQueue.runResumed(turn);
    }

    @Override
    public void serveOthers() {
        turns.serveOthers();
    }

    @Override
    public void serveWhileBusy() {
        List<SelectionKey> ready = new Poll(selector).select(0);
        Turn turn = turns.begin(ready.size());
        runRequests(ready, turn);
        turns.commitAndFlush(turn);
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    /** Makes a change to a selection key count at once, even if the loop is polling. */
    void keysChanged() {
        if (!turns.isHeldByLoop()) {
            wakeUp();
        }
    }

    private void trimBuffers() {
        for (Session session : engine.sessions().all()) {
            if (session.link() instanceof Connection connection) {
                connection.everySecond();
            }
        }
        turns.trimBuffers();
    }

    private void close() {
        turns.end();
        callers.close();
        ioThreads.stop();
        closeAll(selector);
    }

    static void closeAll(Selector selector) {
        try (selector) {
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
