package dev.cinnabar.toolkit.internal.connection;

import dev.cinnabar.toolkit.internal.transport.Deadline;
import dev.cinnabar.toolkit.internal.transport.InProcessTransport;
import dev.cinnabar.toolkit.internal.transport.SocketTransport;
import dev.cinnabar.toolkit.internal.transport.TlsTransport;
import dev.cinnabar.toolkit.internal.transport.Transport;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.SslVerifyMode;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Opens connections as Lettuce's addresses and options describe them. None reconnects or resends. */
final class Connector {
    private final Router router;
    private final Settings settings;
    private final ClientOptions options;
    private final Resolver resolver;
    private final Set<Multiplexer> open = ConcurrentHashMap.newKeySet();

    Connector(Router router) {
        this.router = router;
        settings = router.settings;
        options = settings.template() == null
                ? ClientOptions.create()
                : settings.template().getOptions();
        resolver = new Resolver(settings.template());
    }

    /** The address of a data node that discovery found, with the settings of the first URI. */
    RedisURI announced(String host, int port) {
        return complete(RedisURI.Builder.redis(host, port), settings.uris().get(0), settings.login());
    }

    RedisURI seed(RedisURI uri) {
        return complete(
                uri.getSocket() != null
                        ? RedisURI.Builder.socket(uri.getSocket())
                        : RedisURI.Builder.redis(uri.getHost(), uri.getPort()),
                uri,
                settings.login());
    }

    RedisURI sentinel(RedisURI uri) {
        return complete(RedisURI.Builder.redis(uri.getHost(), uri.getPort()), uri, settings.sentinelLogin());
    }

    private RedisURI complete(RedisURI.Builder builder, RedisURI source, Settings.@Nullable Login login) {
        builder.withDatabase(source.getDatabase()).withTimeout(settings.connectTimeout());
        if (source.getSocket() == null) {
            builder.withSsl(source).withSsl(source.isSsl() || settings.tls() != null);
        }
        if (source.getClientName() != null) {
            builder.withClientName(source.getClientName());
        }
        if (login == null) {
            builder.withAuthentication(source);
        } else if (login.user() == null) {
            builder.withPassword(login.password().toCharArray());
        } else {
            builder.withAuthentication(login.user(), login.password().toCharArray());
        }
        return builder.build();
    }

    /** Connects and logs in on a thread of its own, and gives the transport to a new handler. */
    <H extends Multiplexer.Handler> CompletableFuture<H> open(
            RedisURI uri, boolean subscriber, Function<Transport, H> factory, Function<H, Multiplexer> socketOf) {
        CompletableFuture<H> opened = new CompletableFuture<>();
        router.threads.connectors.execute(() -> {
            Transport transport = null;
            try {
                transport = connect(uri);
                Handshake handshake = new Handshake(uri, options, subscriber);
                try {
                    handshake.run(transport, new Deadline("The handshake", settings.connectTimeout()));
                } catch (EOFException | SocketException e) {
                    throw transport instanceof SocketTransport && uri.getSocket() == null ? perhapsTls(e) : e;
                }
                H handler = factory.apply(transport);
                Multiplexer socket = socketOf.apply(handler);
                socket.start();
                keepUntilClosed(socket, handshake.renewCredentials(router, socket));
                opened.complete(handler);
            } catch (Throwable e) {
                if (transport != null) {
                    transport.close();
                }
                opened.completeExceptionally(e);
            }
        });
        return opened;
    }

    /** A TLS port hangs up on plain text, and nothing else tells the client why. */
    private static IOException perhapsTls(IOException closed) {
        IOException explained =
                new EOFException("The server closed the connection without an answer. If it expects TLS,"
                        + " use rediss://, or spring.data.redis.ssl in Spring");
        explained.addSuppressed(closed); // Not as the cause, since only a root cause is shown.
        return explained;
    }

    private void keepUntilClosed(Multiplexer socket, Runnable cleanUp) {
        open.add(socket);
        var unused = socket.whenClosed.thenRun(() -> {
            open.remove(socket);
            cleanUp.run();
        });
        if (router.isClosed()) {
            socket.close(null);
        }
    }

    private Transport connect(RedisURI uri) throws IOException, GeneralSecurityException {
        if (settings.inProcess() != null
                && Connection.address(uri)
                        .equals(Connection.address(settings.uris().get(0)))) {
            return new InProcessTransport(settings.inProcess());
        }
        Deadline deadline = new Deadline("Connecting", settings.connectTimeout());
        SocketAddress named = resolver.map(uri);
        Transport socket = SocketTransport.connect(
                resolver.resolve(named, deadline), options.getSocketOptions().isKeepAlive(), deadline);
        if (!uri.isSsl() || !(named instanceof InetSocketAddress host)) {
            return socket;
        }
        try {
            SSLEngine engine = tlsEngine(uri.getVerifyMode(), host);
            return TlsTransport.handshake(socket, engine, new Deadline("The TLS handshake", settings.connectTimeout()));
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    /** The stores are read for each connection, so that a renewed certificate is used. */
    private SSLEngine tlsEngine(SslVerifyMode mode, InetSocketAddress host)
            throws IOException, GeneralSecurityException {
        SslOptions tls = Objects.requireNonNullElse(settings.tls(), options.getSslOptions());
        SslContextBuilder builder = tls.createSslContextBuilder();
        if (mode == SslVerifyMode.NONE) {
            builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
        }
        SslContext context = builder.build();
        SSLEngine engine = context.newEngine(UnpooledByteBufAllocator.DEFAULT, host.getHostString(), host.getPort());
        SSLParameters parameters = tls.createSSLParameters();
        parameters.setEndpointIdentificationAlgorithm(mode == SslVerifyMode.FULL ? "HTTPS" : "");
        engine.setSSLParameters(parameters);
        return engine;
    }

    static Throwable rootCause(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return root;
    }

    void close() {
        open.forEach(socket -> socket.close(null));
        resolver.close();
    }
}
