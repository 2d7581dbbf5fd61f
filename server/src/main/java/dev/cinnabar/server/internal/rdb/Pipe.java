package dev.cinnabar.server.internal.rdb;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.engine.Scheduler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Carries a snapshot's bytes from the engine thread to its receivers, on a thread of its own. */
final class Pipe implements RdbOutput.Drain {
    static final int BLOCK_BYTES = 64 * 1024;
    /** The walk waits while this much is queued, and goes on at half. */
    static final int FULL_BYTES = 2 << 20;

    private static final Block LAST = new Block(new Bytes(), false);

    /** Encoded bytes, or a string that is still to be encoded. */
    record Block(Bytes bytes, boolean isString, @Nullable BorrowedString borrowed) {
        Block(Bytes bytes, boolean isString) {
            this(bytes, isString, null);
        }

        @SuppressWarnings("ReferenceEquality") // An empty block is equal to it.
        boolean isLast() {
            return this == LAST;
        }

        int footprint() {
            return bytes.array().length;
        }
    }

    private final BlockingQueue<Block> queue = new LinkedBlockingQueue<>();
    private final BlockingQueue<byte[]> spare = new ArrayBlockingQueue<>(FULL_BYTES / BLOCK_BYTES * 2);
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicBoolean awaited = new AtomicBoolean();
    private final List<Receiver> receivers;
    private final Scheduler scheduler;
    private final Runnable onGrowth;
    private final Runnable onRoom;
    private @Nullable Thread thread;
    private volatile boolean failed;
    private int largestBlock;

    /** Both callbacks run on the engine thread; {@code onRoom} only after {@link #isFull} has said yes. */
    Pipe(List<Receiver> receivers, Scheduler scheduler, Runnable onGrowth, Runnable onRoom) {
        this.receivers = new CopyOnWriteArrayList<>(receivers);
        this.scheduler = scheduler;
        this.onGrowth = onGrowth;
        this.onRoom = onRoom;
    }

    /** Starts the thread. {@code onEnd} runs on the engine thread once all receivers have been told their result. */
    void start(Layout layout, boolean compresses, Runnable onEnd) {
        thread = new Thread(
                () -> {
                    List<Receiver> complete = run(layout, compresses);
                    // Both happen in one task, so that a receiver that is told of success can request the next snapshot
                    // at once.
                    scheduler.post(() -> {
                        complete.forEach(receiver -> tell(receiver, null));
                        onEnd.run();
                    });
                },
                "cinnabar-snapshot");
        thread.setDaemon(true);
        thread.start();
    }

    /** Those that have neither ended nor been cancelled. */
    List<Receiver> receivers() {
        return receivers;
    }

    /** Whether nobody is left to take the bytes. */
    boolean isUnwanted() {
        return failed || receivers.isEmpty();
    }

    long queuedBytes() {
        return queuedBytes.get();
    }

    boolean isFull() {
        if (queuedBytes.get() < FULL_BYTES) {
            return false;
        }
        awaited.set(true);
        return queuedBytes.get() >= FULL_BYTES; // the thread may have emptied the queue before it saw the flag
    }

    /** The bytes that are queued, but for the largest piece: holding back writes would not make that any smaller. */
    long backlogBytes() {
        return queuedBytes.get() - largestBlock;
    }

    void put(Block block) {
        largestBlock = queuedBytes.get() < FULL_BYTES ? block.footprint() : Math.max(largestBlock, block.footprint());
        queuedBytes.addAndGet(block.footprint());
        queue.add(block);
        onGrowth.run();
    }

    /** Nothing more will come. */
    void end() {
        queue.add(LAST);
    }

    /** Ends every receiver with a failure of the engine's side. */
    void fail(IOException failure) {
        failed = true;
        receivers.forEach(receiver -> report(receiver, failure));
    }

    void close() {
        receivers.clear();
        if (thread != null) {
            thread.interrupt();
            try {
                thread.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public byte[] exchange(byte[] filled, int length, int wanted) {
        byte[] next = spare.poll();
        next = next == null ? new byte[BLOCK_BYTES] : next;
        put(new Block(new Bytes(filled, 0, length), false));
        return next;
    }

    @Override
    public void longString(Bytes text) {
        put(new Block(text.copy(), true));
    }

    /** Returns the receivers that got everything. */
    private List<Receiver> run(Layout layout, boolean compresses) {
        List<Receiver> sound = new ArrayList<>(receivers);
        Encoder encoder = new Encoder(compresses, bytes -> sound.removeIf(receiver -> !deliver(receiver, bytes)));
        try {
            for (Block block = queue.take(); !block.isLast(); block = queue.take()) {
                try {
                    if (block.borrowed != null) {
                        encoder.longString(block.borrowed);
                    } else if (block.isString) {
                        encoder.longString(block.bytes);
                    } else {
                        encoder.raw(block.bytes);
                    }
                } catch (RuntimeException | OutOfMemoryError e) {
                    sound.forEach(receiver -> report(receiver, new IOException(e.toString(), e)));
                    sound.clear();
                }
                release(block);
            }
        } catch (InterruptedException closing) {
            return List.of();
        }
        encoder.finish(layout);
        sound.removeIf(receiver -> !deliver(receiver, null));
        return sound;
    }

    /** Hands over bytes, or with null the end. Returns whether the receiver is still to be served. */
    private boolean deliver(Receiver receiver, @Nullable Bytes bytes) {
        if (failed || !receivers.contains(receiver)) {
            return false;
        }
        try {
            if (bytes == null) {
                receiver.finish();
            } else {
                receiver.write(bytes);
            }
            return true;
        } catch (IOException | RuntimeException e) {
            report(receiver, e instanceof IOException failure ? failure : new IOException(e.toString(), e));
            return false;
        }
    }

    private void report(Receiver receiver, IOException failure) {
        scheduler.post(() -> tell(receiver, failure));
    }

    private void tell(Receiver receiver, @Nullable IOException failure) {
        if (receivers.remove(receiver)) {
            receiver.ended(failure);
        }
    }

    private void release(Block block) {
        if (block.footprint() == BLOCK_BYTES) {
            spare.offer(block.bytes.array());
        }
        if (queuedBytes.addAndGet(-block.footprint()) <= FULL_BYTES / 2 && awaited.getAndSet(false)) {
            scheduler.post(onRoom);
        }
    }
}
