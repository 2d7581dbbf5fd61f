package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.base.resp.BufferPool;
import dev.cinnabar.server.internal.engine.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads take turns at the engine: the loop, the I/O threads, and callers in the same JVM. In its turn a thread runs its own
 * connections' requests, commits, and only then flushes their replies. Work that it makes for another thread's connection, such as
 * a published message, goes into that thread's {@link WorkQueue}, and it wakes that thread as it leaves.
 *
 * <p>A long script or a load lets others take turns in the middle of its own. Those are <em>nested</em>: a gate refuses whatever
 * could disturb the long request, the server's own work waits, and each depth has its own buffers.
 *
 * <p>Except for those that enter, all methods are for the thread that holds the engine.
 */
final class Turns {
    private static final int EARLY_OUTPUT_BYTES = 16 * 1024;

    final Engine engine;
    final BufferPool buffers = new BufferPool();
    final WorkQueue loopQueue;
    /** The in-process connections. Any thread may flush them, and the loop does what callers leave undone. */
    final WorkQueue callerQueue;

    private final EngineLock lock = new EngineLock();
    private final List<Turn> byDepth = new ArrayList<>();
    private int depth;
    private WorkQueue holder;
    private @Nullable WorkQueue firstListed;
    private boolean loopSleeps;
    private long loopWakesAtMillis;
    private boolean ended;
    private @Nullable Throwable failure;

    Turns(Engine engine, WorkQueue.Owner loop) {
        this.engine = engine;
        loopQueue = new WorkQueue(loop);
        holder = loopQueue;
        callerQueue = new WorkQueue(new WorkQueue.Owner() {
            @Override
            public void wakeUp() {
                loop.wakeUp();
            }

            @Override
            public void serveWhileBusy() {} // a caller brings only its own requests
        });
    }

    void enterAsLoop() {
        lock.lockInOrder();
        loopSleeps = false;
        hold(loopQueue);
    }

    void enter(WorkQueue own) {
        lock.lock();
        hold(own);
    }

    boolean tryEnterAsCaller(long nanos) {
        boolean entered = lock.tryLock(nanos);
        if (entered) {
            hold(callerQueue);
            engine.callerThread().setActive(true);
        }
        return entered;
    }

    private void hold(WorkQueue own) {
        if (holder != own) { // storing a reference costs the collector's barrier
            holder = own;
        }
    }

    /** Returns the nanoseconds for which the loop may sleep: {@code idleNanos}, or none if it has work. */
    long leaveAsLoop(long idleNanos) {
        long nanos = loopQueue.hasWork() || callerQueue.hasWork() ? 0 : idleNanos;
        loopWakesAtMillis = engine.nowMillis() + TimeUnit.NANOSECONDS.toMillis(nanos);
        loopSleeps = nanos > 0;
        leave();
        return nanos;
    }

    void leave() {
        try {
            engine.callerThread().setActive(false);
            while (firstListed != null) {
                WorkQueue queue = firstListed;
                firstListed = queue.nextListed;
                queue.listed = false;
                queue.owner.wakeUp();
            }
            if (loopSleeps && holder != loopQueue && loopIsNeeded()) {
                loopSleeps = false;
                loopQueue.owner.wakeUp();
            }
        } finally {
            lock.unlock();
        }
    }

    private boolean loopIsNeeded() {
        return loopQueue.hasWork()
                || callerQueue.hasWork()
                || failure != null
                || engine.hasWorkBefore(loopWakesAtMillis);
    }

    /** Records that a queue has work, so that its thread is woken when this turn ends. */
    void notice(WorkQueue queue) {
        if (queue != holder && queue != loopQueue && queue != callerQueue && !queue.listed) {
            queue.listed = true;
            queue.nextListed = firstListed;
            firstListed = queue;
        }
    }

    /** The buffers for a turn that starts now. */
    Turn begin(int readyConnections) {
        while (byDepth.size() <= depth) {
            byDepth.add(new Turn(engine));
        }
        Turn turn = byDepth.get(depth);
        turn.readyConnections = readyConnections;
        return turn;
    }

    /** Sends the holder's replies. Call it only right after a commit. */
    void flush(Turn turn) {
        holder.flush(turn);
        callerQueue.flush(turn);
    }

    /** A caller leaves a commit that waits for the disk to the loop, where one sync then serves many callers. */
    void commitAndFlush(Turn turn) {
        if (!engine.callerThread().isActive() || !engine.commitWaitsForDisk()) {
            engine.commit();
            flush(turn);
        }
    }

    /** Large replies leave while they are still in the CPU's cache. */
    void sendEarlyIfMuch(Connection connection, Turn turn) {
        if (connection.session().unsentBytes() >= EARLY_OUTPUT_BYTES) {
            sendEarly(turn);
        }
    }

    /** Sends the replies so far, unless writes wait to be committed together. */
    void sendEarly(Turn turn) {
        if (!engine.hasUncommittedWrites()) {
            commitAndFlush(turn);
        }
    }

    /** Gives the holder's other connections a nested turn, and then each thread that is waiting. */
    void serveOthers() {
        WorkQueue own = holder;
        boolean onCallerThread = engine.callerThread().isActive();
        int ownDepth = ++depth;
        try {
            own.owner.serveWhileBusy();
            do {
                leave();
                lock.lockInOrder();
                hold(own);
            } while (depth != ownDepth); // a request that began meanwhile and is long too must end first
        } finally {
            depth--;
            engine.callerThread().setActive(onCallerThread);
        }
    }

    boolean isHeldByLoop() {
        return holder == loopQueue;
    }

    boolean isNested() {
        return depth > 0;
    }

    /** Whether requests may run. A server that is stopping still answers them until its long request has ended. */
    boolean takesRequests() {
        return !ended && (isNested() || !engine.lifecycle().isStopping());
    }

    /** After this nobody may touch the engine, even with the lock. */
    void end() {
        ended = true;
    }

    boolean hasEnded() {
        return ended;
    }

    /**
     * Handles what another thread's turn has thrown, as the loop would: anything but a lack of memory stops the server.
     */
    void failed(Throwable cause) {
        if (cause instanceof OutOfMemoryError) {
            engine.log().failure("Error between requests", cause);
        } else if (failure == null) {
            failure = cause;
        }
    }

    void rethrowFailure() {
        if (failure != null) {
            throw new IllegalStateException("another thread failed in the engine", failure);
        }
    }

    void trimBuffers() {
        byDepth.forEach(Turn::releaseBuffers);
        buffers.trim();
    }
}
