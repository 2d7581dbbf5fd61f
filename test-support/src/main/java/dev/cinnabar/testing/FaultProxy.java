package dev.cinnabar.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A faulty network between one client and any number of loopback servers. Each server gets a port from {@link #portFor},
 * and a fault applies to all of them until {@link #restore}.
 */
public final class FaultProxy implements AutoCloseable {
    /** The connections that a fault applies to. One counts as a subscription from its first SUBSCRIBE. */
    public enum Traffic {
        ALL,
        COMMANDS,
        SUBSCRIPTIONS
    }

    private final Map<Integer, ServerSocket> listeners = new ConcurrentHashMap<>();
    private final Map<Integer, Integer> detours = new ConcurrentHashMap<>();
    private final Set<Pipe> pipes = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable String> cutMarker = new AtomicReference<>();
    private final AtomicInteger heldReplies = new AtomicInteger();
    private volatile @Nullable Traffic holding;
    private volatile @Nullable Traffic swallowing;
    private volatile Duration delay = Duration.ZERO;
    private volatile boolean refusing;

    /** The port that leads to the server on {@code serverPort}. */
    public int portFor(int serverPort) {
        return listeners.computeIfAbsent(serverPort, this::listen).getLocalPort();
    }

    /** Sends new connections for one server to another, as a changed DNS name does. */
    public void detour(int serverPort, int otherPort) {
        detours.put(serverPort, otherPort);
    }

    /** Delays each read from the server. */
    public void delayReplies(Duration delay) {
        this.delay = delay;
    }

    /** Lets requests through, and keeps what the server sends until {@link #restore}. */
    public void holdReplies(Traffic traffic) {
        holding = traffic;
    }

    /** How many connections have a reply held. It may be a heartbeat's. */
    public int heldReplies() {
        return heldReplies.get();
    }

    /** Lets the next request that contains the text reach the server, and cuts its connection instead of replying. */
    public void cutAfterRequest(String text) {
        cutMarker.set(text);
    }

    /** Drops all bytes and closes nothing. Connections that it has caught stay dead after {@link #restore}. */
    public void blackHole(Traffic traffic) {
        swallowing = traffic;
        pipes.forEach(Pipe::isDead);
    }

    /** Cuts the open connections. New ones work. */
    public void cut(Traffic traffic) {
        pipes.stream().filter(pipe -> pipe.carries(traffic)).forEach(Pipe::close);
    }

    /** Cuts the open connections, and each new one at once. */
    public void refuse() {
        refusing = true;
        cut(Traffic.ALL);
    }

    /** Ends every fault, and releases held replies. */
    public synchronized void restore() {
        holding = null;
        swallowing = null;
        delay = Duration.ZERO;
        refusing = false;
        cutMarker.set(null);
        notifyAll();
    }

    public int openConnections() {
        return pipes.size();
    }

    @Override
    public void close() {
        listeners.values().forEach(FaultProxy::closeQuietly);
        cut(Traffic.ALL);
        restore();
    }

    private ServerSocket listen(int serverPort) {
        try {
            ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
            spawn(() -> {
                while (true) {
                    Pipe pipe = new Pipe(listener.accept());
                    spawn(() -> pipe.run(detours.getOrDefault(serverPort, serverPort)));
                }
            });
            return listener;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private interface SocketTask {
        void run() throws IOException, InterruptedException;
    }

    private static void spawn(SocketTask task) {
        Thread thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (IOException | InterruptedException ended) {
                        // A closed socket is how every task here ends.
                    }
                },
                "fault-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // It is closed either way.
        }
    }

    private final class Pipe {
        private static final int OVERLAP = 256;

        private final Socket client;
        private final Socket server = new Socket();
        private volatile boolean subscriber;
        private volatile boolean dead;
        private volatile boolean doomed;

        Pipe(Socket client) {
            this.client = client;
        }

        boolean carries(@Nullable Traffic traffic) {
            return traffic == Traffic.ALL || traffic == (subscriber ? Traffic.SUBSCRIPTIONS : Traffic.COMMANDS);
        }

        boolean isDead() {
            if (carries(swallowing)) {
                dead = true;
            }
            return dead;
        }

        void run(int serverPort) throws IOException {
            pipes.add(this);
            try {
                if (!refusing) {
                    server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), serverPort));
                    server.setTcpNoDelay(true);
                    client.setTcpNoDelay(true);
                    spawn(this::forwardReplies);
                    forwardRequests();
                }
            } finally {
                if (!doomed) {
                    close();
                }
            }
        }

        private void forwardRequests() throws IOException {
            byte[] buffer = new byte[65_536];
            String tail = "";
            for (int count; !doomed && (count = client.getInputStream().read(buffer)) >= 0; ) {
                String text = tail + new String(buffer, 0, count, ISO_8859_1);
                if (text.contains("\r\nSUBSCRIBE\r\n")) {
                    subscriber = true;
                }
                if (!isDead()) {
                    String marker = cutMarker.get();
                    doomed = marker != null
                            && text.indexOf(marker, tail.length() - marker.length() + 1) >= 0
                            && cutMarker.compareAndSet(marker, null);
                    server.getOutputStream().write(buffer, 0, count);
                }
                tail = text.substring(Math.max(0, text.length() - OVERLAP));
            }
            // The server executes what it has and then hangs up, which cuts the client.
            server.shutdownOutput();
        }

        private void forwardReplies() throws IOException, InterruptedException {
            try {
                byte[] buffer = new byte[65_536];
                for (int count; (count = server.getInputStream().read(buffer)) >= 0; ) {
                    if (!delay.isZero()) {
                        Thread.sleep(delay.toMillis());
                    }
                    awaitRelease();
                    if (!isDead() && !doomed) {
                        client.getOutputStream().write(buffer, 0, count);
                    }
                }
            } finally {
                if (!dead) {
                    close();
                }
            }
        }

        private void awaitRelease() throws InterruptedException {
            synchronized (FaultProxy.this) {
                while (carries(holding)) {
                    heldReplies.incrementAndGet();
                    FaultProxy.this.wait();
                    heldReplies.decrementAndGet();
                }
            }
        }

        void close() {
            closeQuietly(client);
            closeQuietly(server);
            pipes.remove(this);
        }
    }
}
