package dev.cinnabar.toolkit.internal.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.cinnabar.toolkit.internal.async.Threads;
import dev.cinnabar.toolkit.internal.transport.Deadline;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the socket address of a URI as Lettuce would. Host names go to Netty's resolver, which keeps an answer only for
 * its time to live. The JDK's keeps it for 30 seconds, and would delay a failover by DNS.
 */
final class Resolver {
    private final @Nullable AbstractRedisClient template;

    // Guarded by this. The thread starts with the first host name.
    private @Nullable EventLoopGroupProvider threads;
    private @Nullable EventLoopGroup group;
    private boolean closed;

    Resolver(@Nullable AbstractRedisClient template) {
        this.template = template;
    }

    /** Otherwise every attempt to connect fails, and the mistake passes for an outage. */
    static void requireMatchingNetty() {
        try {
            var unused = Transports.eventLoopGroupClass();
        } catch (NoClassDefFoundError e) {
            throw new IllegalStateException(
                    "Lettuce 7 needs Netty 4.2. To stay on Netty 4.1, depend on io.lettuce:lettuce-core 6.6 to 6.8", e);
        }
    }

    /** The address after the mapping of the user's client, if any. A certificate must match its host. */
    SocketAddress map(RedisURI uri) {
        if (uri.getSocket() != null) {
            return UnixDomainSocketAddress.of(uri.getSocket());
        }
        return template == null
                ? InetSocketAddress.createUnresolved(uri.getHost(), uri.getPort())
                : template.getResources().socketAddressResolver().resolve(uri);
    }

    SocketAddress resolve(SocketAddress address, Deadline deadline) throws IOException {
        if (!(address instanceof InetSocketAddress named) || !named.isUnresolved()) {
            return address;
        }
        String host = named.getHostString();
        if (NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host)) {
            return new InetSocketAddress(host, named.getPort());
        }
        AddressResolverGroup<?> resolvers = template == null
                ? DefaultClientResources.DEFAULT_ADDRESS_RESOLVER_GROUP
                : template.getResources().addressResolverGroup();
        Future<? extends SocketAddress> answer =
                resolvers.getResolver(group().next()).resolve(named);
        answer.awaitUninterruptibly(deadline.remainingNanos(), NANOSECONDS);
        if (!answer.isSuccess()) {
            UnknownHostException failure = new UnknownHostException("Cannot resolve " + host);
            failure.initCause(answer.cause());
            throw failure;
        }
        return answer.getNow();
    }

    private synchronized EventLoopGroup group() throws IOException {
        if (closed) {
            throw new IOException(Threads.CLOSED);
        }
        if (group == null) {
            threads = new DefaultEventLoopGroupProvider(1, pool -> Threads.named("resolver"));
            group = threads.allocate(Transports.eventLoopGroupClass());
        }
        return group;
    }

    synchronized void close() {
        closed = true;
        if (threads != null) {
            threads.shutdown(0, 2, SECONDS).awaitUninterruptibly(5, SECONDS);
        }
    }
}
