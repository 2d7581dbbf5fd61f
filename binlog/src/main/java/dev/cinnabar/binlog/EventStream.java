package dev.cinnabar.binlog;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.github.shyiko.mysql.binlog.network.ServerException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection to the binlog. It never reconnects by itself. */
final class EventStream extends BinaryLogClient.AbstractLifecycleListener implements AutoCloseable {
    private static final int CANNOT_SEND_LOG = 1236;
    private static final int SILENCE_MILLIS = 10_000;

    private final Socket socket = new Socket();
    private final ReadAhead<Event> events;

    private EventStream(MysqlSource source, Position start) throws IOException {
        socket.setSoTimeout(SILENCE_MILLIS);
        BinaryLogClient client = new BinaryLogClient(
                source.host(),
                source.port(),
                source.login().user(),
                source.login().password());
        client.setSocketFactory(() -> socket);
        client.setConnectTimeout(SILENCE_MILLIS);
        client.setKeepAlive(false);
        client.setHeartbeatInterval(1000);
        // The server drops an earlier reader that has the same id.
        client.setServerId(ThreadLocalRandom.current().nextLong(1L << 24, 1L << 31));
        client.setBinlogFilename(start.file());
        client.setBinlogPosition(start.offset());
        // The connector only decides whether to use TLS. The socket itself checks the certificate and the host's name.
        client.setSSLMode(
                switch (source.tls().mode()) {
                    case DISABLED -> SSLMode.DISABLED;
                    case PREFERRED -> SSLMode.PREFERRED;
                    case REQUIRED, VERIFY_CA, VERIFY_IDENTITY -> SSLMode.REQUIRED;
                });
        client.setSslSocketFactory(plain -> secure(plain, source));
        client.setEventDeserializer(new EventDecoder());
        events = new ReadAhead<>(client::connect);
        client.registerEventListener(events::put);
        client.registerLifecycleListener(this);
    }

    private static SSLSocket secure(Socket plain, MysqlSource source) {
        try {
            return source.tls().secure(plain, source.host(), source.port());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static EventStream open(MysqlSource source, Position start) throws IOException {
        EventStream stream = new EventStream(source, start);
        stream.events.start();
        return stream;
    }

    /** The server checks the privilege only when the log is asked for. */
    static void requireAccess(MysqlSource source, Position head) throws IOException {
        try (EventStream trial = open(source, head)) {
            // The second call throws if the first saw the connection end.
            if (trial.next(Duration.ofMillis(3L * SILENCE_MILLIS)) == null && trial.next(Duration.ZERO) == null) {
                throw new IOException("it sent no event");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }

    @Override
    public void onCommunicationFailure(BinaryLogClient unused, Exception cause) {
        events.fail(cause);
    }

    /** The decoder parses without throwing, so the connection broke. Throwing keeps the connector from reading on. */
    @Override
    public void onEventDeserializationFailure(BinaryLogClient unused, Exception cause) {
        throw new IllegalStateException("an event arrived in part", cause);
    }

    /** As {@link ReadAhead#next}. */
    @Nullable
    Event next(Duration wait) throws IOException, InterruptedException {
        try {
            return events.next(wait);
        } catch (IOException e) {
            if (e.getCause() instanceof ServerException refusal && refusal.getErrorCode() == CANNOT_SEND_LOG) {
                throw new GapException(String.valueOf(refusal.getMessage()));
            }
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        events.stop();
        socket.close();
    }
}
