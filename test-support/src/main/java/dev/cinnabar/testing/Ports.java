package dev.cinnabar.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;

/**
 * Loopback ports for servers that start later, or start again. Test JVMs run side by side, so each claims blocks of ports
 * by listening on a block's first one until it exits. All lie below those that the system gives to outgoing connections
 * and to servers on port 0.
 */
final class Ports {
    private static final int FIRST = 10_000;
    private static final int END = 17_000;
    private static final int BLOCK = 100;

    /** Kept here, since the garbage collector would close them. */
    private static final List<ServerSocket> CLAIMS = new ArrayList<>();

    private static int last = FIRST - 1;

    private Ports() {}

    static synchronized int next() {
        while (++last < END) {
            boolean startsBlock = last % BLOCK == 0;
            try {
                ServerSocket socket = new ServerSocket(last, 1, InetAddress.getLoopbackAddress());
                if (!startsBlock) {
                    socket.close();
                    return last;
                }
                CLAIMS.add(socket);
            } catch (IOException taken) {
                last += startsBlock ? BLOCK - 1 : 0;
            }
        }
        // A long round of tests gets here. Its first servers are long gone, so it starts over.
        if (CLAIMS.isEmpty()) {
            throw new IllegalStateException("No port is free from " + FIRST + " to " + (END - 1));
        }
        releaseClaims();
        last = FIRST - 1;
        return next();
    }

    private static void releaseClaims() {
        try {
            for (ServerSocket claim : CLAIMS) {
                claim.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        CLAIMS.clear();
    }
}
