package dev.cinnabar.binlog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode;
import com.github.shyiko.mysql.binlog.network.ServerException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection to the binlog, read by a thread of its own into a short queue. It never reconnects by itself. */
final class EventStream extends BinaryLogClient.AbstractLifecycleListener implements AutoCloseable {
    private static final int CANNOT_SEND_LOG = 1236;
    private static final int SILENCE_MILLIS = 10_000;

    private final BinaryLogClient client;
    private final Socket socket = new Socket();
    private final BlockingQueue<Event> events = new ArrayBlockingQueue<>(256);
    private final Thread pump = new Thread(this::pump, "cinnabar-binlog-events");
    private volatile @Nullable Exception failure;
    private volatile boolean ended;

    private EventStream(Source source, Position start) throws IOException {
        socket.setSoTimeout(SILENCE_MILLIS);
        client = new BinaryLogClient(source.host(), source.port(), source.user(), source.password());
        client.setSocketFactory(() -> socket);
        client.setConnectTimeout(SILENCE_MILLIS);
        client.setKeepAlive(false);
        client.setHeartbeatInterval(1000);
        // The server drops an earlier reader that has the same id.
        client.setServerId(ThreadLocalRandom.current().nextLong(1L << 24, 1L << 31));
        client.setBinlogFilename(start.file());
        client.setBinlogPosition(start.offset());
        client.setSSLMode(source.sslMode());
        SSLContext tls = source.tls();
        if (tls != null) {
            client.setSslSocketFactory(plain -> secure(tls, plain, source));
        }
        EventDeserializer deserializer = new EventDeserializer();
        deserializer.setCompatibilityMode(
                CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY, CompatibilityMode.DATE_AND_TIME_AS_LONG);
        client.setEventDeserializer(deserializer);
    }

    private static SSLSocket secure(SSLContext tls, Socket plain, Source source) {
        try {
            return (SSLSocket) tls.getSocketFactory().createSocket(plain, source.host(), source.port(), true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static EventStream open(Source source, Position start) throws IOException {
        EventStream stream = new EventStream(source, start);
        stream.client.registerLifecycleListener(stream);
        stream.client.registerEventListener(stream::enqueue);
        stream.pump.setDaemon(true);
        stream.pump.start();
        return stream;
    }

    /** The server checks the privilege only when the log is asked for. */
    static void requireAccess(Source source, Position head) throws IOException {
        try (EventStream trial = open(source, head)) {
            if (trial.next(Duration.ofMillis(3L * SILENCE_MILLIS)) == null) {
                throw new IOException("it sent no event");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }

    private void pump() {
        try {
            client.connect();
        } catch (IOException | RuntimeException e) {
            failure = e;
        } finally {
            ended = true;
        }
    }

    private void enqueue(Event event) {
        try {
            events.put(event);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void onCommunicationFailure(BinaryLogClient unused, Exception cause) {
        failure = cause;
    }

    /** The connector skips such an event, and it may have been any change. */
    @Override
    public void onEventDeserializationFailure(BinaryLogClient unused, Exception cause) {
        EventHeaderV4 header = new EventHeaderV4();
        header.setEventType(EventType.UNKNOWN);
        enqueue(new Event(header, null));
    }

    /** Returns null if nothing came in time, and throws once the connection has ended and all its events are taken. */
    @Nullable
    Event next(Duration wait) throws IOException, InterruptedException {
        long start = System.nanoTime();
        do {
            boolean wasEnded = ended;
            Event event = events.poll(Math.min(wait.toMillis(), 50), MILLISECONDS);
            if (event != null) {
                return event;
            }
            Exception cause = failure;
            if (wasEnded && cause instanceof ServerException refusal && refusal.getErrorCode() == CANNOT_SEND_LOG) {
                throw new Gap(String.valueOf(refusal.getMessage()));
            } else if (wasEnded) {
                throw new IOException(cause == null ? "the database closed the connection" : cause.getMessage(), cause);
            }
        } while (System.nanoTime() - start < wait.toNanos());
        return null;
    }

    @Override
    public void close() throws IOException {
        pump.interrupt();
        socket.close();
    }
}
