package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.protocol.Reply;
import dev.cinnabar.toolkit.internal.protocol.ReplyReader;
import dev.cinnabar.toolkit.internal.protocol.RequestWriter;
import dev.cinnabar.toolkit.internal.transport.EventLoop;
import dev.cinnabar.toolkit.internal.transport.Transport;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Carries many threads' calls over one transport, in order, and matches the replies to them.
 *
 * <p>Handing a call to an I/O thread and back costs as much as the round trip, so callers do the I/O themselves. Writing
 * and reading are two roles, and each is held by one thread at a time, outside the lock:
 *
 * <ul>
 *   <li>The <b>writer</b> sends everything that is queued. A caller takes that role if it is free.
 *   <li>The <b>reader</b> waits for bytes and settles every call that they answer. A waiting caller takes that role if it
 *       is free, and the others park. When it leaves, it wakes one of them to go on.
 * </ul>
 *
 * <p>Callers that have been woken but have not yet run will pass through this class in a moment, so new calls stay queued until
 * their callers outnumber those. That makes writes larger as the load grows, and never makes a call wait for another's reply.
 *
 * <p>A caller that is alone {@linkplain BusyPolling polls} before it sleeps. With others about, they have a better use for the
 * core. A virtual thread is the reader only for such a poll.
 *
 * <p>The event loop does what no caller will. It reads for asynchronous calls and virtual threads, finishes writes that
 * did not fit, and watches an idle connection so that its loss is noticed before the next call. While callers are in
 * charge it looks in at every tick, and takes over if nothing has moved.
 */
final class Multiplexer {
    /** So many queued calls leave without waiting for more, which keeps the server busy meanwhile. */
    private static final int FULL_BATCH = 16;

    /** Calls beyond this stay unsent, and so safe to repeat, while the socket is full. */
    private static final int BATCH_BYTES = 128 << 10;

    /** After so many writes in a row, a caller leaves the rest to the event loop. */
    private static final int WRITES_PER_TURN = 4;

    /** After so many waits in a row with no other caller here, a caller is taken to be alone. */
    private static final int LONE_WAITS = 32;

    /** What the calls mean. Its methods run on any caller's thread, so they must not block. */
    interface Handler {
        /** Runs in the writer role. */
        void encode(Call call, RequestWriter out);

        /** Takes a reply that answers no call, and returns whether it was one. */
        default boolean takePush(Reply reply) {
            return false;
        }

        void answered(Call call, Reply reply);

        /** Runs once, with the calls that will get no reply here. */
        void closed(List<Call> unanswered, @Nullable Throwable cause);
    }

    final CompletableFuture<Boolean> whenClosed = new CompletableFuture<>();
    private final Transport transport;
    private final EventLoop loop;
    private final Handler handler;
    private final Runnable serve = this::serve;

    // These belong to the writer.
    private final RequestWriter output = new RequestWriter();
    private final List<Call> batch = new ArrayList<>();

    // These belong to the reader.
    private final BusyPolling polling = new BusyPolling(Runtime.getRuntime().availableProcessors());
    private final ReplyReader input = new ReplyReader();
    private final List<Reply> replies = new ArrayList<>();
    private final List<Call> answered = new ArrayList<>();

    /**
     * It is set under the lock, but the reader clears it outside. So only a thread that takes or holds the role may write
     * it: writing back a value just read could undo the clearing, and then nobody would read again.
     */
    private volatile boolean reading;

    private volatile boolean closed;

    // Guarded by this.
    private final ArrayDeque<Call> queued = new ArrayDeque<>();
    private final ArrayDeque<Call> inFlight = new ArrayDeque<>();
    private boolean writing;
    private boolean socketFull;
    private boolean loopReads = true;
    private int loneWaits;

    /** How many callers have queued calls since the queue was last empty. */
    private int queuedCallers;

    /** Callers that have been woken in this generation, and have not yet run. */
    private int waking;

    private int generation = 1;

    // What the event loop has been told and has seen, also guarded by this.
    private boolean servePending;
    private boolean watchingReads;
    private boolean ticking;
    private boolean readSinceTick;
    private boolean wroteSinceTick;

    Multiplexer(Transport transport, EventLoop loop, Handler handler) {
        this.transport = transport;
        this.loop = loop;
        this.handler = handler;
    }

    void start() throws IOException {
        transport.attach(loop, this::onReady);
        loop.execute(serve);
    }

    /** What became of a call that was offered. */
    enum Admission {
        QUEUED,
        FULL,
        CLOSED
    }

    /** Queues a call, unless {@code limit} calls await replies. If it has a waiter, that thread sees to the rest. */
    Admission send(Call call, int limit) {
        synchronized (this) {
            if (closed) {
                return Admission.CLOSED;
            }
            if (queued.size() + inFlight.size() >= limit) {
                return Admission.FULL;
            }
            Call previous = queued.peekLast();
            if (previous == null) {
                queuedCallers = 1;
            } else if (!Objects.equals(previous.waiter(), call.waiter())) {
                queuedCallers++;
            }
            queued.add(call);
            call.carrier = this;
        }
        if (!call.alertWaiter()) {
            proceedUnattended();
        }
        return Admission.QUEUED;
    }

    /** Keeps calls moving that no thread waits for. It does not block. */
    void proceedUnattended() {
        // In a burst, only the first call is written at once. The event loop sends the others together.
        proceed(!transport.isInProcess() && !loop.isCurrentThread(), true);
    }

    /** Waits until the call has left this connection or its time is up, and returns whether an interrupt was cleared. */
    boolean await(Call call) {
        boolean mayBlock = mayBlock(Thread.currentThread());
        boolean interrupted = false;
        boolean overdue = false;
        while (true) {
            boolean read;
            boolean write;
            boolean alertLoop;
            boolean poll;
            synchronized (this) {
                resumed(call);
                if (call.carrier != this || call.isSettled() || overdue) {
                    if (queued.isEmpty() && inFlight.isEmpty()) {
                        return interrupted;
                    }
                    break;
                }
                // An event loop that has replies to wait for keeps the role, which saves telling it twice.
                boolean roleIsFree = !reading && (!loopReads || inFlight.isEmpty());
                loneWaits = roleIsFree && waking == 0 ? Math.min(LONE_WAITS, loneWaits + 1) : 0;
                poll = loneWaits == LONE_WAITS && polling.isDue();
                read = roleIsFree && (mayBlock || poll);
                if (read) {
                    reading = true;
                    loopReads = false;
                } else {
                    call.parkedAt = this;
                    loopReads |= !reading;
                }
                write = takeBatch();
                alertLoop = needsLoop();
            }
            interrupted |= Thread.interrupted();
            act(write, alertLoop);
            if (read) {
                read(mayBlock ? call : null, poll);
            } else if (call.carrier == this && call.wokenIn == 0 && !call.isSettled()) {
                // Checked again, since the write may have ended the call, or waited for a lock and used up a wake-up.
                LockSupport.parkNanos(this, call.remainingNanos());
            }
            overdue = !call.isSettled() && call.remainingNanos() <= 0;
        }
        proceed(true, false);
        return interrupted;
    }

    /** On Java 21 a virtual thread that waits on a selector holds its carrier. */
    private boolean mayBlock(Thread thread) {
        return transport.isInProcess() || !Threads.isVirtual(thread);
    }

    private void resumed(Call call) {
        if (call.parkedAt == this) {
            call.parkedAt = null;
            if (call.wokenIn == generation) {
                waking--;
            }
            call.wokenIn = 0;
        }
    }

    /** Counts the call's waiter as woken if it is parked here, and returns it then, to be unparked outside the lock. */
    private @Nullable Thread wake(Call call) {
        if (call.parkedAt != this) {
            return null;
        }
        if (call.wokenIn == 0) {
            call.wokenIn = generation;
            waking++;
        }
        return call.waiter();
    }

    /** Sees to it that what is queued gets written and that somebody reads. */
    private void proceed(boolean mayWrite, boolean onlyIfIdle) {
        boolean write;
        boolean alertLoop;
        Thread nextReader = null;
        synchronized (this) {
            write = mayWrite && (!onlyIfIdle || inFlight.isEmpty()) && takeBatch();
            if (!reading && !loopReads && waking == 0) {
                nextReader = chooseReader(queued);
                if (nextReader == null && !loopReads) {
                    nextReader = chooseReader(inFlight);
                }
            }
            alertLoop = needsLoop();
        }
        act(write, alertLoop);
        LockSupport.unpark(nextReader);
    }

    /** Prefers the latest call's waiter, which stays longest. One that is not parked will come by itself. */
    private @Nullable Thread chooseReader(ArrayDeque<Call> calls) {
        for (Iterator<Call> latestFirst = calls.descendingIterator(); latestFirst.hasNext(); ) {
            Call call = latestFirst.next();
            Thread waiter = call.waiter();
            if (waiter == null || !mayBlock(waiter)) {
                loopReads = true;
                return null;
            }
            if (call.parkedAt == this) {
                return wake(call);
            }
        }
        return null;
    }

    private boolean canWrite() {
        return !writing && !socketFull && !queued.isEmpty() && (queuedCallers > waking || queued.size() >= FULL_BATCH);
    }

    /** Takes the writer role if there is something to write now, and returns whether it did. */
    private boolean takeBatch() {
        if (!canWrite()) {
            return false;
        }
        for (long size = 0; size < BATCH_BYTES && !queued.isEmpty(); ) {
            Call call = queued.remove();
            if (call.markSent()) {
                inFlight.add(call);
                batch.add(call);
                size += call.request.sizeBound();
            }
        }
        writing = true;
        wroteSinceTick = true;
        return true;
    }

    /** Returns whether the caller must post {@link #serve}. */
    private boolean needsLoop() {
        if (servePending || closed) {
            return false;
        }
        servePending = canWrite() || loopReads != watchingReads || (!ticking && needsTicks());
        return servePending;
    }

    private boolean needsTicks() {
        return !loopReads || waking > 0;
    }

    private void act(boolean write, boolean alertLoop) {
        if (write) {
            write();
        }
        if (alertLoop) {
            loop.execute(serve);
        }
    }

    /** Runs in the writer role, and gives it up. */
    private void write() {
        for (int turn = 1; ; turn++) {
            boolean flushed;
            try {
                for (int at = 0; at < batch.size(); at++) {
                    handler.encode(batch.get(at), output);
                }
                batch.clear();
                flushed = output.flush(transport);
            } catch (Throwable e) { // Even after an Error, half a request may have left.
                close(e);
                return;
            }
            synchronized (this) {
                writing = false;
                socketFull = !flushed;
                if (turn < WRITES_PER_TURN && takeBatch()) {
                    continue;
                }
                if (flushed && !needsLoop()) {
                    return;
                }
            }
            loop.execute(serve);
            return;
        }
    }

    /**
     * Runs in the reader role, and gives it up before it wakes anyone, since a woken thread may take this one's core.
     *
     * @param awaited the call until whose deadline it may block, if any
     */
    private void read(@Nullable Call awaited, boolean poll) {
        List<Thread> woken = new ArrayList<>(0);
        try {
            boolean ready = transport.poll(poll ? BusyPolling.LIMIT_NANOS : 0);
            if (poll) {
                polling.record(ready);
            }
            if (!ready && awaited != null) {
                transport.awaitReadable(awaited.remainingNanos());
            }
            do {
                input.fill(transport);
                for (Reply reply = input.next(); reply != null; reply = input.next()) {
                    if (!handler.takePush(reply)) {
                        replies.add(reply);
                    }
                }
                deliver(woken);
            } while (transport.hasBufferedInput());
        } catch (Throwable e) { // Even after an Error, replies may no longer line up with their calls.
            close(e);
        } finally {
            reading = false;
            for (int at = 0; at < woken.size(); at++) {
                LockSupport.unpark(woken.get(at));
            }
        }
    }

    private void deliver(List<Thread> woken) throws ProtocolException {
        synchronized (this) {
            readSinceTick = true;
            while (answered.size() < replies.size() && !inFlight.isEmpty()) {
                Call call = inFlight.remove();
                call.carrier = null;
                answered.add(call);
                Thread waiter = wake(call);
                if (waiter != null) {
                    woken.add(waiter);
                }
            }
        }
        int count = answered.size();
        Reply unasked = replies.size() > count ? replies.get(count) : null;
        try {
            for (int at = 0; at < count; at++) {
                handler.answered(answered.get(at), replies.get(at));
            }
        } finally {
            answered.clear();
            replies.clear();
        }
        if (unasked != null) {
            throw new ProtocolException(
                    "The server sent " + (unasked.error() == null ? "a reply" : unasked) + " unasked");
        }
    }

    /** Runs on the event loop when the transport has an event. */
    private void onReady() {
        boolean read;
        boolean write;
        synchronized (this) {
            read = loopReads && !reading && !closed;
            if (read) {
                reading = true;
            }
            write = socketFull && !closed;
            if (write) {
                socketFull = false;
                writing = true;
            }
        }
        if (write) {
            write();
        }
        if (read) {
            read(null, false);
        }
        serve();
    }

    /** Runs on the event loop, which writes what was left to it and brings its interests up to date. */
    private void serve() {
        boolean write;
        boolean reads;
        boolean writes;
        boolean startTicking;
        synchronized (this) {
            if (closed) {
                return;
            }
            servePending = false;
            write = takeBatch();
            watchingReads = loopReads;
            reads = loopReads;
            writes = socketFull;
            startTicking = !ticking && needsTicks();
            ticking |= startTicking;
        }
        transport.watch(reads, writes);
        if (startTicking) {
            loop.atNextTick(this::tick);
        }
        if (write) {
            write();
        }
    }

    /** Takes over from callers that have left, or that the scheduler is slow to run. */
    private void tick() {
        synchronized (this) {
            boolean readerGone = !loopReads && !reading && !readSinceTick;
            if (readerGone || !wroteSinceTick) {
                waking = 0;
                generation = generation % Integer.MAX_VALUE + 1;
            }
            loopReads |= readerGone;
            readSinceTick = false;
            wroteSinceTick = false;
            ticking = false;
        }
        serve();
    }

    boolean isClosed() {
        return closed;
    }

    void close(@Nullable Throwable cause) {
        List<Call> unanswered = new ArrayList<>();
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            unanswered.addAll(inFlight);
            unanswered.addAll(queued);
            inFlight.clear();
            queued.clear();
            unanswered.forEach(call -> call.carrier = null);
        }
        transport.close();
        handler.closed(unanswered, cause);
        whenClosed.complete(true);
    }
}
