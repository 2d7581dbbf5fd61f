package dev.cinnabar.server;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.internal.Server;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigSource;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.feature.fault.Faults;
import dev.cinnabar.server.internal.net.ChannelSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ByteChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A server running inside this JVM, on a thread of its own.
 *
 * <pre>{@code
 * try (var server = CinnabarServer.start();
 *      var jedis = new Jedis(server.host(), server.port())) {
 *     jedis.set("greeting", "hello");
 * }
 * }</pre>
 *
 * <p>Any number can run side by side, each with its own data, settings and threads. They share the JVM's heap, so one
 * that holds much data leaves less room for the others. Instances are safe for use by several threads.
 *
 * <p>{@code CLIENT LIST} shows a connection without a socket as {@code in-process:N}. Its time-out holds while it waits
 * for another client's script, but cannot end one that its own thread is running; {@code SCRIPT KILL} can.
 */
public final class CinnabarServer implements AutoCloseable {
    private final InstantSource clock;
    private final List<Consumer<ConfigSource>> settings;
    private final Consumer<Engine> role;
    private final List<Extension> extensions;
    private volatile Server server;

    private CinnabarServer(Builder builder, Consumer<Engine> role) {
        this.clock = builder.clock;
        this.role = role;
        this.settings = List.copyOf(builder.settings);
        this.extensions = List.copyOf(builder.extensions);
        server = launch(this.settings);
    }

    private Server launch(List<Consumer<ConfigSource>> chosen) {
        return new Server(clock, true, role, extensions, config -> {
            ConfigSource source = new ConfigSource(config);
            chosen.forEach(setting -> setting.accept(source));
        });
    }

    /** Starts a server on a free loopback port, with its data in memory. It accepts connections on return. */
    public static CinnabarServer start() {
        return builder().start();
    }

    /** Returns a builder for a server with other settings. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the address to connect to: {@code 127.0.0.1} unless the {@code bind} option names another. */
    public String host() {
        InetAddress address = server.address().getAddress();
        return (address.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : address).getHostAddress();
    }

    /** Returns the clock that the server was built with, to give to clients that should follow it. */
    public InstantSource clock() {
        return clock;
    }

    /** Returns the TCP port. */
    public int port() {
        return server.address().getPort();
    }

    /** Returns the address as {@code redis://host:port}, without the password. */
    public String uri() {
        return "redis://" + (host().contains(":") ? "[" + host() + "]" : host()) + ":" + port();
    }

    /**
     * Connects without the network, for a client that takes a socket: {@code new Jedis(server::connect)}. Writing to the socket runs
     * the commands on the calling thread. In all else it is a connection like any other: it must authenticate, and faults strike it.
     * If the server is closed, the socket's first use fails. It has no time-out, whatever Jedis is configured with: see
     * {@link #connect(Duration)}.
     */
    public Socket connect() {
        return connect(Duration.ZERO);
    }

    /**
     * As {@link #connect()}, with a limit on each wait for the server: {@code new Jedis(() -> server.connect(Duration.ofSeconds(2)))}.
     *
     * @param timeout the socket's time-out, or zero for none
     * @throws IllegalArgumentException if it is negative
     */
    public Socket connect(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("The time-out must not be negative: " + timeout);
        }
        int millis = timeout.compareTo(Duration.ofMillis(Integer.MAX_VALUE)) >= 0
                ? Integer.MAX_VALUE
                : (int) timeout.plusNanos(999_999).toMillis();
        return ChannelSocket.open(this::openChannel, new InetSocketAddress(host(), port()), millis);
    }

    /**
     * As {@link #connect()}, for a client that takes a non-blocking channel, such as the toolkit:
     * {@code Cinnabar.builder(server.uri()).inProcess(server::openChannel)}. One thread may read while another writes or closes.
     * A write may take only some of the bytes, and a read returns 0 if there is no reply yet.
     *
     * @param onReady runs when there is more to read, a write can go on, or the server has closed the connection. It runs on any
     *     thread while the server waits for it, so it must be quick and must not use the channel.
     */
    public ByteChannel openChannel(Runnable onReady) {
        return server.openChannel(requireNonNull(onReady));
    }

    /**
     * Stops the server, unless it is closed already, and starts it again on the same port with the builder's settings.
     * As with a real restart, faults end and only data that was persisted comes back.
     *
     * @throws IllegalArgumentException if something else has taken the port meanwhile
     */
    public synchronized void restart() {
        List<Consumer<ConfigSource>> samePort = new ArrayList<>(settings);
        samePort.addAll(builder().port(port()).settings);
        server.stop();
        server = launch(samePort);
    }

    /** Closes every client's connection, dropping replies not yet sent. The data stays, and clients can connect again. */
    public void dropConnections() {
        server.dropConnections();
    }

    /**
     * Causes a fault from now on. Where several match a command, the one injected first strikes.
     *
     * @throws IllegalArgumentException if the fault names no command of this server
     * @throws IllegalStateException if the server is closed
     */
    public void inject(Fault fault) {
        if (!server.changeFaults(faults -> faults.add(fault.rule()))) {
            throw new IllegalStateException("The server is closed");
        }
    }

    /** Removes all faults, and lets the commands and replies that they delay go on. */
    public void clearFaults() {
        server.changeFaults(Faults::clear);
    }

    /** Runs a task on the server's thread and waits for it; false if the server is closed. */
    boolean runOnEngine(Consumer<Engine> task) {
        return server.runOnEngine(task);
    }

    /** Stops the server, and returns once its thread, sockets and data are gone. Closing again does nothing. */
    @Override
    public synchronized void close() {
        server.stop();
    }

    /** Collects the settings of a server. One builder can start several. */
    public static final class Builder {
        private final List<Consumer<ConfigSource>> settings = new ArrayList<>();
        private final List<Extension> extensions = new ArrayList<>();
        private InstantSource clock = InstantSource.system();

        private Builder() {}

        /** Sets the port. The default, 0, takes any free one. */
        public Builder port(int port) {
            return option("port", Integer.toString(port));
        }

        /** Makes clients authenticate with this password. */
        public Builder password(String password) {
            return option("requirepass", password);
        }

        /**
         * Keeps the data in a folder, which is created if need be, and loads what is there. The defaults are then those
         * of the command line: every write is logged before its reply, and the log is synced once a second.
         */
        public Builder dir(Path folder) {
            requireNonNull(folder);
            settings.add(source -> {
                Config config = source.config();
                config.give(config.shared().dir, folder.toAbsolutePath().normalize());
            });
            return this;
        }

        /** Sets the clock for expiry, TIME, blocking time-outs and scripts. Tests pass a {@link ManualClock}. */
        public Builder clock(InstantSource newClock) {
            clock = requireNonNull(newClock);
            return this;
        }

        /** Sets any option of {@code redis.conf}, such as {@code option("maxmemory", "64mb")}. The last value wins. */
        public Builder option(String name, String... values) {
            List<String> words = new ArrayList<>(List.of(values));
            words.add(0, requireNonNull(name));
            settings.add(source -> source.line(words, "option '" + name + "'"));
            return this;
        }

        /** Adds commands or data types. Extensions that {@link java.util.ServiceLoader} finds are installed without this call. */
        public Builder extension(Extension extension) {
            extensions.add(requireNonNull(extension));
            return this;
        }

        /** Loads a file in {@code redis.conf} syntax. Options set after this call override it. */
        public Builder configFile(Path file) {
            requireNonNull(file);
            settings.add(source -> source.mainFile(file));
            return this;
        }

        /**
         * Starts the server. It accepts connections on return.
         *
         * @throws IllegalArgumentException if an option is unknown or has a bad value, the port or the folder is taken, or a
         *     file in the folder is damaged, or an extension is faulty
         */
        public CinnabarServer start() {
            return start(engine -> {});
        }

        CinnabarServer start(Consumer<Engine> role) {
            return new CinnabarServer(this, role);
        }

        Builder copy() {
            Builder copy = new Builder().clock(clock);
            copy.settings.addAll(settings);
            copy.extensions.addAll(extensions);
            return copy;
        }

        /** Returns a copy that runs {@code step} after the user's settings are loaded. */
        Builder and(Consumer<Config> step) {
            Builder copy = copy();
            copy.settings.add(source -> step.accept(source.config()));
            return copy;
        }
    }
}
