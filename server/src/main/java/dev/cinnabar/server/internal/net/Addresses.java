package dev.cinnabar.server.internal.net;

import dev.cinnabar.server.internal.engine.Origin;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;

/** The two ends of a connection. */
record Addresses(Origin origin, SocketAddress remote, SocketAddress local) {
    static Addresses of(SocketChannel channel) throws IOException {
        SocketAddress local = channel.getLocalAddress();
        // The client of a Unix socket has no name of its own.
        return new Addresses(
                Origin.NETWORK, local instanceof InetSocketAddress ? channel.getRemoteAddress() : local, local);
    }

    /** Clients expect {@code host:port}, so the connection's number stands for a port. */
    static Addresses inProcess(long number, InetSocketAddress server) {
        return new Addresses(
                Origin.IN_PROCESS,
                InetSocketAddress.createUnresolved("in-process", (int) (number % 65_535) + 1),
                server);
    }

    boolean isUnixSocket() {
        return !(local instanceof InetSocketAddress);
    }

    /** Whether the client is on this machine. */
    boolean isLocal() {
        return origin == Origin.IN_PROCESS
                || !(remote instanceof InetSocketAddress address)
                || address.getAddress().isLoopbackAddress();
    }

    static String format(SocketAddress any) {
        if (!(any instanceof InetSocketAddress address)) {
            return any + ":0";
        }
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
