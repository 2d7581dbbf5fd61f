package dev.cinnabar.server.internal.net;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The listening sockets, and the checks on a new connection. */
public final class Listeners {
    private static final int ACCEPTS_PER_TURN = 256;
    private static final String DENIED =
            "DENIED Running in protected mode because protected mode is enabled and no password is"
                    + " set for the default user. In this mode connections are only accepted from the loopback interface. To accept"
                    + " others, set a password with requirepass, or set protected-mode to no.";

    /** Gives an accepted socket its transport. */
    private interface Wrapper {
        Transport wrap(SocketChannel channel) throws IOException;
    }

    private final Engine engine;
    private final EventLoop loop;
    private final Setting<Integer> port;
    private final Setting<Integer> tlsPort;
    private final Tls tls;
    private final UnixSocket unixSocket;
    private final OpenFileLimit openFileLimit;
    private final Setting<String> bind;
    private final Setting<Integer> backlog;
    private final Setting<Integer> keepAliveSeconds;
    private final Setting<Boolean> protectedMode;
    private final List<SelectionKey> listening = new ArrayList<>();
    private final AtomicLong inProcessConnections = new AtomicLong();
    private @Nullable SelectionKey listeningOnFile;
    private volatile @Nullable InetSocketAddress address;

    public Listeners(Engine engine, EventLoop loop) {
        this.engine = engine;
        this.loop = loop;
        Config config = engine.config();
        Runnable listenAgain = this::listenAgain;
        port = config.shared().port.onChange(listenAgain);
        if (engine.isEmbedded()) {
            port.setDefault(0);
        }
        tls = new Tls(config);
        tlsPort = config.shared().tlsPort.onChange(listenAgain);
        unixSocket = new UnixSocket(config);
        bind = config.text("bind", "127.0.0.1 -::1").with(Setting.Trait.WORDS).onChange(listenAgain);
        backlog = config.integer("tcp-backlog", 511, 0, Integer.MAX_VALUE).with(Setting.Trait.IMMUTABLE);
        keepAliveSeconds = config.integer("tcp-keepalive", 300, 0, Integer.MAX_VALUE);
        protectedMode = config.flag("protected-mode", true);
        openFileLimit = new OpenFileLimit(engine);
        engine.lifecycle().onStart(this::listen);
        engine.lifecycle().onStart(this::listenOnFile);
        engine.lifecycle().onClose(unixSocket::remove);
        engine.scheduler().everySecond(this::acceptAgain);
    }

    /** The first address listened on without TLS, which an embedded server always has. Any thread may ask. */
    public InetSocketAddress address() {
        return requireNonNull(address);
    }

    /** Connects a client in this JVM. Any thread may call it. */
    public ByteChannel openChannel(Runnable onReady) {
        Addresses addresses = Addresses.inProcess(inProcessConnections.getAndIncrement(), address());
        return new InProcessWire(loop.callers(), addresses, this::admit, onReady).connect();
    }

    /** For connections to other servers. */
    public Tls tls() {
        return tls;
    }

    /** Where the server listens, in words. */
    public String describe() {
        StringJoiner places = new StringJoiner(" and ");
        if (port.get() != 0) {
            places.add("port " + port.get());
        }
        if (tlsPort.get() != 0) {
            places.add("TLS port " + tlsPort.get());
        }
        return (unixSocket.path().isEmpty() ? places : places.add(unixSocket.path())).toString();
    }

    private void listen() {
        List<String> hosts = new ArrayList<>(Config.words(bind.get()));
        // Java's IPv6 wildcard takes IPv4 too, and would collide with a separate IPv4 socket.
        if ((hosts.contains("*") || hosts.contains("0.0.0.0")) && hosts.removeIf(host -> host.matches("-?::\\*?"))) {
            hosts = List.of("");
        }
        if (tlsPort.get() != 0 && !hosts.isEmpty()) {
            tls.load();
            listen(hosts, tlsPort, tls::accept);
        }
        if (engine.isEmbedded() || (port.get() != 0 && !hosts.isEmpty())) {
            address = listen(hosts, port, Transport::new);
        }
        if (listening.isEmpty() && unixSocket.path().isEmpty()) {
            throw new ConfigException("configured to not listen anywhere");
        }
    }

    /** Returns the first address. */
    private InetSocketAddress listen(List<String> hosts, Setting<Integer> number, Wrapper wrapper) {
        InetSocketAddress first = null;
        for (String host : hosts) {
            boolean optional = host.startsWith("-");
            try {
                ServerSocketChannel channel = open(optional ? host.substring(1) : host, number.get());
                listening.add(register(channel, wrapper));
                if (first == null) {
                    first = (InetSocketAddress) channel.getLocalAddress();
                    number.set(first.getPort());
                }
            } catch (IOException | UnsupportedOperationException e) {
                if (!optional) {
                    throw new ConfigException(
                            "can't listen on " + host + ":" + number.get() + ": " + e.getMessage(), e);
                }
            }
        }
        if (first == null) {
            throw new ConfigException("can't listen on any of '" + bind.get() + "' at port " + number.get());
        }
        return first;
    }

    private ServerSocketChannel open(String host, int number) throws IOException {
        InetAddress local = host.isEmpty()
                ? null
                : InetAddress.getByName(host.equals("*") ? "0.0.0.0" : host.equals("::*") ? "::" : host);
        ServerSocketChannel channel = local instanceof Inet4Address
                ? ServerSocketChannel.open(StandardProtocolFamily.INET)
                : ServerSocketChannel.open();
        try {
            channel.bind(new InetSocketAddress(local, number), backlog.get()).configureBlocking(false);
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw new IOException(e.getMessage(), e);
        }
    }

    private void listenOnFile() {
        try {
            if (!unixSocket.path().isEmpty()) {
                listeningOnFile = register(unixSocket.open(backlog.get()), Transport::new);
            }
        } catch (IOException | UnsupportedOperationException e) {
            throw new ConfigException("can't listen on " + unixSocket.path() + ": " + e.getMessage(), e);
        }
    }

    private SelectionKey register(ServerSocketChannel channel, Wrapper wrapper) throws IOException {
        EventLoop.Ready acceptor = (key, turn) -> accept(key, wrapper);
        return channel.register(loop.selector(), SelectionKey.OP_ACCEPT, acceptor);
    }

    private void acceptAgain() {
        listening.forEach(key -> key.interestOps(SelectionKey.OP_ACCEPT));
        if (listeningOnFile != null) {
            listeningOnFile.interestOps(SelectionKey.OP_ACCEPT);
        }
    }

    private void listenAgain() {
        try {
            for (SelectionKey key : listening) {
                key.channel().close();
            }
            listening.clear();
            loop.keysChanged(); // which also frees the selector
            loop.selector().selectNow(key -> {}); // a registered socket is really closed only by a selection
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        try {
            listen();
        } catch (ConfigException e) {
            throw new ConfigException("Unable to listen on this port or address: " + e.getMessage(), e);
        } finally {
            loop.wakeUp();
        }
    }

    private void accept(SelectionKey key, Wrapper wrapper) {
        try {
            for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
                SocketChannel channel = ((ServerSocketChannel) key.channel()).accept();
                if (channel == null) {
                    return;
                }
                welcome(channel, wrapper);
                if (openFileLimit.isExceeded()) {
                    return; // a refused connection keeps its file descriptor until this turn ends
                }
            }
        } catch (IOException e) {
            // Most likely no file descriptor is left. Trying again at once would spin.
            engine.log().warning("Can't accept connections for a second: " + e.getMessage());
            key.interestOps(0);
        }
    }

    private void welcome(SocketChannel channel, Wrapper wrapper) throws IOException {
        Connection connection;
        try {
            channel.configureBlocking(false);
            if (channel.getLocalAddress() instanceof InetSocketAddress) {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
                keepAlive(channel);
            }
            connection = loop.adopt(wrapper.wrap(channel));
        } catch (IOException alreadyGone) {
            channel.close();
            return;
        }
        admit(connection);
    }

    private void admit(Connection connection) {
        if (openFileLimit.isExceeded()) {
            refuse(connection.session(), "ERR max number of clients reached");
            if (!connection.isEstablished()) {
                engine.sessions().close(connection.session()); // a handshake is too much work for a full server
            }
        } else if (protectedMode.get() && !engine.authentication().isRequired() && !connection.isLocal()) {
            refuse(connection.session(), DENIED);
        } else {
            engine.stats().connectionsReceived++;
        }
    }

    private void keepAlive(SocketChannel channel) throws IOException {
        int seconds = Math.min(keepAliveSeconds.get(), Short.MAX_VALUE);
        channel.setOption(StandardSocketOptions.SO_KEEPALIVE, seconds > 0);
        if (seconds > 0 && channel.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            channel.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, seconds);
            channel.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, Math.max(1, seconds / 3));
            channel.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 3);
        }
    }

    private void refuse(Session session, String error) {
        engine.stats().connectionsRejected++;
        session.output().error(error);
        session.closeAfterReply();
    }
}
