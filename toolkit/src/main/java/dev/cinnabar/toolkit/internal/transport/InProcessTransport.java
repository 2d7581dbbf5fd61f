package dev.cinnabar.toolkit.internal.transport;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A channel to a server in this JVM; see {@link dev.cinnabar.toolkit.CinnabarBuilder#inProcess}. */
public final class InProcessTransport implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(InProcessTransport.class);

    private final AtomicBoolean eventPending = new AtomicBoolean();
    private final ByteChannel channel;
    private volatile boolean readable;
    private volatile @Nullable Thread waiting;
    private volatile boolean watched;
    private volatile Runnable postEvent = () -> {};
    private boolean watchingWrites;

    public InProcessTransport(Function<Runnable, ByteChannel> channels) {
        channel = channels.apply(this::signal);
    }

    private void signal() {
        readable = true;
        LockSupport.unpark(waiting);
        if (watched) {
            postEvent.run();
        }
    }

    @Override
    public void read(ByteBuffer into) throws IOException {
        readable = false;
        if (channel.read(into) < 0) {
            throw new EOFException("The server closed the connection");
        }
        if (!into.hasRemaining()) {
            signal(); // There may be more.
        }
    }

    @Override
    public boolean hasBufferedInput() {
        return false;
    }

    @Override
    public boolean write(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            if (channel.write(bytes) == 0) {
                return false;
            }
        }
        return true;
    }

    @Override
    public boolean poll(long nanos) {
        return readable;
    }

    @Override
    public void awaitReadable(long nanos) {
        waiting = Thread.currentThread();
        if (!readable) {
            LockSupport.parkNanos(this, nanos);
        }
        waiting = null;
    }

    @Override
    public void attach(EventLoop loop, Runnable onReady) {
        Runnable event = () -> {
            eventPending.set(false);
            onReady.run();
        };
        postEvent = () -> {
            if (eventPending.compareAndSet(false, true)) {
                loop.execute(event);
            }
        };
    }

    @Override
    public void watch(boolean reads, boolean writes) {
        watched = reads || writes;
        // The signal may have come while nobody was watching.
        if ((reads && readable) || (writes && !watchingWrites)) {
            postEvent.run();
        }
        watchingWrites = writes;
    }

    @Override
    public boolean isInProcess() {
        return true;
    }

    @Override
    public void close() {
        watched = false;
        try {
            channel.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a channel", e);
        }
        signal();
    }
}
