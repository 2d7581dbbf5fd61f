package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.CallerThread;
import dev.cinnabar.server.internal.engine.Engine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A thread that serves some of the sockets. It reads all that are ready into one buffer, takes the engine once to run their requests
 * and copy the replies into another, and writes those after it has left. So its system calls and TLS overlap other threads' turns.
 */
final class IoThread implements WorkQueue.Owner {
    private static final int BUFFER_BYTES = 2 * Turn.TRANSFER_BYTES;
    private static final long IDLE_NANOS = TimeUnit.HOURS.toNanos(1);

    /** What the wires have read since the last turn, one after the other. */
    final ByteBuffer input = ByteBuffer.allocateDirect(BUFFER_BYTES);
    /** What they have to write after this turn. */
    final ByteBuffer output = ByteBuffer.allocateDirect(BUFFER_BYTES);
    /** A second view of {@link #input}, for handing out one wire's part. */
    final ByteBuffer inputView = input.duplicate();

    final ByteBuffer outputView = output.duplicate();
    /** The wires that have something to tell their connections. */
    final ArrayDeque<ThreadWire> awaitingTurn = new ArrayDeque<>();
    /** The wires that have a part of {@link #output}. */
    final ArrayDeque<ThreadWire> writing = new ArrayDeque<>();
    /** The other wires whose connections were flushed in this turn. */
    final ArrayDeque<ThreadWire> sending = new ArrayDeque<>();

    final WorkQueue queue = new WorkQueue(this);
    final Turns turns;
    final Selector selector;

    private final Engine engine;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private boolean hasWork;
    private boolean stopped;

    IoThread(Turns turns, int number) throws IOException {
        this.turns = turns;
        engine = turns.engine;
        selector = Selector.open();
        Thread thread = new Thread(null, this::run, "cinnabar-io-thread-" + number, CallerThread.SERVER_STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
    }

    /** Called by the loop, which holds the engine. */
    Connection adopt(Transport transport) throws IOException {
        Connection connection = new ThreadWire(this, transport).connection();
        connection.needsFlush(); // which has this thread start to read
        return connection;
    }

    int connections() {
        return selector.keys().size();
    }

    void awaitEnd() {
        ended.join();
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    private void run() {
        Poll poll = new Poll(selector);
        try {
            while (!stopped) {
                try {
                    serve(poll.select(hasWork || !awaitingTurn.isEmpty() ? 0 : IDLE_NANOS));
                } catch (RuntimeException | Error e) {
                    report(e);
                }
            }
            EventLoop.closeAll(selector);
        } finally {
            ended.complete(null);
        }
    }

    private void report(Throwable failure) {
        turns.enter(queue);
        try {
            turns.failed(failure);
            hasWork = true;
            stopped = !(failure instanceof OutOfMemoryError);
        } finally {
            turns.leave();
        }
    }

    private void serve(List<SelectionKey> ready) {
        for (int i = 0; i < ready.size() && !stopped; i++) {
            if (!hasRoomToRead()) {
                takeTurn();
            }
            transfer(ready.get(i));
        }
        takeTurn();
    }

    private boolean hasRoomToRead() {
        return input.remaining() >= Turn.TRANSFER_BYTES;
    }

    private static void transfer(SelectionKey key) {
        if (key.isValid()) {
            ((ThreadWire) key.attachment()).onReady(key.readyOps());
        }
    }

    private void takeTurn() {
        turns.enter(queue);
        try {
            if (turns.takesRequests()) {
                long entered = System.nanoTime();
                Turn turn = runRequests();
                long ranRequests = System.nanoTime();
                boolean wrote = engine.hasUncommittedWrites();
                engine.commit();
                long committed = wrote ? System.nanoTime() : ranRequests;
                turns.flush(turn);
                engine.stats().loop.count(entered, ranRequests, ranRequests, committed, System.nanoTime());
            } else if (!turns.hasEnded()) {
                turns.commitAndFlush(turns.begin(0));
            }
            stopped = !turns.takesRequests();
            hasWork = queue.hasWork();
        } finally {
            turns.leave();
        }
        send();
    }

    private Turn runRequests() {
        Turn turn = turns.begin(awaitingTurn.size());
        while (!awaitingTurn.isEmpty()) {
            awaitingTurn.remove().deliver(turn);
        }
        input.clear();
        turn.prefetcher.prefetch();
        queue.runResumed(turn);
        return turn;
    }

    /** Wires that found the output buffer full go first, so that they are ahead of those that filled it in the next turn. */
    private void send() {
        while (!sending.isEmpty()) {
            sending.remove().send();
        }
        while (!writing.isEmpty()) {
            writing.remove().send();
        }
        output.clear();
    }

    @Override
    public void serveWhileBusy() {
        for (SelectionKey key : new Poll(selector).select(0)) {
            if (hasRoomToRead()) {
                transfer(key);
            }
        }
        turns.commitAndFlush(runRequests());
        send();
    }
}
